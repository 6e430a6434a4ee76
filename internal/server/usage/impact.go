package usage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// ShowImpact lists the launches that read a file as it was at a revision, or any file of a directory, with their commits.
func (s *Reports) ShowImpact(ctx context.Context, who access.Actor, req wire.ImpactRequest) (model.Impact, error) {
	after, err := parseMark(req.After)
	if err != nil {
		return model.Impact{}, err
	}
	src, at, err := s.findFiles(ctx, who, req.SourcePath)
	if err != nil {
		return model.Impact{}, err
	}
	holdings, err := holdingsEver(ctx, s.DB, src.ID)
	if err != nil {
		return model.Impact{}, err
	}
	reader, head, err := src.Open()
	if err != nil {
		return model.Impact{}, err
	}
	defer reader.Close()
	past := historyFor(who, reader, src, at, holdings)
	step, err := past.resolve(req.Rev, req.At)
	if err != nil {
		return model.Impact{}, err
	}
	out := model.Impact{Source: src.Ref(), Path: at, Commit: step.ID}
	asked, others, err := s.readVersions(ctx, past, step)
	if err == nil {
		out.Earlier, err = past.latestWith(ctx, step, others)
	}
	if err == nil {
		err = describeVersion(&out, past, step, head)
	}
	if err == nil {
		out.Unknown, err = countUnknown(reader, holdings, step.Tree, at)
	}
	if err != nil {
		return out, err
	}
	limit := min(cmp.Or(max(req.Limit, 0), model.DefaultImpactSessions), model.MaxImpactSessions)
	marks, err := s.newestReaders(ctx, asked, after, limit+1)
	if err != nil {
		return out, err
	}
	if len(marks) > limit {
		marks, out.Next = marks[:limit], marks[limit-1].String()
	}
	today := map[model.Path]object.ID{}
	changed := func(file model.Path, blob object.ID) (bool, error) {
		if _, known := today[file]; !known {
			now, err := reader.Lookup(head.Tree, file)
			if err != nil {
				return false, err
			}
			today[file] = now.ID
		}
		return today[file] != blob, nil
	}
	out.Sessions, err = db.Convert(marks, func(m mark) (model.ImpactedSession, error) {
		return s.describeReader(ctx, m, src.Ref(), asked, changed)
	})
	return out, err
}

// findFiles returns the source that holds the files at a place, and their path in it.
func (s *Reports) findFiles(ctx context.Context, who access.Actor, place wire.SourcePath) (source.Source, model.Path, error) {
	named, err := s.find(ctx, who, place.SourceRef)
	if err != nil {
		return named, "", err
	}
	if named.Policy().Assembled {
		return named, "", model.Invalid.Errorf("%s holds no files of its own", named.Ref()).WithHint("ask about one of its items")
	}
	src, from, err := s.holder(ctx, who, named)
	if err == nil && src.State != db.Live {
		err = source.ErrRemoved(src.Ref())
	}
	return src, model.Path(path.Join(string(from), string(place.Path))), err
}

// describeVersion says what was at the path. A path that is gone is no error if sessions read it earlier, or if the
// version before had it.
func describeVersion(out *model.Impact, past history, asked, head gitstore.Step) error {
	reader := past.reader
	then, err := reader.Lookup(asked.Tree, out.Path)
	if err != nil {
		return err
	}
	if out.Absent = then.IsZero(); out.Absent && out.Earlier.IsZero() {
		if had, err := past.hadPathBefore(asked); err != nil {
			return err
		} else if !had {
			return model.NotFound.Errorf("%s has no %q in commit %s", out.Source, out.Path, asked.ID.Short()).WithFields(model.CodeFileNeeded, out.Source.Fields())
		}
	}
	if !then.IsDir() {
		out.Blob = then.ID
	}
	now, err := reader.Lookup(head.Tree, out.Path)
	out.ChangedSince = now.ID != then.ID
	return err
}

// readVersions returns the versions at or under the history's path that agents have read: by id those that a commit has, and the others.
func (s *Reports) readVersions(ctx context.Context, h history, commit gitstore.Step) (asked map[int64]bool, others []version, _ error) {
	end := h.path + "0" // '0' follows '/'
	if h.path == "" {
		end = model.Path(string(utf8.MaxRune))
	}
	rows, err := s.DB.FileVersionsInRange(ctx, h.src.ID, h.path, end)
	if err != nil {
		return nil, nil, err
	}
	asked, blobs := map[int64]bool{}, map[model.Path]string{}
	for _, row := range rows {
		if !row.Path.Within(h.path) {
			continue
		}
		if blobs[row.Path] == "" {
			node, err := h.reader.Lookup(commit.Tree, row.Path)
			if err != nil {
				return nil, nil, err
			}
			blobs[row.Path] = node.ID.String()
		}
		if blobs[row.Path] == row.BlobID {
			asked[row.ID] = true
		} else {
			others = append(others, version{row.Path, row.BlobID})
		}
	}
	return asked, others, nil
}

func countUnknown(reader *gitstore.Reader, holdings []countedHolding, tree object.ID, at model.Path) (unknown int, _ error) {
	for _, h := range holdings {
		if h.given <= h.observed {
			continue
		}
		if had, err := h.hasFileOf(reader, tree, at); err != nil {
			return 0, err
		} else if had {
			unknown += int(h.given - h.observed)
		}
	}
	return unknown, nil
}

// A mark is a launch's place among the readers of a version.
type mark db.ReadersOfVersionRow

func (m mark) String() string { return fmt.Sprintf("%d-%d", m.LaunchedAt, m.Seq) }

// parseMark takes the empty text for the place before the newest launch.
func parseMark(text string) (m mark, _ error) {
	if text == "" {
		return mark{LaunchedAt: math.MaxInt64}, nil
	}
	if _, err := fmt.Sscanf(text, "%d-%d", &m.LaunchedAt, &m.Seq); err != nil || m.String() != text {
		return m, model.Invalid.Errorf("%q is not where a page of sessions ended", model.Shorten(text, model.MaxNameLength))
	}
	return m, nil
}

// newestReaders returns the first n launches after a mark that read any of the versions.
func (s *Reports) newestReaders(ctx context.Context, versions map[int64]bool, after mark, n int) (marks []mark, _ error) {
	query := db.ReadersOfVersionParams{BeforeAt: after.LaunchedAt, BeforeSeq: after.Seq, MaxRows: int64(n)}
	for query.VersionID = range versions {
		rows, err := s.DB.ReadersOfVersion(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			marks = append(marks, mark(row))
		}
		slices.SortFunc(marks, func(a, b mark) int { return cmp.Or(cmp.Compare(b.LaunchedAt, a.LaunchedAt), cmp.Compare(b.Seq, a.Seq)) })
		// Once the page is full, the other versions need no launch that is older than its last.
		if marks = slices.Compact(marks); len(marks) >= n {
			marks, query.Oldest = marks[:n], marks[n-1].LaunchedAt
		}
	}
	return marks, nil
}

func (s *Reports) describeReader(
	ctx context.Context, m mark, ref model.SourceRef, versions map[int64]bool, changed func(model.Path, object.ID) (bool, error),
) (out model.ImpactedSession, _ error) {
	launch, err := s.DB.ObservedLaunch(ctx, m.Seq)
	if err != nil {
		return out, err
	}
	out = model.ImpactedSession{
		Session: launch.Session.ID, Snapshot: launch.ID, Title: model.Line(launch.Session.Title),
		Project: launch.Project, Account: launch.Account, Program: launch.Program, StartedAt: launch.CreatedAt,
	}
	if command := launch.Session.Command.V; out.Program == "" && len(command) > 0 {
		out.Program = path.Base(command[0])
	}
	rows, err := s.DB.LaunchRows(ctx, launch.ID)
	if err != nil {
		return out, err
	}
	// For one file, the range leaves out all the launch's other reads.
	ids := slices.Collect(maps.Keys(versions))
	reads, err := s.DB.LaunchReadsInRange(ctx, m.Seq, slices.Min(ids), slices.Max(ids))
	if err != nil {
		return out, err
	}
	for _, r := range reads {
		i := slices.IndexFunc(rows, func(row db.LaunchSource) bool { return row.Position == r.FileRead.Position })
		if i < 0 || !versions[r.FileVersion.ID] {
			continue
		}
		read, err := describeRead(rows[i], r, ref)
		if err == nil {
			read.ChangedSince, err = changed(read.File, read.Blob)
		}
		if err != nil {
			return out, err
		}
		out.Reads = append(out.Reads, read)
	}
	out.Commits, err = s.commitsFrom(ctx, out.Session, launch.ID, versions)
	return out, err
}

// commitsFrom returns the commits of a launch and of the resumes after it, whose agent may remember what it read. It stops at a
// resume that read one of the versions itself, because that is listed with its own commits.
func (s *Reports) commitsFrom(ctx context.Context, session model.SessionID, first model.SnapshotID, versions map[int64]bool) ([]model.CodeCommit, error) {
	launches, err := s.DB.SessionLaunches(ctx, session)
	if err != nil {
		return nil, err
	}
	commits := []model.CodeCommit{}
	for _, launch := range launches[slices.IndexFunc(launches, func(l db.Launch) bool { return l.ID == first }):] {
		if launch.ID != first {
			read, err := s.DB.VersionsReadBy(ctx, launch.ID)
			if err != nil || slices.ContainsFunc(read, func(id int64) bool { return versions[id] }) {
				return commits, err
			}
		}
		rows, err := s.DB.LaunchCommits(ctx, launch.ID)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			commits = append(commits, row.Commit())
		}
	}
	return commits, nil
}

func describeRead(row db.LaunchSource, r db.LaunchReadsInRangeRow, ref model.SourceRef) (model.Read, error) {
	file := r.FileVersion.Path
	landed := path.Join(strings.TrimPrefix(row.Revision.V.Path, model.WorkspaceRoot+"/"), string(pieceOf(row).relative(file)))
	blob, err := object.ParseID(r.FileVersion.BlobID)
	return model.Read{
		Access: model.Access{Path: model.Path(landed), Via: r.FileRead.Via, Count: int(r.FileRead.Calls), At: time.UnixMilli(r.FileRead.FirstAt).UTC()},
		Blob:   blob, Key: cmp.Or(row.PartOf, row.ArchiveKey), Source: ref, File: file, Commit: row.Revision.V.Commit,
	}, err
}
