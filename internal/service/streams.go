package service

import (
	"context"
	"io"

	"mend/internal/model"
	"mend/internal/server/session"
	"mend/internal/wire"
)

// The operations in this file stream content or progress.
// SSH and the web each send those in their own way, so these do not go through Call.

// BeginPush opens a push, which the caller closes.
func (s *Service) BeginPush(ctx context.Context, who Actor, req wire.PushRequest) (*Push, error) {
	return permitted(ctx, s, who, wire.Push.Declaration, func(who Actor) (*Push, error) { return s.commits.BeginPush(ctx, who, req) })
}

// OpenContent opens a tree for reading, which the caller closes.
func (s *Service) OpenContent(ctx context.Context, who Actor, req wire.ContentRef) (*Content, error) {
	return permitted(ctx, s, who, wire.Pull.Declaration, func(who Actor) (*Content, error) { return s.catalog.OpenContent(ctx, who, req) })
}

// OpenArchive returns an archive of a launch, which the caller closes.
func (s *Service) OpenArchive(ctx context.Context, who Actor, req wire.ArchiveRef) (Archive, error) {
	return permitted(ctx, s, who, wire.Download.Declaration, func(who Actor) (Archive, error) { return s.snapshots.OpenArchive(ctx, who, req) })
}

// OpenTree returns a source of a launch as a difference from a base. The caller closes it.
func (s *Service) OpenTree(ctx context.Context, who Actor, req wire.TreeWanted) (session.Tree, error) {
	return permitted(ctx, s, who, wire.FetchTree.Declaration, func(who Actor) (session.Tree, error) { return s.snapshots.OpenTree(ctx, who, req) })
}

// OpenSignedArchive is like OpenArchive, but needs no account: the token from a plan's signed URL gives the right.
func (s *Service) OpenSignedArchive(ctx context.Context, key model.ArchiveKey, token string) (Archive, error) {
	return s.snapshots.OpenSignedArchive(ctx, key, token)
}

// OpenState returns the archive of a session's conversation.
func (s *Service) OpenState(ctx context.Context, who Actor, req wire.SessionRef) ([]byte, error) {
	return permitted(ctx, s, who, wire.FetchState.Declaration, func(who Actor) ([]byte, error) { return s.sessions.OpenState(ctx, who, req) })
}

// AddReference fetches an upstream into a new reference.
func (s *Service) AddReference(ctx context.Context, who Actor, req wire.NewReference, with FetchOptions) (model.Fetch, error) {
	return permitted(ctx, s, who, wire.AddReference.Declaration, func(who Actor) (model.Fetch, error) { return s.references.AddReference(ctx, who, req, with) })
}

// SetReference changes a reference's origin or its schedule.
func (s *Service) SetReference(ctx context.Context, who Actor, req wire.ReferenceChange, with FetchOptions) (model.Fetch, error) {
	return permitted(ctx, s, who, wire.SetReference.Declaration, func(who Actor) (model.Fetch, error) { return s.references.SetReference(ctx, who, req, with) })
}

// FindTags looks for tags in an upstream.
func (s *Service) FindTags(ctx context.Context, who Actor, req wire.TagQuery, with FetchOptions) (wire.FoundTags, error) {
	return permitted(ctx, s, who, wire.FindTags.Declaration, func(who Actor) (wire.FoundTags, error) { return s.references.FindTags(ctx, who, req, with) })
}

// RefreshReference fetches a reference again.
func (s *Service) RefreshReference(ctx context.Context, who Actor, req wire.ReferenceRef, with FetchOptions) (model.Fetch, error) {
	return permitted(ctx, s, who, wire.RefreshReference.Declaration, func(who Actor) (model.Fetch, error) {
		return s.references.RefreshReference(ctx, who, req, with)
	})
}

// GitFetch declares the rule for git clone and git fetch. It is not in package wire, because it is not part of Mend's protocol.
var GitFetch = wire.Declaration{Name: "git.upload-pack", Who: wire.Keepers, Purpose: "clone a source with git", ReadsOnly: true}

// UploadPack answers git's clone or fetch of a source.
func (s *Service) UploadPack(ctx context.Context, who Actor, ref model.SourceRef, git io.ReadWriter) error {
	_, err := permitted(ctx, s, who, GitFetch, func(who Actor) (wire.None, error) { return wire.None{}, s.history.UploadPack(ctx, who, ref, git) })
	return err
}
