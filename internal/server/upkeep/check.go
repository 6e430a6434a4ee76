package upkeep

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/server/proposal"
	"mend/internal/server/purge"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// repositoryPath returns where a repository is in the store.
func repositoryPath(org model.Name, id model.SourceID) string {
	return filepath.Join(string(org), "repos", string(id)+".git")
}

// Check rehashes the store, compares it with the database, and decrypts every encrypted value. It changes nothing.
// On a cluster it reads every packfile and archive from the bucket too.
func (s *Upkeep) Check(ctx context.Context, _ wire.None) (out wire.CheckReport, err error) {
	ctx, release, err := purge.Dropping(s.Gate.Peers).Acquire(ctx)
	if err != nil {
		return out, err
	}
	defer release()
	inStore, err := s.Sources.Each(ctx, s.DB, func(src source.Source, report func(error)) error {
		if !src.HasRepository() {
			return nil
		}
		reader, err := src.Repo.ReadChecked()
		if err != nil {
			return err
		}
		defer reader.Close()
		objects, err := reader.Check(ctx, report)
		out.Repositories, out.Objects = out.Repositories+1, out.Objects+objects
		if err != nil {
			return err
		}
		return errors.Join(s.compare(ctx, src), proposal.Check(ctx, s.DB, src, report))
	})
	if err != nil {
		return out, err
	}
	inKeys, keysErr := s.keyFileProblems()
	undecrypted, decryptErr := s.decryptionProblems(ctx)
	strangers, strangersErr := s.unknownRepositories(ctx)
	archives, archivesErr := s.Sources.Planner.CheckShared(ctx)
	faults, err := s.Database.Check(ctx)
	problems := slices.Concat(inKeys, inStore)
	for _, fault := range faults {
		problems = append(problems, model.Damaged.Errorf("the database: %s", fault))
	}
	out.Problems, out.Hint = describeProblems(slices.Concat(problems, undecrypted, strangers))
	if len(out.Problems) == 0 && len(archives) > 0 {
		out.Hint = "nothing is lost: run mend admin gc, and each archive is built again when it is next needed"
	}
	for _, place := range archives {
		out.Problems = append(out.Problems, fmt.Sprintf("archives/%s in the bucket is missing, or does not match its hash", place))
	}
	if slices.ContainsFunc(inStore, func(problem error) bool { return errors.Is(problem, gitstore.ErrLostInOrigin) }) {
		out.Hint = "run mend admin gc on each node: one that has the packfile in its cache puts it back; otherwise restore a backup"
	}
	return out, errors.Join(keysErr, decryptErr, strangersErr, archivesErr, err)
}

// compare checks that a repository's history has every commit that the database names. The caller holds Dropping, so no purge runs.
func (s *Upkeep) compare(ctx context.Context, src source.Source) error {
	if src.Purge == db.PurgeBegun {
		return errors.New("a purge did not finish: mend admin gc finishes it")
	}
	// Read the rows before opening the repository, so that no row names a commit that is newer than the reader.
	delivered, err := s.DB.DeliveredRevisions(ctx, src.ID)
	if err != nil {
		return err
	}
	reader, err := src.Repo.Read()
	if err != nil {
		return err
	}
	defer reader.Close()
	history := map[object.ID]bool{}
	for step, err := range reader.Ancestry(reader.Head()) {
		if history[step.ID] = true; err != nil {
			return err
		}
	}
	for _, row := range delivered {
		if commit := row.Revision.V.Commit; !history[commit] && src.Purge == "" {
			return model.Damaged.Errorf("its branch does not lead to commit %s, which snapshot %s names", commit, row.LaunchID)
		}
	}
	return source.CheckBranch(src, reader)
}

func (s *Upkeep) unknownRepositories(ctx context.Context) (problems []error, err error) {
	if s.Store.IsCache() {
		ids, err := s.Store.Origin().Strays(ctx)
		for _, id := range ids {
			problems = append(problems, fmt.Errorf("the database knows no source for packs/%s/ in the bucket, which Mend leaves alone", model.Escape(string(id))))
		}
		return problems, err
	}
	orgs, err := s.DB.ListOrgs(ctx)
	for _, org := range orgs {
		ids, err := s.Store.List(org.Name)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if _, err := s.DB.SourceByID(ctx, id); db.IsMissing(err) && s.exists(org.Name, id) {
				problems = append(problems, fmt.Errorf("the database knows no source for the repository %s, which Mend leaves alone", repositoryPath(org.Name, id)))
			}
		}
	}
	return problems, err
}

// exists checks that a repository is still on the disk. A failed push may have just removed both its row and its repository.
func (s *Upkeep) exists(org model.Name, id model.SourceID) bool {
	ids, err := s.Store.List(org)
	return err != nil || slices.Contains(ids, id)
}
