package plan

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/flate"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

// copies returns files that share one blob, which keeps a test quick. gzip's window is too short to see that they are the same.
type copies struct {
	prefix  string
	count   int
	content []byte
}

// with commits more files to content's repository.
func with(t *testing.T, content Content, how object.Compression, sets ...copies) Content {
	stage := Must(content.Repo.Begin())(t)
	defer stage.Close()
	var patch gitstore.Patch
	for _, set := range sets {
		id := object.Hash(object.TypeBlob, set.content)
		Check(t, stage.AddBlob(id, how.AppendEntry(nil, object.TypeBlob, set.content), 8<<20))
		for i := range set.count {
			Check(t, patch.Set(model.Path(fmt.Sprint(i, set.prefix)), object.Node{Mode: object.ModeFile, ID: id}))
		}
	}
	Check(t, stage.Lock(t.Context()))
	content.Tree = Must(stage.Apply(content.Tree, &patch))(t)
	Must(stage.Commit(t.Context(), object.Commit{Author: "ada", Time: time.Now(), Message: "Test", Tree: content.Tree}))(t)
	return content
}

func leftOutAsTree(t *testing.T, p *Planner, content Content) bool {
	t.Helper()
	plan := Must(p.PlanTrees(t.Context(), []Choice{{Content: content}}, func(model.ArchiveKey) string { return "" }))(t)
	return len(plan.LeftOut) == 1 && plan.LeftOut[0].Reason == model.ReasonTooLarge()
}

func readerOf(t *testing.T, content Content) (*gitstore.Reader, gitstore.Totals) {
	reader := Must(content.Read(t.Context()))(t)
	t.Cleanup(reader.Close)
	return reader, Must(reader.Totals(content.Tree))(t)
}

func TestPlanOfTreesCountsAsAnArchiveDoesAndBuildsNone(t *testing.T) {
	t.Parallel()
	p, bucket := newPlanner(t, 1<<30)
	content := newContent(t, sample())
	tree := Must(p.PlanTrees(t.Context(), []Choice{{Content: content}}, func(model.ArchiveKey) string { return "" }))(t).Sources[0]
	Equal(t, bucket.builds.Load(), 0)
	archive := Must(planOf(t, p, content))(t).Sources[0]
	Equal(t, fmt.Sprint(tree.Files, int64(tree.UnpackedBytes), tree.SHA256), fmt.Sprint(archive.Files, int64(archive.UnpackedBytes), ""))
}

func TestVerdictIsTheArchivesHoweverFilesAreStored(t *testing.T) {
	t.Parallel()
	random, text, hexText := noise(1<<20), sample()["text"][:1<<20], []byte(hex.EncodeToString(noise(1<<19)))
	for name, c := range map[string]struct {
		how    object.Compression
		files  []copies
		builds int32
	}{
		"random, under":          {object.Fast, []copies{{"", 62, random}}, 0},
		"random, just over":      {object.Fast, []copies{{"", 64, random}}, 1},
		"uncompressed text":      {object.Uncompressed, []copies{{"", 80, text}}, 0},
		"hex that stores small":  {object.Small, []copies{{"", 80, hexText}}, -1},
		"random amid text, over": {object.Uncompressed, []copies{{"a", 1000, random[:64<<10]}, {"b", 1000, text[:16<<10]}}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, bucket := newPlanner(t, 1<<30)
			content := with(t, newContent(t, map[model.Path][]byte{"readme": nil}), c.how, c.files...)
			leftOut := leftOutAsTree(t, p, content)
			if c.builds >= 0 {
				Equal(t, bucket.builds.Load(), c.builds)
			}
			Equal(t, leftOut, len(Must(planOf(t, p, content))(t).LeftOut) == 1)
			reader, totals := readerOf(t, content)
			Equal(t, Must(WouldBeTooLarge(t.Context(), reader, content.Tree, totals))(t), leftOut)
		})
	}
}

func TestASmallChangeIsJudgedFromWhatChanged(t *testing.T) {
	t.Parallel()
	p, bucket := newPlanner(t, 1<<30)
	random := noise(1 << 20)
	step := func(content Content, leftOut bool, builds int32, files ...copies) Content {
		t.Helper()
		content = with(t, content, object.Fast, files...)
		Equal(t, leftOutAsTree(t, p, content), leftOut)
		Equal(t, bucket.builds.Load(), builds)
		return content
	}
	content := step(newContent(t, map[model.Path][]byte{"readme": nil}), false, 1, copies{"random", 60, random}, copies{"zeros", 6, make([]byte, 1<<20)})
	content = step(content, false, 1, copies{"note", 1, []byte("one")})
	p = New(bucket, p.log) // a restart forgets nothing
	content = step(content, false, 1, copies{"note", 1, []byte("two")})
	content = step(content, true, 2, copies{"more", 9, random})
	content = step(content, true, 2, copies{"note", 1, []byte("three")})
	content = step(content, false, 2, copies{"more", 9, []byte("small")})

	Check(t, os.WriteFile(filepath.Join(bucket.path, content.boundsKey()), []byte(`[{"tree":`), 0o600))
	step(content, false, 3, copies{"note", 1, []byte("four")})
	Check(t, p.Forget(content.Source))
	Equal(t, len(p.loadBounds(content)), 0)
}

func TestSamplesAreThoseBytesOfTheTar(t *testing.T) {
	t.Parallel()
	files := sample()
	for i := range 300 {
		files[model.Path(fmt.Sprintf("%s/%d", strings.Repeat("d", 1+i%7*30), i))] = noise(i * i / 8)
	}
	content := newContent(t, files)
	p, _ := newPlanner(t, 1<<30)
	whole := Must(io.ReadAll(Must(gzip.NewReader(bytes.NewReader(download(t, p, content))))(t)))(t)
	whole = whole[:len(whole)-2*tarBlock]
	reader, totals := readerOf(t, content)
	layout := Must(layOut(t.Context(), reader, content.Tree, totals))(t)
	Equal(t, layout.size, int64(len(whole)))
	for _, every := range []int{1, 7} {
		want := sampler{deflater: Must(flate.NewWriter(nil, gzipLevel))(t)}
		for at := 0; at < len(whole); at += every * sampleSize {
			want.starts = append(want.starts, int64(at))
		}
		got := Must(layout.compress(t.Context(), want.starts))(t)
		for _, at := range want.starts {
			want.piece = bytes.Clone(whole[at:min(at+sampleSize, layout.size)])
			want.endPiece()
		}
		Equal(t, got, want.compressed)
	}
}

func TestHighestMean(t *testing.T) {
	t.Parallel()
	Equal(t, fmt.Sprintf("%.2f %.2f %.2f %.2f", highestMean(0.001, 256), highestMean(0.3, 256), highestMean(0.3, 2048), highestMean(1.1, 256)), "0.08 0.49 0.37 1.00")
}
