package colocated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/colocated/hostpath"
	"mend/internal/server/db"
	"mend/internal/server/project"
	"mend/internal/server/session"
	"mend/internal/wire"
)

// These reasons for leaving out a host path are safe to show to any member. Other reasons can name a directory of the server.
const (
	reasonCaptureMode = "host paths are mounted only in colocated mode"
	reasonNotRun      = "only mend session run mounts host paths"
	reasonRemoved     = "the project no longer has that directory"
)

// changeHostPaths runs change in a transaction, with the project's host paths.
func (s *Checkouts) changeHostPaths(ctx context.Context, who access.Actor, name model.Name, change func(*db.Queries, db.Project, []db.HostPath) error) error {
	return s.Gate.Write(ctx, who, func(q *db.Queries) error {
		p, err := access.FindProject(ctx, q, who, name)
		if err != nil {
			return err
		}
		rows, err := q.HostPaths(ctx, p.Project.ID)
		if err != nil {
			return err
		}
		return change(q, p.Project, rows)
	})
}

// resolveHostPath resolves dir, and refuses it if it overlaps Mend's own files. Each part of the data directory is listed
// separately, because an operator may have replaced it with a link to another place.
func (s *Checkouts) resolveHostPath(dir string) (string, error) {
	data := s.Data
	if data.IsCache() {
		return "", model.Invalid.Errorf("this server is a cluster of several machines, so it has no host paths").WithHint("share the files in a folder instead")
	}
	var guarded []hostpath.Guarded
	for _, path := range []string{string(data), data.Database(), data.Keys(), data.Store(), data.Archives(), data.CheckoutRecords()} {
		guarded = append(guarded, hostpath.Guarded{Path: path, Noun: "Mend's data directory"})
	}
	if s.checkouts.Dir != "" {
		guarded = append(guarded, hostpath.Guarded{Path: s.checkouts.Dir, Noun: "the checkouts of every folder"})
	}
	return hostpath.Resolve(dir, guarded)
}

func hostMount(row db.HostPath) model.Mount {
	return model.Mount{
		Name: row.Name, Kind: model.HostPath, Source: row.Name, Path: model.HostPath.Policy().MountPath(row.Name), ReadOnly: row.ReadOnly, Dir: row.Dir,
	}
}

// describeHostPath returns a host path's mount, with the reason, if any, for which a launch would leave it out.
func (s *Checkouts) describeHostPath(row db.HostPath) model.Mount {
	out := hostMount(row)
	if !s.colocated() {
		out.LeftOut = reasonCaptureMode
	} else if _, err := s.resolveHostPath(row.Dir); err != nil {
		out.LeftOut = err.Error()
	}
	return out
}

// AddHostPath gives a directory of the server's machine to a project's later launches.
func (s *Checkouts) AddHostPath(ctx context.Context, who access.Actor, req wire.HostPath) (model.Mount, error) {
	row := db.HostPath{Dir: req.Path, ReadOnly: !req.Write}
	if filepath.IsAbs(row.Dir) {
		row.Dir = filepath.Clean(row.Dir)
	}
	row.Name = cmp.Or(req.As, model.NameFrom(filepath.Base(row.Dir)))
	err := s.changeHostPaths(ctx, who, req.Project, func(q *db.Queries, p db.Project, others []db.HostPath) error {
		if _, err := s.resolveHostPath(row.Dir); err != nil {
			return err
		}
		if row.ProjectID = p.ID; row.Name == "" {
			return model.Invalid.Errorf("no mount name can be made from %s", row.Dir).WithCode(model.CodeHostPathUnnamed)
		}
		for _, other := range others {
			if other.Dir == row.Dir {
				if err := q.DeleteHostPath(ctx, p.ID, other.Name); err != nil {
					return err
				}
			}
		}
		if err := project.RequireFreeMountName(ctx, q, p, row.Name); model.KindOf(err) == model.Conflict {
			return model.AsError(err).WithCode(model.CodeHostPathNameTaken)
		} else if err != nil {
			return err
		}
		return errors.Join(q.InsertHostPath(ctx, db.InsertHostPathParams(row)),
			s.Gate.Audit(ctx, q, who, "host-path.add", p.Name, fmt.Sprintf("%s at %s, %s", row.Dir, hostMount(row).Path, project.AccessWord(row.ReadOnly))))
	})
	if err != nil {
		return model.Mount{}, err
	}
	return s.describeHostPath(row), nil
}

// RemoveHostPath takes a host path from a project's later launches.
func (s *Checkouts) RemoveHostPath(ctx context.Context, who access.Actor, req wire.HostPath) (taken model.Mount, err error) {
	err = s.changeHostPaths(ctx, who, req.Project, func(q *db.Queries, p db.Project, rows []db.HostPath) error {
		i := slices.IndexFunc(rows, func(row db.HostPath) bool { return string(row.Name) == req.Path || row.Dir == filepath.Clean(req.Path) })
		if i < 0 {
			return model.NotFound.Errorf("project %q has no host path %q", p.Name, model.Shorten(req.Path, model.MaxLineLength)).
				WithFields(model.CodeNotSelected, model.ErrorFields{Project: p.Name})
		}
		taken = hostMount(rows[i])
		return errors.Join(q.DeleteHostPath(ctx, p.ID, taken.Name), s.Gate.Audit(ctx, q, who, "host-path.remove", p.Name, taken.Dir+" at "+taken.Path))
	})
	return taken, err
}

// ProjectMounts returns a project's host paths. Every member sees their names, but only the operator sees their directories.
func (s *Checkouts) ProjectMounts(ctx context.Context, who access.Actor, project model.ProjectID) ([]model.Mount, error) {
	rows, err := s.DB.HostPaths(ctx, project)
	if err != nil || s.Site.Tenancy != model.SingleTenant {
		return nil, err
	}
	return db.Convert(rows, func(row db.HostPath) (model.Mount, error) {
		out := s.describeHostPath(row)
		if !who.IsSoleOperator(s.Site) {
			out.Dir, out.LeftOut = "", publicReason(out.LeftOut)
		}
		return out, nil
	})
}

// Shown implements session.Mounter: only the operator sees where a host path is.
func (s *Checkouts) Shown(who access.Actor, directories []model.Received) []model.Received {
	mounts := slices.Clone(directories)
	if !who.IsSoleOperator(s.Site) {
		for i := range mounts {
			mounts[i].Dir, mounts[i].Reason = "", publicReason(mounts[i].Reason)
		}
	}
	return mounts
}

// publicReason returns the reason for a missing host path in a form that is safe to show to any member.
func publicReason(reason string) string {
	switch reason {
	case "", reasonCaptureMode, reasonNotRun, reasonRemoved, session.ReasonNoHistory:
		return reason
	default:
		return "its directory cannot be mounted, and the operator can see why"
	}
}

// Directories implements session.Mounter. It resolves each host path again, because its symbolic links may have changed.
func (s *Checkouts) Directories(ctx context.Context, p db.Project, runs bool) ([]model.Received, error) {
	rows, err := s.DB.HostPaths(ctx, p.ID)
	if len(rows) > 0 && !s.colocated() {
		s.Log.WarnContext(ctx, "capture mode · host mounts not applied", "project", p.Name, "count", len(rows))
	}
	var chosen []model.Received
	for _, row := range rows {
		m := hostMount(row)
		out := model.Received{
			Revision: model.Revision{Name: m.Name, Kind: m.Kind, Source: m.Source, Path: m.Path, ReadOnly: m.ReadOnly},
			Key:      model.NewID[model.ArchiveKey](), Delivery: model.DeliveryLeftOut,
		}
		if !s.colocated() {
			out.Reason = reasonCaptureMode
		} else if !runs {
			out.Reason = reasonNotRun
		} else if dir, err := s.resolveHostPath(row.Dir); err != nil {
			out.Reason = err.Error()
		} else {
			out.Live, out.Dir, out.Delivery = true, dir, model.DeliveryPlanned
		}
		chosen = append(chosen, out)
	}
	return chosen, err
}

// remountHostPath checks a host path again for a resumed workspace. The path is left out if the project no longer has it, and
// becomes read-only if the project has made it so.
func (s *Checkouts) remountHostPath(ctx context.Context, launch db.FindLaunchesRow, earlier model.Received) (model.Received, error) {
	current, err := s.Directories(ctx, db.Project{ID: launch.Session.ProjectID, Name: launch.Project}, true)
	i := slices.IndexFunc(current, func(now model.Received) bool { return now.Name == earlier.Name })
	switch {
	case i >= 0 && !current[i].Delivered():
		earlier.Delivery, earlier.Reason = model.DeliveryLeftOut, current[i].Reason
	case i < 0 || current[i].Dir != earlier.Dir:
		earlier.Delivery, earlier.Reason = model.DeliveryLeftOut, reasonRemoved
	default:
		earlier.ReadOnly = earlier.ReadOnly || current[i].ReadOnly
	}
	return earlier, err
}
