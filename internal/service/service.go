// Package service is what the SSH, web and admin servers (the doors) call. It puts together the use cases under internal/server,
// and checks an operation's rule before running its use case. Begin at Call, and at operations.go.
package service

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"

	"golang.org/x/sync/semaphore"

	"mend/internal/content/search"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/backend"
	"mend/internal/server/catalog"
	"mend/internal/server/crypt"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/server/doornotes"
	"mend/internal/server/evidence"
	"mend/internal/server/fault"
	"mend/internal/server/fetch/netguard"
	"mend/internal/server/handoff"
	"mend/internal/server/pack"
	"mend/internal/server/people"
	"mend/internal/server/project"
	"mend/internal/server/proposal"
	"mend/internal/server/purge"
	"mend/internal/server/reference"
	"mend/internal/server/schedule"
	"mend/internal/server/secret"
	"mend/internal/server/session"
	"mend/internal/server/source"
	"mend/internal/server/upkeep"
	"mend/internal/server/usage"
	"mend/internal/wire"
	"mend/plan"
)

// These aliases let sshd and webui name the use cases' types without importing their packages.
type (
	Actor         = access.Actor
	Credential    = access.Credential
	KeyCredential = access.KeyCredential
	WebCredential = access.WebCredential
	WebSession    = people.WebSession
	Push          = source.Push
	Content       = source.Content
	Archive       = session.Archive
	FetchOptions  = reference.FetchOptions
)

// maxFetches bounds how many references and pages are fetched at once, and so the memory that they take.
const maxFetches = 4

// Config is what a server's operator decides.
type Config struct {
	Data    datadir.Dir
	Log     *slog.Logger
	Tenancy model.Tenancy
	// PublicURL, without a slash at the end, and PublicSSH, as HOST:PORT, are the addresses at which clients reach the server.
	PublicURL string
	PublicSSH string
	// HostKey is the fingerprint of the SSH host key.
	HostKey string
	// AllowedHosts are the private hosts that every owner may fetch from.
	AllowedHosts netguard.AllowList
	// SessionStore is model.Captured by default. Checkouts is the directory for a colocated server's checkouts. If it is empty
	// they stay where they were, or else go beside Data.
	SessionStore model.SessionStore
	Checkouts    string
	// Observer may be nil.
	Observer Observer
}

func (c Config) site() model.Site {
	parsed, err := url.Parse(c.PublicURL)
	return model.Site{
		URL: c.PublicURL, SSH: c.PublicSSH, HostKey: c.HostKey, Loopback: err == nil && model.IsLoopback(parsed.Host),
		Tenancy: c.Tenancy, SessionStore: cmp.Or(c.SessionStore, model.Captured),
	}
}

// A Service is one server's use cases. It is safe for concurrent use.
type Service struct {
	site       model.Site
	log        *slog.Logger
	observer   Observer
	planner    *plan.Planner
	operations map[wire.OpName]operation
	queues     upkeep.Queues
	database   *db.DB
	notes      doornotes.Notes
	readiness  readiness
	// stops are called in order by Close, to end the background work.
	stops []func()

	gate       *access.Gate
	members    *people.Members
	invites    *people.Invites
	logins     *people.Logins
	signOns    *people.SignOns
	sources    *source.Sources
	commits    *source.Commits
	history    *source.History
	catalog    *catalog.Catalog
	proposals  *proposal.Proposals
	purges     *purge.Purges
	gitAccess  *reference.GitAccess
	references *reference.References
	schedules  *schedule.Runner
	projects   *project.Projects
	items      *pack.Items
	packs      *pack.Packs
	handoffs   *handoff.Handoffs
	settings   *secret.Settings
	launches   *session.Launches
	sessions   *session.Sessions
	snapshots  *session.Snapshots
	records    *evidence.Records
	usage      *usage.Reports
	memories   *session.Memories
	upkeep     *upkeep.Upkeep
}

// Open recovers from any earlier crash, starts the background upkeep, and returns the service.
func Open(ctx context.Context, config Config, backends backend.Set) (*Service, error) {
	s, err := assemble(config, backends)
	if err == nil {
		err = s.addColocated(config)
	}
	if err == nil {
		err = s.start(ctx)
	}
	return s, err
}

// assemble creates every use case with its dependencies.
func assemble(config Config, backends backend.Set) (*Service, error) {
	cipher, err := crypt.New(backends.Keys[datadir.SealingKey])
	if err != nil {
		return nil, err
	}
	site, log, reads, store, now := config.site(), config.Log, backends.Database.Queries, backends.Store, backends.Now
	planner, err := backends.NewPlanner(log)
	if err != nil {
		return nil, err
	}
	signer := plan.Signer(backends.Keys[datadir.URLSigningKey])
	queues, running := upkeep.NewQueues(), &session.Running{Peers: backends.Peers}
	fetches := semaphore.NewWeighted(maxFetches)
	index := search.NewIndex(search.MaxIndexSize)

	s := &Service{site: site, log: log, observer: config.Observer, planner: planner, queues: queues, operations: map[wire.OpName]operation{}}
	s.database, s.notes = backends.Database, backends.DoorNotes
	s.gate = &access.Gate{AllowedHosts: config.AllowedHosts, DB: reads, Database: backends.Database, Now: now, Peers: backends.Peers, Site: site}
	s.sources = &source.Sources{Mirror: source.NoMirror{}, DB: reads, Planner: planner, Site: site, Store: store, Gate: s.gate}
	s.commits = &source.Commits{
		DB: reads, Log: log, MergeSoon: queues.MergeSoon, Now: now, Planner: planner, Store: store,
		Gate: s.gate, Sources: s.sources,
	}
	s.history = &source.History{DB: reads, Sources: s.sources}
	s.proposals = &proposal.Proposals{DB: reads, Log: log, Now: now, Commits: s.commits, Gate: s.gate, Sources: s.sources}
	s.purges = &purge.Purges{
		DB: reads, EraseSoon: queues.EraseSoon, Index: index, Log: log, Planner: planner, Results: backends.DoorNotes.Results, Store: store,
		Commits: s.commits, Gate: s.gate, Sources: s.sources,
	}
	s.settings = &secret.Settings{DB: reads, Now: now, Cipher: cipher, Gate: s.gate}
	s.handoffs = &handoff.Handoffs{DB: reads, Now: now, Cipher: cipher, Commits: s.commits, Gate: s.gate, Settings: s.settings, Sources: s.sources}
	s.items = &pack.Items{DB: reads, Fetches: fetches, Log: log, Now: now, Commits: s.commits, Gate: s.gate, Handoffs: s.handoffs, Sources: s.sources}
	s.packs = &pack.Packs{DB: reads, Commits: s.commits, Items: s.items, Sources: s.sources}
	s.projects = &project.Projects{DB: reads, Now: now, Planner: planner, Gate: s.gate, Packs: s.packs, Purges: s.purges, Sources: s.sources}
	s.gitAccess = &reference.GitAccess{DB: reads, Log: log, Now: now, Cipher: cipher, Gate: s.gate}
	s.references = &reference.References{
		DB: reads, Fetches: fetches, Log: log, Now: now,
		Commits: s.commits, Gate: s.gate, GitAccess: s.gitAccess, Items: s.items, Projects: s.projects, Sources: s.sources,
	}
	s.schedules = &schedule.Runner{
		DB: reads, Log: log, Now: now, Gate: s.gate,
		Refreshes: map[model.Kind]schedule.Refresh{model.Reference: s.references.RefreshOnSchedule, model.Item: s.items.RefreshOnSchedule},
	}
	s.snapshots = &session.Snapshots{
		DB: reads, Log: log, Mounter: session.NoMounter{}, Now: now, Planner: planner, Signer: signer,
		Gate: s.gate, Settings: s.settings, Sources: s.sources,
	}
	s.sessions = &session.Sessions{DB: reads, Now: now, Running: running, Cipher: cipher, Gate: s.gate, Settings: s.settings, Snapshots: s.snapshots}
	s.launches = &session.Launches{
		DB: reads, Log: log, Mounter: session.NoMounter{}, Now: now, Planner: planner, Running: running, Signer: signer, Site: site,
		Commits: s.commits, Gate: s.gate, Handoffs: s.handoffs, Packs: s.packs, Sessions: s.sessions, Snapshots: s.snapshots, Sources: s.sources,
	}
	s.memories = &session.Memories{DB: reads, Log: log, Commits: s.commits, Gate: s.gate, Purges: s.purges, Settings: s.settings, Sources: s.sources}
	s.usage = &usage.Reports{DB: reads, Now: now, Gate: s.gate, Sources: s.sources}
	s.records = &evidence.Records{DB: reads, Log: log, Now: now, Gate: s.gate, Handoffs: s.handoffs, Sessions: s.sessions, Settings: s.settings, Sources: s.sources}
	s.catalog = &catalog.Catalog{DB: reads, Index: index, Log: log, Commits: s.commits, Gate: s.gate, Handoffs: s.handoffs, Items: s.items, Packs: s.packs, Purges: s.purges, Snapshots: s.snapshots, Sources: s.sources}
	s.logins = &people.Logins{DB: reads, Now: now, Site: site, Gate: s.gate}
	s.members = &people.Members{DB: reads, Now: now, Site: site, Gate: s.gate, Logins: s.logins, Purges: s.purges, Sources: s.sources}
	s.signOns = &people.SignOns{Cipher: cipher, DB: reads, Log: log, Now: now, Site: site, Gate: s.gate, Logins: s.logins, Members: s.members}
	s.invites = &people.Invites{DB: reads, Now: now, Site: site, Gate: s.gate, Logins: s.logins, Members: s.members}
	s.upkeep = &upkeep.Upkeep{
		DB: reads, Data: config.Data, Database: backends.Database, KeyDir: backends.KeyDir, Keys: backends.Keys, Log: log, Now: now, Site: site, Store: store,
		Commits: s.commits, Gate: s.gate, Purges: s.purges, Sources: s.sources,
	}
	s.add(s.useCases()...)
	return s, nil
}

func (s *Service) start(ctx context.Context) error {
	err := s.upkeep.Recover(ctx)
	if err == nil {
		err = s.usage.CountBacklog(ctx)
	}
	var stopFollowing func()
	if err == nil {
		stopFollowing, err = s.purges.Follow(ctx)
	}
	if err == nil {
		s.stops = append(s.stops, stopFollowing, s.schedules.Start(ctx), s.upkeep.Start(ctx, s.queues), s.catalog.Index.Close)
	}
	return err
}

// Close ends the background work and waits for it. Stop the SSH and web servers before calling it, and close the backend.Set after.
func (s *Service) Close() {
	for _, stop := range s.stops {
		stop()
	}
}

// Site returns how people reach the server.
func (s *Service) Site() model.Site { return s.site }

// Explain returns an error that is safe to send to a client, or nil if err is nil.
func (s *Service) Explain(ctx context.Context, operation string, err error) *model.Error {
	return fault.Explain(ctx, s.log, operation, err)
}
