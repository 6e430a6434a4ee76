package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

const (
	crowdSize = 96
	// atOnce is how many of the crowd are at work at any moment.
	atOnce = 24
	// readsReported is how many files each conversation reads.
	readsReported = 20
)

// A crowd is many accounts of one organization. They make a client's calls from this process, and build no workspace, because
// whole clients would take most of the processors from the servers.
type crowd struct {
	org  string
	keys []ssh.Signer
	// files are those that a conversation may read, by their paths in a workspace.
	files []model.Path
}

// A task is what one person does on one connection. turn counts the tasks so far.
type task func(ctx context.Context, server *client.Client, turn int) error

// newCrowd adds the accounts at the server to which the lab's commands go.
func (l *lab) newCrowd(org string, c *corpus) crowd {
	people := crowd{org: org}
	for i := range crowdSize {
		key := must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(fmt.Appendf(nil, "%032d", i))))
		people.keys = append(people.keys, key)
		l.write("member.pub", string(ssh.MarshalAuthorizedKey(key.PublicKey())))
		l.run(l.cli(fmt.Sprintf("member add person%d --key member.pub", i))...)
	}
	eachFile(l.path(c.name, "net"), func(path, _ string) { people.files = append(people.files, model.Path("home/corpus/net/"+path)) })
	return people
}

func (people crowd) connect(address string, key ssh.Signer) *client.Client {
	return &client.Client{Dial: func(context.Context) (io.ReadWriteCloser, error) {
		// The address is that of a server which this run started.
		config := &ssh.ClientConfig{User: people.org, Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
		conn, err := ssh.Dial("tcp", address, config)
		if err != nil {
			return nil, err
		}
		channel, requests, err := conn.OpenChannel("session", nil)
		if err != nil {
			return nil, cmp.Or(err, conn.Close())
		}
		go ssh.DiscardRequests(requests)
		_, err = channel.SendRequest("subsystem", true, ssh.Marshal(struct{ Name string }{wire.Subsystem}))
		return struct {
			io.ReadWriter
			io.Closer
		}{channel, conn}, err
	}}
}

// work repeats a task for a time, at each address in turn. It returns how many were done, and how many a second.
func (people crowd) work(addresses []string, length time.Duration, do task) (done int, rate float64) {
	var turns atomic.Int64
	group, ctx := errgroup.WithContext(context.Background())
	start := time.Now()
	for worker := range atOnce {
		group.Go(func() error {
			for time.Since(start) < length {
				turn := int(turns.Add(1))
				server := people.connect(addresses[worker%len(addresses)], people.keys[turn%len(people.keys)])
				if err := cmp.Or(do(ctx, server, turn), server.Close()); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(group.Wait())
	return int(turns.Load()), float64(turns.Load()) / time.Since(start).Seconds()
}

// launch makes the calls of mend session run, when the client has every source already.
func (people crowd) launch(ctx context.Context, server *client.Client, _ int) error {
	return runSession(ctx, server, func(model.SnapshotID) error { return nil })
}

// converse is launch, with the calls that follow an agent's conversation.
func (people crowd) converse(ctx context.Context, server *client.Client, turn int) error {
	return runSession(ctx, server, func(launch model.SnapshotID) error {
		report := wire.EvidenceReport{Snapshot: launch, Coverage: model.CoverageFull}
		for i := range readsReported {
			report.Reads = append(report.Reads, model.Access{Path: people.files[(7*turn+13*i)%len(people.files)], Via: model.ViaTool, Count: 1})
		}
		draft := wire.Draft{Snapshot: launch, Text: "## Summary\n\n" + strings.Repeat("The agent read some files, and changed one.\n", 40)}
		return cmp.Or(call(ctx, server, wire.RecordEvidence, report), call(ctx, server, wire.DraftHandoff, draft))
	})
}

func runSession(ctx context.Context, server *client.Client, afterCommand func(model.SnapshotID) error) error {
	plan, err := client.Call(ctx, server, wire.OpenLaunch, wire.Launch{Project: "five", Command: []string{"claude"}, Trees: true})
	if err != nil {
		return err
	}
	if len(plan.Sources) < 5 || len(plan.LeftOut) > 0 {
		return fmt.Errorf("a launch got %d sources, and left out %v", len(plan.Sources), plan.LeftOut)
	}
	seal := wire.Seal{Snapshot: plan.Snapshot, Workspace: model.Workspace{Host: "laptop", Worktree: model.Worktree{Branch: "main"}}}
	for _, source := range plan.Sources {
		seal.Arrivals = append(seal.Arrivals, model.Arrival{Key: source.Key})
	}
	return cmp.Or(
		call(ctx, server, wire.OpenSettings, wire.SettingsWanted{Snapshot: plan.Snapshot}),
		call(ctx, server, wire.SealLaunch, seal),
		call(ctx, server, wire.AttachLaunch, wire.SnapshotRef{Snapshot: plan.Snapshot}),
		afterCommand(plan.Snapshot),
		call(ctx, server, wire.EndLaunch, wire.End{Snapshot: plan.Snapshot}))
}

func call[Req, Reply any](ctx context.Context, server *client.Client, op wire.Op[Req, Reply], req Req) error {
	_, err := client.Call(ctx, server, op, req)
	return err
}
