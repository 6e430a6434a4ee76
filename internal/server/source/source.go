// Package source is what all kinds of source share: finding one, the rights to it, committing to it and reading its history.
// Begin at Sources.Find and Commits.Commit.
package source

import (
	"cmp"
	"context"
	"fmt"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/plan"
)

// Sources finds sources, checks who may read and change them, and describes them.
type Sources struct {
	Mirror  Mirror
	DB      *db.Queries
	Planner *plan.Planner
	Site    model.Site
	Store   *gitstore.Store

	Gate *access.Gate
}

// HasRepository reports whether a source's repository is meant to be on the disk, and to stay there.
func (src Source) HasRepository() bool { return src.State == db.Live || src.State == db.Retired }

// OrgName returns the name of an organization.
func (s *Sources) OrgName(ctx context.Context, id model.OrgID) (model.Name, error) {
	orgs, err := s.DB.ListOrgs(ctx)
	for _, org := range orgs {
		if org.ID == id {
			return org.Name, nil
		}
	}
	return "", cmp.Or(err, fmt.Errorf("there is no organization %s", id))
}

// ErrRemoved is the error for a source that a row still names, but that has been removed.
func ErrRemoved(ref model.SourceRef) error { return model.NotFound.Errorf("%s was removed", ref) }

// Head returns a source's latest commit.
func (src Source) Head() (gitstore.Step, error) {
	reader, head, err := src.Open()
	if err == nil {
		reader.Close()
	}
	return head, err
}

// A Source is a row of the sources table, with its repository.
type Source struct {
	db.Source
	Repo *gitstore.Repo
	// Project is the project that the source belongs to, if any. Find and Locate set it, but Of and ByID do not.
	Project access.Project
}

// Of returns the source of a row.
func (s *Sources) Of(org model.Name, row db.Source) Source {
	return Source{Source: row, Repo: s.Store.Repo(org, row.ID)}
}

// ByID returns a source in any state. It checks no rights, so id must come from a row of the caller's organization.
func (s *Sources) ByID(ctx context.Context, who access.Actor, id model.SourceID) (Source, error) {
	row, err := s.DB.SourceByID(ctx, id)
	return s.Of(who.Org, row), err
}

// Policy returns the rules of the source's kind, with the source's own limit on the size of a file.
func (src Source) Policy() model.Policy {
	return src.Kind.Policy().WithFileLimit(model.Size(src.MaxFile))
}

// Title returns the source's name for use in its commit messages.
func (src Source) Title() string {
	if src.Kind.Scoped() {
		return "the " + src.Policy().Noun
	}
	return fmt.Sprintf("%s %s", src.Kind, src.Name)
}

// Content returns one of the source's trees, in the form that the planner takes.
func (src Source) Content(tree object.ID) plan.Content {
	return plan.Content{Source: src.ID, Repo: src.Repo, Tree: tree}
}

// RequireSameState refuses a source that has been removed since it was found.
func RequireSameState(ctx context.Context, q *db.Queries, src Source) error {
	row, err := q.SourceByID(ctx, src.ID)
	if err == nil && row.State != src.State {
		return model.NotFound.Errorf("%s has just been removed; nothing was changed", src.Ref())
	}
	return err
}

// Each calls visit for every source of every organization. An error that visit returns, or passes to its second argument, is
// added to problems, and the other sources are still visited. An outage of a cluster's storage ends the visits, as each would meet it.
func (s *Sources) Each(ctx context.Context, q *db.Queries, visit func(Source, func(error)) error) (problems []error, err error) {
	orgs, err := q.ListOrgs(ctx)
	for _, org := range orgs {
		rows, err := q.AllSources(ctx, org.ID)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			name := row.Ref().String()
			if row.Kind.Scoped() {
				name = fmt.Sprintf("%s %s", row.Kind, row.ID)
			}
			report := func(err error) { problems = append(problems, fmt.Errorf("%s of %s: %w", name, org.Name, err)) }
			if err := visit(s.Of(org.Name, row), report); ctx.Err() != nil {
				return nil, context.Cause(ctx)
			} else if s.Store.IsCache() && model.KindOf(err) == model.Unavailable {
				return nil, err
			} else if err != nil {
				report(err)
			}
		}
	}
	return problems, err
}
