package service_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/service"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func TestReportsOfTheSameFilesSideBySideAreAllCounted(t *testing.T) {
	t.Parallel()
	const people, files = 8, 40
	a, ctx := StartCluster(t), t.Context()
	nodes, content := []*Server{a, a.AddNode()}, Files{}
	var paths []model.Path
	for i := range files {
		content[model.Path(fmt.Sprint(i))] = "text"
		paths = append(paths, model.Path(fmt.Sprint("home/docs/", i)))
	}
	a.Fill("docs", content)
	Must(service.Call(ctx, a.Service, a.Owner.Actor, wire.CreateProject, wire.ProjectSettings{Project: "api"}))(t)
	Must(service.Call(ctx, a.Service, a.Owner.Actor, wire.Select, wire.Selection{Project: "api", Source: Folder("docs")}))(t)

	var group errgroup.Group
	start := make(chan struct{})
	for i := range people {
		node, who := nodes[i%2], a.Join(model.Name(fmt.Sprint("person", i)), model.Member).Actor
		slices.Reverse(paths)
		report := Opens(paths...)
		report.Snapshot = node.Work(who, "api", wire.EvidenceReport{}).ID
		group.Go(func() error {
			<-start
			return Err(service.Call(ctx, node.Service, who, wire.RecordEvidence, report))
		})
	}
	close(start)
	Check(t, group.Wait())
	usage := Must(service.Call(ctx, a.Service, a.Owner.Actor, wire.ShowUsage, usageOf("docs")))(t)
	Equal(t, len(usage.Files), files)
	for _, file := range usage.Files {
		Equal(t, fmt.Sprint(file.Given, file.Observed, file.Read), fmt.Sprint(people, people, people))
	}
}

func TestEachRevocationReachesOldConnectionsOnAnotherNode(t *testing.T) {
	t.Parallel()
	a, ctx := StartCluster(t), t.Context()
	b, ada, bob, cleo := a.AddNode(), a.Owner.Actor, a.Join("bob", model.Member), a.Join("cleo", model.Member)
	a.Fill("docs", Files{"a.md": "a"})
	spare := Must(service.Call(ctx, a.Service, ada, wire.AddKey, wire.NewKey{Key: PublicKey(NewKey(t))}))(t)
	ci := Must(service.Call(ctx, a.Service, ada, wire.AddKey, wire.NewKey{Key: PublicKey(NewKey(t)), PushOnly: "docs"}))(t)
	connect := func(credential service.Credential) context.Context {
		open, stop := b.WhileValid(ctx, credential)
		t.Cleanup(stop)
		return open
	}
	ofBob, ofCleo, ofSpare, ofCI := connect(bob.Credential), connect(cleo.Credential), connect(access.KeyCredential(spare.ID)), connect(access.KeyCredential(ci.ID))
	// A connection hears every revocation until its first check, which comes after two seconds.
	time.Sleep(3 * time.Second)
	requireCutOff := func(open context.Context) {
		t.Helper()
		Check(t, ofCleo.Err())
		awaitNodes(t, "the connection is cut off", func() bool { return errors.Is(context.Cause(open), access.ErrSignedOut) })
	}
	Must(service.Call(ctx, a.Service, ada, wire.RemoveMember, wire.MemberRef{Name: "bob"}))(t)
	requireCutOff(ofBob)
	Must(service.Call(ctx, a.Service, ada, wire.RemoveKey, wire.KeyRef{Key: string(spare.ID)}))(t)
	requireCutOff(ofSpare)
	Must(service.Call(ctx, a.Service, ada, wire.RemoveSource, Folder("docs")))(t)
	requireCutOff(ofCI)
}
