package archives_test

import (
	"fmt"
	"testing"

	"mend/internal/model"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

func TestACheckFindsAlteredBytesAndARepairHasThemBuiltAgain(t *testing.T) {
	t.Parallel()
	ctx, c, docs := t.Context(), newCluster(t), newChoice(t, model.Folder)
	want, _ := planOf(t, c.node(), docs)
	node, key := c.node(), c.proxy.Keys(t)[0]
	Equal(t, len(Must(node.CheckShared(ctx))(t)), 0)

	content := Must(c.Bucket.GetBytes(ctx, key))(t)
	content[len(content)/2]++
	Check(t, c.Bucket.PutBytes(ctx, key, content))
	Equal(t, "archives/"+string(Must(node.CheckShared(ctx))(t)[0]), key)

	c.proxy.FailAll(clustertest.Refuse)
	Refused(t, node.RepairShared(ctx), model.Unavailable, "bucket")
	c.proxy.Heal()
	Check(t, node.RepairShared(ctx))
	Equal(t, len(c.proxy.Keys(t)), 0)
	_, link := planOf(t, c.directNode(), docs)
	_, got := follow(t, link)
	Equal(t, got, want)
}

func TestASweepTakesOnlyUploadsThatHaveNoRow(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	planOf(t, c.node(), newChoice(t, model.Folder))
	before := fmt.Sprint(c.proxy.Keys(t))
	Check(t, c.Bucket.PutBytes(t.Context(), "archives/purged/late.tar.gz", []byte("secret")))
	Check(t, c.node().SweepShared(t.Context()))
	Equal(t, fmt.Sprint(c.proxy.Keys(t)), before)
}
