package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mend/internal/agent/launch"
	"mend/internal/cli/ui"
	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

type referenceSetCmd struct {
	referenceArg
	Ref     *model.RefName  `placeholder:"REF" help:"A branch, a tag or a full commit id. HEAD is the default branch."`
	Path    *model.Path     `placeholder:"SUBDIR" help:"Take only this directory. A dot is the whole tree."`
	URL     *model.RepoURL  `placeholder:"URL" help:"Fetch from this repository."`
	Every   *model.Interval `placeholder:"TIME" help:"Refresh it this often, such as 6h or 1d, with your stored Git access; or never."`
	Package model.Package   `placeholder:"PACKAGE" help:"Move it to npm:NAME[@VERSION] or go:MODULE[@VERSION], by default at the version in this checkout's lockfile."`
}

func (c referenceSetCmd) Validate() error {
	if c.Ref == nil && c.Path == nil && c.URL == nil && c.Every == nil && c.Package.IsZero() {
		return errors.New("give --ref, --path, --url, --package or --every")
	}
	return nil
}

func (c referenceSetCmd) Run(ctx context.Context, a *App) error {
	before, err := client.Call(ctx, a.client(), wire.ShowSource, c.ref())
	if err != nil {
		return err
	}
	was := before.Upstream
	fetched, err := c.set(ctx, a, was)
	if err != nil {
		return err
	}
	return reportFetch(a, fetched, func() {
		now := fetched.Source.Upstream
		a.Printf("The %s follows %s.", before.Ref(), now.Summary())
		switch {
		case fetched.Committed && was.Version() == now.Version():
			a.Printf("It is still at %s: %s.", now.Version(), fetched.Summary())
		case fetched.Committed:
			a.Printf("It went from %s to %s: %s.", was.Version(), now.Version(), fetched.Summary())
		}
		if c.Every != nil || now.Schedule != nil {
			printSchedule(a, now.Schedule)
		}
	})
}

func (c referenceSetCmd) set(ctx context.Context, a *App, was *model.Upstream) (model.Fetch, error) {
	given := wire.ReferenceChange{Name: c.Name, URL: c.URL, Ref: c.Ref, Path: c.Path, Every: c.Every}
	if c.Package.IsZero() {
		return callUpstream(ctx, a, given.Apply(was.Origin).URL, wire.SetReference, given)
	}
	set := func(origin model.Origin, p model.Package, _ model.Name) (model.Fetch, error) {
		req := wire.ReferenceChange{Name: c.Name, URL: &origin.URL, Ref: &origin.Ref, Path: &origin.Path, Every: c.Every, Package: p}
		return callUpstream(ctx, a, origin.URL, wire.SetReference, req)
	}
	return packageFetch{wanted: c.Package, given: given, current: was, fetch: set}.run(ctx, a)
}

type referenceShowCmd struct{ referenceArg }

func (c referenceShowCmd) Run(ctx context.Context, a *App) error {
	return report(ctx, a, wire.ShowSource, c.ref(), func(r model.Source) {
		a.Table(nil, [][]string{
			{"Reference", string(r.Name)}, {"Description", cmp.Or(string(r.Description), blankCell)},
			{"From", r.Upstream.Summary()}, {"Commit", r.Upstream.Version()},
			{"Size", fmt.Sprintf("%s in %s", r.Bytes, model.Count(r.Files, "file"))}, {"Selected by", nameCell(r.SelectedBy)},
			{"Fetched", ui.Ago(r.Upstream.FetchedAt)}, scheduleRow(r.Upstream.Schedule),
		})
		warnOfReference(a, r)
	})
}

func warnOfReference(a *App, r model.Source) {
	if r.Problem != "" {
		a.Warnf("%s cannot be read: %s", r.Ref(), r.Problem)
	}
	for _, warning := range launch.UpstreamWarnings(r.Name, r.Upstream) {
		a.Warn(warning)
	}
}
