package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/singleflight"

	"mend/internal/model"
)

// Cached archives are never synced to disk: one that a crash damages fails its check, and is built again.

// assembledGroup names the bucket group for an organization's assembled trees, which are made of parts of several sources. They
// share a group so that a purge of any source can drop them all. Trees without an organization share another group.
func assembledGroup(org model.OrgID) string {
	if org == "" {
		return "assembled"
	}
	return "assembled-" + string(org)
}

func (c Content) group() string {
	if c.Assemble != nil {
		return assembledGroup(c.Org)
	}
	return string(c.Source)
}

func (c Content) archiveName() ArchiveName {
	return ArchiveName{Group: c.group(), File: fmt.Sprintf("%s-%s.tar.gz", c.Tree, formatVersion)}
}

func (c Content) archiveKey() string {
	name := c.archiveName()
	return name.Group + "/" + name.File
}

func (c Content) recordKey() string { return c.archiveKey() + ".json" }

// archive describes the archive of content, and builds it if the cache lacks it.
func (p *Planner) archive(ctx context.Context, content Content) (Archive, error) {
	if p.sharing.DirectDownloads {
		// The cache cannot tell whether a link would lead anywhere.
		return shared(ctx, &p.flights, "published"+content.archiveKey(), func(ctx context.Context) (Archive, error) { return p.findOrBuild(ctx, content) })
	}
	return p.ensure(ctx, content, "present", p.findOrBuild, func(archive Archive, file io.ReadSeeker) bool {
		size, err := file.Seek(0, io.SeekEnd)
		return err == nil && model.Size(size) == archive.Bytes
	})
}

// Open returns the archive of content, checked against its hash and built again if it was evicted or damaged.
func (p *Planner) Open(ctx context.Context, content Content) (io.ReadSeekCloser, Archive, error) {
	// A full cache may evict an archive between its build and its use.
	for range 3 {
		archive, file, ok := p.cached(content, intact)
		switch {
		case ok && archive.TooLarge:
			return nil, archive, model.OverLimit.Errorf("the %s", model.ReasonTooLarge())
		case ok:
			return file, archive, nil
		}
		if _, err := p.ensure(ctx, content, "intact", p.fetchOrBuild, intact); err != nil {
			return nil, Archive{}, err
		}
	}
	return nil, Archive{}, model.Unavailable.Errorf("the server's cache cannot hold the archive").WithHint("try again")
}

func intact(archive Archive, file io.ReadSeeker) bool {
	sum := newDigest()
	_, readErr := io.Copy(sum, file)
	_, seekErr := file.Seek(0, io.SeekStart)
	return readErr == nil && seekErr == nil && sum.String() == archive.SHA256
}

// cached returns the cached archive, if good accepts it. The file is nil for an archive that is too large.
func (p *Planner) cached(content Content, good func(Archive, io.ReadSeeker) bool) (archive Archive, file io.ReadSeekCloser, ok bool) {
	record, err := p.bucket.Get(content.recordKey())
	if err != nil {
		return archive, nil, false
	}
	defer record.Close()
	if err := json.NewDecoder(record).Decode(&archive); err != nil || archive.TooLarge {
		return archive, nil, err == nil
	}
	if file, err = p.bucket.Get(content.archiveKey()); err != nil {
		return archive, nil, false
	}
	if !good(archive, file) {
		_ = file.Close() // it was only read
		return archive, nil, false
	}
	return archive, file, true
}

// ensure calls obtain unless good accepts the cached archive. test is a name for good: concurrent callers with the same name
// and content share one build. The build goes on even if they cancel.
func (p *Planner) ensure(ctx context.Context, content Content, test string, obtain func(context.Context, Content) (Archive, error), good func(Archive, io.ReadSeeker) bool) (Archive, error) {
	return shared(ctx, &p.flights, test+content.archiveKey(), func(ctx context.Context) (Archive, error) {
		archive, file, ok := p.cached(content, good)
		if !ok {
			return obtain(ctx, content)
		}
		if file != nil {
			_ = file.Close() // it was only read
		}
		return archive, nil
	})
}

// shared runs work once for all concurrent callers with the same key. The work goes on even if they cancel.
func shared[T any](ctx context.Context, flights *singleflight.Group, key string, work func(context.Context) (T, error)) (value T, _ error) {
	select {
	case result := <-flights.DoChan(key, func() (any, error) { return work(context.WithoutCancel(ctx)) }):
		value, _ = result.Val.(T)
		return value, result.Err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

// store builds an archive into the cache.
func (p *Planner) store(ctx context.Context, content Content) (Archive, error) {
	p.builders <- struct{}{}
	defer func() { <-p.builders }()
	start := time.Now()
	reader, err := content.Read(ctx)
	if err != nil {
		return Archive{}, err
	}
	defer reader.Close()
	archive, err := p.keep(ctx, content, reader.Stale, func(w io.Writer) (Archive, error) { return build(ctx, w, reader, content.Tree) })
	if err != nil {
		return Archive{}, err
	}
	p.built.Add(1)
	p.log.DebugContext(ctx, "archive built", "source", content.Source, "tree", content.Tree.String(),
		"bytes", int64(archive.Bytes), "too_large", archive.TooLarge, "took", time.Since(start).String())
	return archive, nil
}

// keep caches the archive that write gives, unless stale then says that a purge has come meanwhile.
func (p *Planner) keep(ctx context.Context, content Content, stale func() bool, write func(io.Writer) (Archive, error)) (Archive, error) {
	file, err := p.bucket.Put(content.archiveKey())
	if err != nil {
		p.log.ErrorContext(ctx, "archive cache cannot be written", "error", err.Error())
		return Archive{}, model.Unavailable.Errorf("the server cannot write its cache of archives").WithHint("its log says why")
	}
	defer file.Abort()
	archive, err := write(file)
	if err != nil {
		return Archive{}, err
	}
	record, err := p.bucket.Put(content.recordKey())
	if err != nil {
		return Archive{}, err
	}
	defer record.Abort()
	if err := json.NewEncoder(record).Encode(archive); err != nil {
		return Archive{}, err
	}

	p.forgetting.RLock()
	defer p.forgetting.RUnlock()
	if stale() {
		return Archive{}, model.Conflict.Errorf("history was purged while the archive was being built").WithHint("try again")
	}
	if !archive.TooLarge {
		err = file.Commit()
	}
	return archive, errors.Join(err, record.Commit())
}

// Forget drops the archives of a source, and those of assembled trees without an organization. Call it after dropping
// objects from the repository: builds that are still running then find their reader stale, and store nothing.
func (p *Planner) Forget(source model.SourceID) error {
	return p.forget(string(source), assembledGroup(""))
}

// ForgetAssembled is Forget for the assembled trees of one organization.
func (p *Planner) ForgetAssembled(org model.OrgID) error { return p.forget(assembledGroup(org)) }

// forget drops the shared archives first, because until then the cache could be filled again from them.
func (p *Planner) forget(groups ...string) (err error) {
	for _, group := range groups {
		if p.sharing.Shared != nil && err == nil {
			err = p.sharing.Shared.Drop(context.Background(), group)
		}
		err = errors.Join(err, p.dropCached(func() error { return p.bucket.Drop(group) }))
	}
	return err
}

func (p *Planner) dropCached(drop func() error) error {
	p.forgetting.Lock()
	defer p.forgetting.Unlock()
	p.drops.Add(1)
	return drop()
}
