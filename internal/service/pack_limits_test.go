package service_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func TestAFullPackRefusesAnItemWithoutMakingIt(t *testing.T) {
	servicetest.OneMachineOnly(t, "a commit made on the disk with git")
	t.Parallel()
	s := startWithPack(t)
	ctx, ada := t.Context(), s.Owner.Actor
	// All lines but one are committed with git, which is quicker than making so many items.
	var list []byte
	for i := range model.MaxPackItems - 1 {
		list = fmt.Appendf(list, "%d %s\n", i, model.NewID[model.SourceID]())
	}
	work, repo := t.TempDir(), "--git-dir="+filepath.Join(s.Config.Data.Store(), "acme", "packs", "p.git")
	Check(t, os.WriteFile(filepath.Join(work, "items.txt"), list, 0o600))
	Git(t, work, repo, "--work-tree=.", "add", "items.txt")
	Git(t, work, repo, "--work-tree=.", "commit", "-m", "Fill")

	Must(addNote(t, s, "# Last"))(t)
	Refused(t, Err(addNote(t, s, "one more")), model.OverLimit, "at most 200 items")
	Refused(t, Err(service.Call(ctx, s.Service, ada, wire.ShowItem, wire.ItemRef{Item: "note"})), model.NotFound, "")
	Must(service.Call(ctx, s.Service, ada, wire.DropFromPack, wire.PackItem{Pack: "p", Item: "0"}))(t)
	Must(addNote(t, s, "one more"))(t)
}

func TestAPackThatIsTooLargeIsLeftOutAndTheSessionStarts(t *testing.T) {
	t.Parallel()
	s := startWithPack(t)
	ctx, ada := t.Context(), s.Owner.Actor
	// Each item is well under the limit, and gzip's window is too short to see that their files are the same.
	noise, files := make([]byte, model.MaxFolderFileSize), servicetest.Files{}
	Must(rand.Read(noise))(t)
	for _, name := range "abcdefgh" {
		files[model.Path(name)] = string(noise)
	}
	s.Fill("noise", files)
	Must(service.Call(ctx, s.Service, ada, wire.Select, wire.Selection{Project: "api", Source: servicetest.Folder("noise")}))(t)
	for _, name := range "abcdefghi" {
		Must(service.Call(ctx, s.Service, ada, wire.AddToPack, wire.PackAddition{Pack: "p", Name: model.Name(name), Origin: model.ItemOrigin{Type: model.ItemFolder, Source: "noise"}}))(t)
	}
	Equal(t, Must(service.Call(ctx, s.Service, ada, wire.ShowPack, wire.PackRef{Pack: "p"}))(t).LeftOut, "archive is over 64 MiB")

	plan := Must(service.Call(ctx, s.Service, ada, wire.OpenLaunch, wire.Launch{Project: "api", Command: []string{"true"}}))(t)
	Equal(t, len(plan.Sources), 1)
	Equal(t, len(plan.LeftOut), 1)
	Equal(t, plan.LeftOut[0], model.LeftOut{Name: "p", Kind: model.Pack, Reason: "archive is over 64 MiB"})
	Must(service.Call(ctx, s.Service, ada, wire.SealLaunch, wire.Seal{Snapshot: plan.Snapshot, Arrivals: []model.Arrival{{Key: plan.Sources[0].Key}}}))(t)
	Equal(t, len(Must(service.Call(ctx, s.Service, ada, wire.ListReceipts, wire.ReceiptFilter{SourceRef: model.SourceRef{Kind: model.Item, Name: "a"}}))(t)), 0)
}
