package webui

import (
	"fmt"
	"slices"

	"mend/internal/model"
	"mend/internal/wire"
)

const (
	erasePath      = "/erase"
	eraseCheckPath = erasePath + "/check"
)

func eraseRoutes() []route {
	return []route{
		{"GET " + erasePath, signedIn, showErasing, 0},
		{"POST " + eraseCheckPath, signedIn, submit(checkForSecret, showErasing), 0},
		{"GET " + erasePath + "/{kind}/{name}", signedIn, showChosenErasure, 0},
	}
}

// erasurePath returns the page that says what a purge of a source would erase, and asks.
func erasurePath(ref model.SourceRef) string {
	return fmt.Sprintf("%s/%s/%s", erasePath, ref.Kind, ref.Name)
}

// purgeForm returns the handler of the form on the page at erasurePath.
func purgeForm(kind model.Kind) handler { return submit(at(kind, eraseSource), at(kind, showErasure)) }

func showChosenErasure(v *visit) error {
	kind := model.Kind(v.r.PathValue("kind"))
	if !slices.Contains([]model.Kind{model.Folder, model.Reference, model.Pack, model.Item, model.Handoff}, kind) {
		return notFound(v)
	}
	return at(kind, showErasure)(v)
}

func showErasure(v *visit, p place) error {
	plan, err := call(v, wire.PlanErasure, p.SourceRef)
	if err != nil {
		return err
	}
	return v.render(erasurePage(v, p, plan))
}

func eraseSource(v *visit, p place) error {
	// Someone who may not purge it is told that, and not to confirm.
	if _, err := call(v, wire.PlanErasure, p.SourceRef); model.KindOf(err) == model.Forbidden {
		return err
	}
	if v.form("confirm") != string(p.Name) {
		return v.blame("confirm", model.Invalid.Errorf("nothing was purged").WithHint("type %s to confirm", p.Name))
	}
	op := wire.Purge
	if v.form("remove") != "" {
		op = wire.Erase
	}
	purged, err := call(v, op, p.SourceRef)
	if err != nil {
		return err
	}
	// These messages leave out an item's former name, which may be the secret.
	switch {
	case purged.Commit.IsZero():
		return v.done(erasePath, "Erased the %s. Now rotate the secret, and check below where else it is.", p.Kind)
	case purged.NewName != "":
		return v.done(erasePath, "Purged the history of the note, which is now named %s. Now rotate the secret, and check below where else it is.", purged.NewName)
	}
	return v.done(erasePath, "Purged the history of %s. Now rotate the secret, and check below where else it is.", p.Name)
}

// A secretCheck is where a text was found.
type secretCheck struct {
	files  model.Found
	traces []wire.Trace
}

func showErasing(v *visit) error { return renderErasing(v, nil) }

func renderErasing(v *visit, check *secretCheck) error {
	removed, err := call(v, wire.ListRemoved, wire.None{})
	if err != nil {
		return err
	}
	return v.render(erasingPage(v, removed, check))
}

// checkForSecret is a POST, so that the secret is in no address and in no browser's history.
func checkForSecret(v *visit) (err error) {
	var check secretCheck
	text := model.SearchText(v.form("secret"))
	if check.traces, err = call(v, wire.FindTraces, wire.TraceRequest{Text: text}); err == nil {
		check.files, err = call(v, wire.Search, wire.SearchRequest{Text: text})
	}
	if err != nil {
		return v.blame("secret", err)
	}
	return renderErasing(v, &check)
}
