package service_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/service"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func TestStartFinishesAPurgeThatACrashCutShort(t *testing.T) {
	OneMachineOnly(t, "packfiles put back on the disk")
	t.Parallel()
	s := Start(t)
	s.Fill("docs", Files{"keep": "1", ".env": "secret"})
	s.Fill("docs", Files{"keep": "1"})
	repo := filepath.Join(s.Config.Data.Store(), "acme", "folders", "docs.git")
	packs, saved := filepath.Join(repo, "objects", "pack"), t.TempDir()
	Check(t, os.CopyFS(saved, os.DirFS(packs)))
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Purge, Folder("docs")))(t)
	Equal(t, strings.HasSuffix(auditedActions(t, s), "folder.push folder.purge"), true)

	Check(t, os.CopyFS(packs, os.DirFS(saved)))
	id := Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.ShowSource, Folder("docs")))(t).ID
	database := Must(db.Open(t.Context(), s.Config.Data.Database()))(t)
	Check(t, database.Write(t.Context(), func(q *db.Queries) error { return q.SetPurgeState(t.Context(), db.PurgeBegun, id) }))
	Check(t, database.Close())
	Equal(t, strings.Contains(fmt.Sprint(Must(Administer(t.Context(), s.Service, wire.AdminCheck, wire.None{}))(t).Problems), "a purge did not finish"), true)
	s.Restart()
	secret := object.Hash(object.TypeBlob, []byte("secret")).String()
	Equal(t, strings.Contains(Git(t, repo, "cat-file", "--batch-all-objects", "--batch-check"), secret), false)
}

func TestPushInFlightDoesNotBringPurgedContentBack(t *testing.T) {
	t.Parallel()
	s := Start(t)
	s.Fill("docs", Files{".env": "secret"})
	push := Must(s.BeginPush(t.Context(), s.Owner.Actor, wire.PushRequest{SourceRef: Folder("docs")}))(t)
	defer push.Close(t.Context())
	s.Fill("docs", nil)
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Purge, Folder("docs")))(t)
	Refused(t, Err(push.Finish(t.Context(), wire.PushEnd{})), model.Conflict, "purged")
}

func TestBackupTakenBesidePushesAndLaunchesRestoresClean(t *testing.T) {
	t.Parallel()
	s := Start(t)
	s.Fill("docs", nil)
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.Select, wire.Selection{Project: "api", Source: Folder("docs")}))(t)
	busy, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	group.Go(func() {
		for i := 0; busy.Err() == nil; i++ {
			_, pushErr := s.Push(s.Owner, wire.PushRequest{SourceRef: Folder("docs")}, Edit("n", fmt.Sprint(i)))
			if _, err := service.Call(t.Context(), s.Service, s.Owner.Actor, wire.PlanSession, wire.Launch{Project: "api"}); err != nil || pushErr != nil {
				t.Error(pushErr, err)
			}
		}
	})
	for range 4 {
		backup, config := t.TempDir(), s.Config
		config.Data = datadir.Dir(t.TempDir())
		Must(Administer(t.Context(), s.Service, wire.AdminBackup, wire.BackupRequest{Dir: backup}))(t)
		Must(config.Data.Restore(datadir.Dir(backup)))(t)
		restored := Must(Open(t, gitstore.RealDisk{}, config))(t)
		checked := Must(Administer(t.Context(), restored.Service, wire.AdminCheck, wire.None{}))(t)
		Equal(t, fmt.Sprint(checked.Repositories, checked.Problems), "1 []")
		Check(t, restored.Close())
		FsckStore(t, config.Data.Store())
	}
}
