package service_test

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"mend/gitstore"
	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A liveFolder is a colocated server whose folder notes has a checkout at dir, in which a session may write.
type liveFolder struct {
	*servicetest.Server
	t      *testing.T
	dir    string
	launch wire.SnapshotRef
	hangUp context.CancelFunc
}

var notes = servicetest.Folder("notes")

func startLive(t *testing.T, files servicetest.Files) *liveFolder {
	servicetest.OneMachineOnly(t, "colocated mode")
	checkouts := t.TempDir()
	l := &liveFolder{t: t, Server: servicetest.Start(t, func(c *service.Config) { c.SessionStore, c.Checkouts = model.Colocated, checkouts })}
	l.Fill("notes", files)
	Must(service.Call(t.Context(), l.Service, l.Owner.Actor, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	Must(service.Call(t.Context(), l.Service, l.Owner.Actor, wire.Select, wire.Selection{Project: "api", Source: notes, Write: true}))(t)
	l.run()
	return l
}

func (l *liveFolder) run() {
	var ctx context.Context
	ctx, l.hangUp = context.WithCancel(l.t.Context())
	plan := Must(service.Call(ctx, l.Service, l.Owner.Actor, wire.OpenLaunch, wire.Launch{Project: "api", Command: []string{"true"}}))(l.t)
	Must(service.Call(ctx, l.Service, l.Owner.Actor, wire.SealLaunch, wire.Seal{Snapshot: plan.Snapshot, Arrivals: []model.Arrival{{Key: plan.Sources[0].Key}}}))(l.t)
	l.dir, l.launch.Snapshot = plan.Sources[0].Dir, plan.Snapshot
}

func (l *liveFolder) path(name string) string { return filepath.Join(l.dir, name) }

func (l *liveFolder) write(name, content string) {
	Check(l.t, os.MkdirAll(filepath.Dir(l.path(name)), 0o777))
	Check(l.t, os.WriteFile(l.path(name), []byte(content), 0o666))
}

func (l *liveFolder) save() model.SavedWrites {
	return Must(service.Call(l.t.Context(), l.Service, l.Owner.Actor, wire.SaveWrites, l.launch))(l.t)[0]
}

func (l *liveFolder) end() {
	Must(service.Call(l.t.Context(), l.Service, l.Owner.Actor, wire.EndLaunch, wire.End{Snapshot: l.launch.Snapshot}))(l.t)
}

// whileDown stops the server, runs change, and starts the server again.
func (l *liveFolder) whileDown(change func()) {
	Check(l.t, l.Close())
	change()
	Check(l.t, l.Reopen())
}

func (l *liveFolder) wantCommitted(want servicetest.Files) {
	l.t.Helper()
	files := Must(service.Call(l.t.Context(), l.Service, l.Owner.Actor, wire.ListFiles, wire.SourcePath{SourceRef: notes}))(l.t).Files
	for _, file := range files {
		if content, ok := want[file.Path]; !ok || file.ID != servicetest.Edit(file.Path, content).ID || len(files) != len(want) {
			l.t.Fatalf("the folder has %v, want %v", files, want)
		}
	}
	if len(files) != len(want) {
		l.t.Fatalf("the folder is empty, want %v", want)
	}
}

// want checks that both the folder and its checkout hold exactly these files.
func (l *liveFolder) want(want servicetest.Files) {
	l.t.Helper()
	l.wantCommitted(want)
	got := servicetest.Files{}
	Check(l.t, fs.WalkDir(os.DirFS(l.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			got[model.Path(path)] = string(Must(os.ReadFile(l.path(path)))(l.t))
		}
		return err
	}))
	if !maps.Equal(got, want) {
		l.t.Fatalf("the checkout has %v, want %v", got, want)
	}
}

func TestLiveWritesAreCommittedBeforeEveryOtherChange(t *testing.T) {
	t.Parallel()
	l := startLive(t, servicetest.Files{"a": "1", "dir/b": "2", "file": "3"})
	ctx, ada, inode := t.Context(), l.Owner.Actor, Must(os.Stat(l.dir))(t)

	l.write("a", "edited")
	Check(t, os.RemoveAll(l.path("dir")))
	l.write("dir", "now a file")
	Must(l.Push(l.Owner, wire.PushRequest{SourceRef: notes}, servicetest.Edit("file/c", "4")))(t)
	l.want(servicetest.Files{"a": "edited", "dir": "now a file", "file/c": "4"})

	l.write("new", "5")
	deleted := Must(service.Call(ctx, l.Service, ada, wire.DeletePath, wire.SourcePath{SourceRef: notes, Path: "file"}))(t)
	l.want(servicetest.Files{"a": "edited", "dir": "now a file", "new": "5"})

	l.write("undone", "6")
	restored := Must(service.Call(ctx, l.Service, ada, wire.Restore, wire.RestoreRequest{SourceRef: notes, Rev: model.Rev(deleted.Commit.String())}))(t)
	if l.want(servicetest.Files{"a": "edited", "dir": "now a file", "new": "5"}); restored.Removed != 1 {
		t.Errorf("the restore met no commit of the write: %+v", restored)
	}

	l.write("a", "before the purge")
	Must(service.Call(ctx, l.Service, ada, wire.Purge, notes))(t)
	l.want(servicetest.Files{"a": "before the purge", "dir": "now a file", "new": "5"})

	l.write("a", "before the backup")
	Must(servicetest.Administer(ctx, l.Service, wire.AdminBackup, wire.BackupRequest{Dir: t.TempDir()}))(t)
	l.want(servicetest.Files{"a": "before the backup", "dir": "now a file", "new": "5"})
	if !os.SameFile(inode, Must(os.Stat(l.dir))(t)) {
		t.Error("the checkout's directory was replaced")
	}
}

func TestWhatASessionPlantsStaysAndLeadsTheServerNowhere(t *testing.T) {
	t.Parallel()
	l, outside := startLive(t, servicetest.Files{"out/a": "1", "in/a": "1", "real/a": "1", "pipe": "1"}), t.TempDir()
	Check(t, os.WriteFile(filepath.Join(outside, "a"), []byte("outside"), 0o600))
	for _, name := range []string{"out", "in", "pipe"} {
		Check(t, os.RemoveAll(l.path(name)))
	}
	Check(t, os.Symlink(outside, l.path("out")))
	Check(t, os.Symlink("real", l.path("in")))
	Check(t, syscall.Mkfifo(l.path("pipe"), 0o666))

	pushed := servicetest.Files{"out/a": "2", "out/b": "2", "in/a": "2", "in/b": "2", "real/a": "1", "pipe": "2"}
	if behind := l.Fill("notes", pushed).Behind; !slices.Equal(behind, []model.Path{"in/a", "in/b", "out/a", "out/b", "pipe"}) {
		t.Errorf("the pusher is told of %v", behind)
	}
	if saved := l.save(); len(saved.Skipped) != 3 {
		t.Errorf("skipped %v", saved.Skipped)
	}
	l.wantCommitted(pushed)
	if len(Must(os.ReadDir(outside))(t)) != 1 || string(Must(os.ReadFile(filepath.Join(outside, "a")))(t)) != "outside" {
		t.Error("the server wrote outside the checkout")
	}

	for _, name := range []string{"out", "in", "pipe"} {
		Check(t, os.Remove(l.path(name)))
	}
	l.save()
	l.want(pushed)
}

func TestACheckoutThatLagsAfterACrashIsNoRevert(t *testing.T) {
	t.Parallel()
	l := startLive(t, servicetest.Files{"a": "old", "b": "old", "gone": "old"})
	before := t.TempDir()
	Check(t, os.CopyFS(before, os.DirFS(l.Config.Data.CheckoutRecords())))
	l.Fill("notes", servicetest.Files{"a": "new", "b": "new", "added": "new"})
	l.whileDown(func() {
		// Imitate a crash in the middle of an update, which had written only b.
		Check(t, os.RemoveAll(l.Config.Data.CheckoutRecords()))
		Check(t, os.CopyFS(l.Config.Data.CheckoutRecords(), os.DirFS(before)))
		Check(t, os.Remove(l.path("added")))
		l.write("a", "old")
		l.write("gone", "old")
		l.write("written", "by a session")
	})
	l.want(servicetest.Files{"a": "new", "b": "new", "added": "new", "written": "by a session"})
}

func TestOnlyASessionCanEmptyAFolder(t *testing.T) {
	t.Parallel()
	files := servicetest.Files{"a": "1"}
	l := startLive(t, files)
	l.end()
	l.whileDown(func() { Check(t, os.Remove(l.path("a"))) })
	l.want(files)
	l.whileDown(func() { Check(t, os.RemoveAll(l.Config.Checkouts)) })
	l.run()
	l.want(files)
	Check(t, os.Remove(l.path("a")))
	l.save()
	l.want(servicetest.Files{})
}

func TestTheWritesOfALostSessionAreCommitted(t *testing.T) {
	t.Parallel()
	l := startLive(t, servicetest.Files{"a": "1"})
	l.write("a", "2")
	l.hangUp()
	for Must(service.Call(t.Context(), l.Service, l.Owner.Actor, wire.ListFiles, wire.SourcePath{SourceRef: notes}))(t).Files[0].ID != servicetest.Edit("a", "2").ID {
		continue // the test's timeout ends a wait that is in vain
	}
}

func TestARemovedFolderKeepsItsCheckoutOnlyForRunningSessions(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]func(*liveFolder){
		"purge": func(l *liveFolder) {
			Must(service.Call(l.t.Context(), l.Service, l.Owner.Actor, wire.Purge, notes))(l.t)
		},
		"end": func(l *liveFolder) { l.end(); l.Restart() },
	} {
		l := startLive(t, servicetest.Files{"a": "1"})
		l.write("a", "2")
		Must(service.Call(t.Context(), l.Service, l.Owner.Actor, wire.Deselect, wire.Selection{Project: "api", Source: notes}))(t)
		if removed := Must(service.Call(t.Context(), l.Service, l.Owner.Actor, wire.RemoveSource, notes))(t); removed.Tree != l.Fill("same", servicetest.Files{"a": "2"}).Tree {
			t.Error("the removal lost a write")
		}
		l.Restart()
		Must(os.Stat(l.dir))(t)
		then(l)
		if _, err := os.Stat(l.dir); err == nil {
			t.Errorf("the checkout outlasts the %s", name)
		}
	}
}

func TestCheckoutsMoveOnlyWithTheirFiles(t *testing.T) {
	t.Parallel()
	l := startLive(t, servicetest.Files{"a": "1"})
	l.write("b", "2")
	l.whileDown(func() {
		old := l.Config.Checkouts
		l.Config.Checkouts = filepath.Join(t.TempDir(), "moved")
		if _, err := servicetest.Open(t, gitstore.RealDisk{}, l.Config); model.KindOf(err) != model.Conflict {
			t.Fatalf("a start that leaves the checkouts behind: %v", err)
		}
		Check(t, os.Rename(old, l.Config.Checkouts))
	})
	l.run()
	l.want(servicetest.Files{"a": "1", "b": "2"})
}

func TestARestoredBackupSetsAnUnknownCheckoutAside(t *testing.T) {
	t.Parallel()
	l, backup := startLive(t, servicetest.Files{"a": "1"}), t.TempDir()
	Must(servicetest.Administer(t.Context(), l.Service, wire.AdminBackup, wire.BackupRequest{Dir: backup}))(t)
	l.write("later", "2")
	restored := datadir.Dir(filepath.Join(filepath.Dir(backup), "restored"))
	l.whileDown(func() {
		Must(restored.Restore(datadir.Dir(backup)))(t)
		l.Config.Data = restored
	})
	l.run()
	l.want(servicetest.Files{"a": "1"})
	if aside := Must(filepath.Glob(l.dir + ".found-*/later"))(t); len(aside) != 1 {
		t.Errorf("the later write is at %v", aside)
	}
}

func TestASessionCanEmptyAFolderWhileTheServerIsDown(t *testing.T) {
	t.Parallel()
	l := startLive(t, servicetest.Files{"a": "1"})
	l.whileDown(func() { Check(t, os.Remove(l.path("a"))) })
	l.want(servicetest.Files{})
}

func TestAReplacedCheckoutDeletesNothing(t *testing.T) {
	t.Parallel()
	l := startLive(t, servicetest.Files{"a": "1"})
	l.whileDown(func() {
		Check(t, os.Rename(l.dir, filepath.Join(l.Config.Checkouts, "old")))
		Check(t, os.Mkdir(l.dir, 0o770))
	})
	l.want(servicetest.Files{"a": "1"})
}

func TestOnlyAPurgeDestroysWhatIsInNoCommit(t *testing.T) {
	t.Parallel()
	l := startLive(t, servicetest.Files{"a": "1"})
	l.write(".git/HEAD", "skipped")
	l.end()
	Must(service.Call(t.Context(), l.Service, l.Owner.Actor, wire.Deselect, wire.Selection{Project: "api", Source: notes}))(t)
	Must(service.Call(t.Context(), l.Service, l.Owner.Actor, wire.RemoveSource, notes))(t)
	l.Restart()
	if aside := Must(filepath.Glob(l.dir + ".removed-*/.git/HEAD"))(t); len(aside) != 1 {
		t.Errorf("the skipped file is at %v", aside)
	}
	Must(service.Call(t.Context(), l.Service, l.Owner.Actor, wire.Purge, notes))(t)
	if left := Must(filepath.Glob(l.dir + "*"))(t); len(left) > 0 {
		t.Errorf("the purge left %v", left)
	}
}

func TestASaveTakesNoCreditForAPush(t *testing.T) {
	t.Parallel()
	l := startLive(t, servicetest.Files{"a": "1"})
	l.Fill("notes", servicetest.Files{"a": "2"})
	if saved := l.save(); saved.Committed {
		t.Errorf("got %+v", saved)
	}
}
