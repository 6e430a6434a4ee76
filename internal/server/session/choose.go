package session

import (
	"cmp"
	"context"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/content/note"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/pack"
	"mend/internal/server/project"
	"mend/internal/server/source"
	"mend/internal/wire"
	"mend/plan"
)

// A selection is all that one launch is to get, frozen.
type selection struct {
	project db.Project
	choices []plan.Choice
	// pack is what the choice of kind pack, if there is one, is made of.
	pack pack.Bundle
	// directories are mounted from the server's disk, so the planner builds no archive for them.
	directories []model.Received
	repeats     *model.Repeat
	// work is where the code of the handoff is.
	work *model.Work
	// asTrees is set if the client fetches trees, so that the plan needs no archives.
	asTrees bool
}

// choose freezes the heads of a project's sources and its pack, or repeats a snapshot.
func (s *Launches) choose(ctx context.Context, who access.Actor, req wire.Launch) (sel selection, err error) {
	switch {
	case req.Snapshot != "" && (req.Pack != "" || req.NoPack || req.Handoff != ""):
		return sel, model.Invalid.Errorf("a snapshot is repeated as it was, without another pack or a handoff")
	case req.Pack != "" && req.NoPack:
		return sel, model.Invalid.Errorf("ask either for a pack or for none")
	case req.Snapshot != "":
		return s.repeat(ctx, who, req)
	}
	var handoff source.Source
	var itsProject model.Name
	if req.Handoff != "" {
		if handoff, itsProject, err = s.Handoffs.FindSaved(ctx, who, req.Handoff); err != nil {
			return sel, err
		}
	}
	p, err := access.FindProject(ctx, s.DB, who, cmp.Or(req.Project, itsProject))
	if err != nil {
		return sel, err
	}
	sel.project = p.Project
	if req.Handoff != "" {
		if sel.work, err = s.Handoffs.WorkIn(ctx, who, handoff.Name, p.Project.Name); err != nil {
			return sel, err
		}
	}
	runs := req.Command != nil
	mounts, err := s.DB.ProjectMounts(ctx, p.Project.ID)
	if err == nil {
		sel.choices, err = db.Convert(mounts, func(row db.ProjectMountsRow) (plan.Choice, error) {
			m, src := project.MountOf(row), s.Sources.Of(who.Org, row.Source)
			return s.ChooseCurrent(ctx, src, model.Revision{
				Name: m.Name, Kind: m.Kind, Source: m.Source, Part: m.Part, Description: src.Description, Path: m.Path, ReadOnly: m.ReadOnly,
			}, runs)
		})
	}
	if err == nil {
		sel.directories, err = s.Mounter.Directories(ctx, p.Project, runs)
	}
	if err == nil {
		err = s.addScopedSources(ctx, who, req, &sel, func(model.Scope) bool { return true })
	}
	if err == nil && req.Pack == "" && !req.NoPack {
		req.Pack, err = pack.DefaultPack(ctx, s.DB, p.Project.ID)
	}
	if err != nil || req.Pack == "" && req.Handoff == "" {
		return sel, err
	}
	sel.pack, err = s.choosePack(ctx, who, req, handoff)
	err = sel.addPack(ctx, model.NewID[model.ArchiveKey](), err)
	return sel, err
}

// ChooseCurrent returns a selected source as a launch is to get it now.
func (s *Launches) ChooseCurrent(ctx context.Context, src source.Source, revision model.Revision, runs bool) (plan.Choice, error) {
	// A part is always a copy: in a shared checkout, another session could put a link in the place of its directory.
	revision, leftOut, err := s.Mounter.Offer(ctx, src, revision, runs && revision.Part == "")
	if err != nil {
		return plan.Choice{}, err
	}
	choice, err := s.chooseHead(ctx, src, revision)
	choice.LeftOut = cmp.Or(leftOut, choice.LeftOut)
	return choice, err
}

// chooseHead completes a revision with the source's head. A damaged source is left out.
func (s *Launches) chooseHead(ctx context.Context, src source.Source, revision model.Revision) (plan.Choice, error) {
	choice := plan.Choice{Key: model.NewID[model.ArchiveKey](), Revision: revision}
	head, err := src.Head()
	if model.KindOf(err) == model.Damaged {
		choice.LeftOut, err = err.Error(), nil
	}
	choice.Content, choice.Revision.Commit, choice.Revision.Tree = src.Content(head.Tree), head.ID, head.Tree
	if err == nil {
		choice.Revision.Upstream, err = s.Sources.UpstreamOf(ctx, src, head)
	}
	if err == nil {
		err = s.addUnstored(ctx, src, &choice)
	}
	if err == nil && choice.LeftOut == "" {
		err = narrowToPart(src, &choice)
	}
	return choice, err
}

// narrowToPart makes a choice hold only the selected directory of its source. It is left out if that directory is gone.
func narrowToPart(src source.Source, choice *plan.Choice) error {
	tree, err := src.PartOf(choice.Revision.Tree, choice.Revision.Part)
	if kind := model.KindOf(err); kind == model.NotFound || kind == model.Damaged {
		choice.LeftOut, err = err.Error(), nil
	}
	choice.Content, choice.Revision.Tree = src.Content(tree), tree
	return err
}

// choosePack freezes the pack and the handoff that a request names, of which there is at least one.
func (s *Launches) choosePack(ctx context.Context, who access.Actor, req wire.Launch, handoff source.Source) (b pack.Bundle, err error) {
	if req.Pack == "" {
		var head gitstore.Step
		head, err = handoff.Head()
		b = pack.NewBundle(handoff, head)
	} else if b.Holder, err = s.Sources.Find(ctx, s.DB, who, pack.Ref(req.Pack)); err == nil {
		b, err = s.Packs.Resolve(ctx, who, b.Holder)
	}
	if err != nil {
		return b, err
	}
	for i, p := range b.Parts {
		if p.Awaited {
			b.Parts[i] = p.Without("only mend session run reads files of the project's repository")
			b.Parts[i].Awaited = req.Command != nil
		}
	}
	if req.Handoff != "" {
		first, err := pack.Part{Holder: handoff, PackedItem: model.PackedItem{
			Name: handoff.Name, Title: cmp.Or(handoff.Description, "Handoff"), Origin: model.ItemOrigin{Type: model.ItemHandoff, Source: handoff.Name},
		}}.WithContent(ctx, object.ID{}, object.Node{})
		if first.Path = model.PackHandoff; err != nil {
			return b, err
		}
		b.Parts = append([]pack.Part{first}, b.Parts...)
	}
	b.Index = note.Index(b.Revision, b.Items())
	return b, nil
}

// addPack adds sel.pack to the choices. It is left out if it is damaged, or if failure says that it was when it was read.
func (sel *selection) addPack(ctx context.Context, key model.ArchiveKey, failure error) error {
	choice := plan.Choice{Key: key, Revision: sel.pack.Revision, Items: sel.pack.Items()}
	if failure == nil {
		choice.Content, failure = sel.pack.Content(ctx)
	}
	if model.KindOf(failure) == model.Damaged {
		choice.LeftOut, failure = failure.Error(), nil
	}
	choice.Source, choice.Revision.Tree = sel.pack.Holder.ID, choice.Tree
	sel.choices = append(sel.choices, choice)
	return failure
}

const reasonPurged = "it cannot be repeated, because its content was purged"

// repeat chooses what a launch received, under new keys. What it cannot have again is left out, with the reason.
func (s *Launches) repeat(ctx context.Context, who access.Actor, req wire.Launch) (sel selection, err error) {
	launch, err := s.Snapshots.FindLaunchOrLatest(ctx, who, req.Snapshot)
	if err != nil {
		return sel, err
	}
	if launch.Launch.SealedAt == nil {
		return sel, model.Conflict.Errorf("the command of snapshot %s has not started, so there is nothing to repeat", launch.Launch.ID)
	}
	p, err := access.FindProject(ctx, s.DB, who, cmp.Or(req.Project, launch.Project))
	if err != nil {
		return sel, err
	}
	sel.project, sel.repeats = p.Project, &model.Repeat{Snapshot: launch.Launch.ID}
	sel.directories = notRepeatedHostPaths(launch.Launch)
	if workspace := launch.Launch.Workspace.V; workspace != nil {
		sel.repeats.Worktree = &workspace.Worktree
	}
	rows, err := s.DB.LaunchSources(ctx, launch.Launch.ID)
	if err != nil {
		return sel, err
	}
	// A personal source is repeated only for its owner, and one that also belongs to a project only in that project.
	renewed := func(scope model.Scope) bool {
		return scope.Personal() && (launch.Session.AccountID != who.ID || scope.PerProject() && launch.Session.ProjectID != p.Project.ID)
	}
	for _, row := range rows {
		f, err := s.Snapshots.loadReceived(ctx, who, row)
		switch {
		case err != nil || !launchReceives(req, f.Kind):
		case f.Private && f.Delivered():
			sel.choices = append(sel.choices, notRepeated(f))
		case !f.Private && !renewed(f.Kind.Policy().Scope):
			err = sel.repeatSource(ctx, f)
		}
		if err != nil {
			return sel, err
		}
	}
	err = s.addScopedSources(ctx, who, req, &sel, renewed)
	return sel, err
}

func (sel *selection) repeatSource(ctx context.Context, f received) error {
	choice := plan.Choice{Key: model.NewID[model.ArchiveKey](), Revision: f.Revision, Content: f.src.Content(f.Tree)}
	// A checkout has changed since, so a live mount is repeated as a copy.
	choice.Revision.Live, choice.Revision.Dir = false, ""
	switch {
	case f.Delivery == model.DeliveryLeftOut || f.Delivery == model.DeliveryFailed:
		choice.LeftOut = "the repeated launch did not receive it: " + f.Reason
	case f.Purged:
		choice.LeftOut = reasonPurged
	case f.Kind.Policy().Assembled:
		sel.pack = f.pack
		for i, p := range sel.pack.Parts {
			if sel.pack.Parts[i].Awaited = false; p.Purged {
				sel.pack.Parts[i] = p.Without(reasonPurged)
			}
		}
		return sel.addPack(ctx, choice.Key, nil)
	}
	sel.choices = append(sel.choices, choice)
	return nil
}

// addUnstored puts a source's unstored files in a launch's choice of it. Damage is left to the planner, which
// leaves the source out.
func (s *Launches) addUnstored(ctx context.Context, src source.Source, choice *plan.Choice) error {
	if choice.LeftOut != "" {
		return nil
	}
	files, err := s.Sources.UnstoredAt(ctx, src, choice.Revision.Tree)
	if choice.Revision.Unstored = model.SampleUnstored(model.UnstoredInPart(files, choice.Revision.Part)); model.KindOf(err) == model.Damaged {
		return nil
	}
	return err
}
