package service_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/clustertest"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// startBehindBucketProxy opens the first node of a cluster whose bucket a test can make fail.
func startBehindBucketProxy(t *testing.T) (*servicetest.Server, *clustertest.BucketProxy) {
	storage := clustertest.NewStorage(t)
	proxy := clustertest.NewBucketProxy(t, storage.Bucket)
	storage.Bucket = proxy.Bucket
	return servicetest.StartNode(t, storage), proxy
}

func auditedPushes(t *testing.T, s *servicetest.Server) string {
	return clustertest.Query(t, s.Storage.DatabaseURL, "SELECT count(*) FROM audit WHERE action = 'folder.push' AND actor = 'ada'")[0][0]
}

func TestPushesThroughSeveralNodesAreAllKeptAndAudited(t *testing.T) {
	t.Parallel()
	s := servicetest.StartCluster(t)
	head := s.Fill("docs", servicetest.Files{"first": "1"}).Commit
	other := s.AddNode()
	Must(other.GitFill("docs", head, servicetest.Files{"first": "2"}, servicetest.Files{"first": "3"}))(t)
	var pushers sync.WaitGroup
	for i, node := range []*servicetest.Server{s, other, s, other} {
		pushers.Go(func() {
			for j := range 4 {
				edit := servicetest.Edit(model.Path(fmt.Sprintf("%d-%d", i, j)), "text")
				Must(node.Push(node.Owner, wire.PushRequest{SourceRef: servicetest.Folder("docs")}, edit))(t)
			}
		})
	}
	pushers.Wait()

	cold := s.AddNode()
	log := Must(service.Call(t.Context(), cold.Service, cold.Owner.Actor, wire.Log, wire.LogRequest{SourcePath: wire.SourcePath{SourceRef: servicetest.Folder("docs")}}))(t)
	pushes := 0
	for _, commit := range log.Commits {
		if Equal(t, commit.Author, "ada"); commit.Action == "folder.push" {
			pushes++
		}
	}
	Equal(t, pushes, 19)
	Equal(t, auditedPushes(t, s), "19")
	Equal(t, Must(readContent(t, cold, wire.ContentRef{SourceRef: servicetest.Folder("docs")}, "first"))(t), "3")
	Equal(t, len(Must(servicetest.Administer(t.Context(), cold.Service, wire.AdminCheck, wire.None{}))(t).Problems), 0)
}

func TestAPushIsRefusedIfItsRightEndsDuringTheUpload(t *testing.T) {
	t.Parallel()
	s, proxy := startBehindBucketProxy(t)
	s.Fill("docs", servicetest.Files{"file": "before"})
	bo, other := s.Join("bo", model.Owner), s.AddNode()
	remove := sync.OnceFunc(func() {
		Must(service.Call(t.Context(), other.Service, other.Owner.Actor, wire.RemoveMember, wire.MemberRef{Name: "bo"}))(t)
	})
	proxy.FailWith(func(request clustertest.Request) clustertest.Fault {
		if request.Method == http.MethodPut {
			remove()
		}
		return clustertest.NoFault
	})
	Refused(t, Err(s.Push(bo, wire.PushRequest{SourceRef: servicetest.Folder("docs")}, servicetest.Edit("file", "after"))), model.Forbidden, "")
	Equal(t, Must(readContent(t, other, wire.ContentRef{SourceRef: servicetest.Folder("docs")}, "file"))(t), "before")
}

func TestAPurgeEmptiesTheCachesOfNodesThatAreUpOrDown(t *testing.T) {
	t.Parallel()
	s := servicetest.StartCluster(t)
	ctx, folder := t.Context(), servicetest.Folder("docs")
	s.Fill("docs", servicetest.Files{"file": "hunter2"})
	Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.Select, wire.Selection{Project: "api", Source: servicetest.Folder("docs")}))(t)
	key := Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.PlanSession, wire.Launch{Project: "api"}))(t).Sources[0].Key
	up, down := s.AddNode(), s.AddNode()
	copies := func(node *servicetest.Server) int {
		packfiles := Must(filepath.Glob(filepath.Join(node.Config.Data.Store(), "*", "repos", "*", "objects", "pack", "*.pack")))(t)
		return len(packfiles) + len(Must(filepath.Glob(filepath.Join(node.Config.Data.Archives(), "*", "*.tar.gz")))(t))
	}
	for _, node := range []*servicetest.Server{up, down} {
		Check(t, Must(node.OpenArchive(ctx, node.Owner.Actor, wire.ArchiveRef{Key: key}))(t).Close())
		Equal(t, Must(readContent(t, node, wire.ContentRef{Key: key}, "file"))(t), "hunter2")
		Equal(t, copies(node), 3)
	}
	Check(t, down.Close())

	s.Fill("docs", servicetest.Files{"file": "clean"})
	Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.Purge, folder))(t)
	secret := object.Hash(object.TypeBlob, []byte("hunter2"))
	objects := s.Storage.Bucket.Objects(t)
	for key, content := range objects {
		Equal(t, strings.Contains(key, "archives/") || strings.Contains(string(content), string(secret[:])), false)
	}
	Equal(t, Eventually(func() bool { return copies(up) == 0 }), true)
	Check(t, down.Reopen())
	Equal(t, copies(down), 0)
	for _, node := range []*servicetest.Server{up, down} {
		Refused(t, Err(node.OpenArchive(ctx, node.Owner.Actor, wire.ArchiveRef{Key: key})), model.NotFound, "purged")
		Equal(t, Must(readContent(t, node, wire.ContentRef{SourceRef: folder}, "file"))(t), "clean")
	}
}

func TestAnOutageOfTheBucketLeavesNoSourceOutAndIsNoDamage(t *testing.T) {
	t.Parallel()
	s, proxy := startBehindBucketProxy(t)
	ctx := t.Context()
	s.Fill("docs", servicetest.Files{"file": "hunter2"})
	Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.Select, wire.Selection{Project: "api", Source: servicetest.Folder("docs")}))(t)
	plan := Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.PlanSession, wire.Launch{Project: "api"}))(t)
	s.Fill("docs", servicetest.Files{"file": "clean"})
	Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.Purge, servicetest.Folder("docs")))(t)
	cold := s.AddNode()

	proxy.FailAll(clustertest.Refuse)
	defer proxy.Heal()
	for _, err := range []error{
		Err(service.Call(ctx, cold.Service, cold.Owner.Actor, wire.OpenLaunch, wire.Launch{Project: "api", Command: []string{"true"}})),
		Err(service.Call(ctx, cold.Service, cold.Owner.Actor, wire.ShowSnapshot, wire.SnapshotRef{Snapshot: plan.Snapshot})),
		Err(servicetest.Administer(ctx, cold.Service, wire.AdminCheck, wire.None{})),
		Err(servicetest.Administer(ctx, s.Service, wire.AdminGC, wire.None{})),
	} {
		Refused(t, err, model.Unavailable, "bucket is unavailable")
	}
}

func TestCheckFindsWhatTheBucketLostAndGCPutsItBack(t *testing.T) {
	t.Parallel()
	s := servicetest.StartCluster(t)
	ctx := t.Context()
	s.Fill("docs", servicetest.Files{"file": "text"})
	Check(t, s.Backends.Bucket.DeleteAll(ctx, "packs/"))
	Check(t, s.Backends.Bucket.PutBytes(ctx, "packs/stranger/0/pack", nil))
	report := Must(servicetest.Administer(ctx, s.Service, wire.AdminCheck, wire.None{}))(t)
	Equal(t, len(report.Problems), 3)
	Equal(t, strings.HasSuffix(report.Problems[0], "in the bucket: it is missing"), true)
	Equal(t, report.Problems[2], "the database knows no source for packs/stranger/ in the bucket, which Mend leaves alone")
	Equal(t, strings.HasPrefix(report.Hint, "run mend admin gc on each node"), true)

	Equal(t, len(Must(servicetest.Administer(ctx, s.Service, wire.AdminGC, wire.None{}))(t).Problems), 0)
	Check(t, os.RemoveAll(s.Config.Data.Store()))
	Equal(t, len(Must(servicetest.Administer(ctx, s.Service, wire.AdminCheck, wire.None{}))(t).Problems), 1)
}
