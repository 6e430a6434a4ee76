package webui

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"mend/gitstore/object"
	"mend/internal/content/clash"
	"mend/internal/model"
	"mend/internal/wire"
	"mend/webui/internal/upload"
)

// An uploadReport puts the result of an upload into words, with the warnings that a push gives.
type uploadReport struct {
	source  model.SourceRef
	files   *upload.Upload
	changes []model.Change
	// proposed is set if the changes went into a proposal. outcome is then zero.
	proposed bool
	outcome  model.Outcome
}

// send ends the upload at the page next. A script that sends several in a row names the result of the one before, which is added.
func (r uploadReport) send(v *visit, next string) error {
	n := r.notice(v)
	if earlier := v.findResult(v.query("earlier")).notice; earlier != nil {
		n.Parts = slices.Concat(earlier.Parts, []noticePart{{Text: "Then, with what you chose next: " + n.Text}}, n.Parts)
		if n.Text = earlier.Text; n.Tone == toneSuccess {
			n.Tone = earlier.Tone
		}
	}
	if v.r.Header.Get("Accept") == "application/json" {
		sendJSON(v, http.StatusOK, map[string]string{"location": v.noticeURL(next, n)})
		return nil
	}
	return v.report(next, n)
}

func (r uploadReport) notice(v *visit) notice {
	n := notice{Tone: toneSuccess, Text: "Nothing changed."}
	if r.proposed {
		n.Text = proposedText
	} else if r.outcome.Committed {
		n.Text = fmt.Sprintf("Uploaded: %s.", r.outcome.Summary())
	}
	n.Parts = slices.Concat(r.secrets(), r.tooLarge(), r.removals(), r.clashes(v), r.skillWarnings(v), skippedParts(r.files))
	if len(n.Parts) > 0 {
		n.Tone = toneWarning
	}
	return n
}

// pathsPart returns no part if there are no paths.
func pathsPart[T ~string](paths []T, format string, args ...any) []noticePart {
	if len(paths) == 0 {
		return nil
	}
	part := noticePart{Text: fmt.Sprintf(format, args...)}
	for _, path := range paths {
		part.Paths = append(part.Paths, string(path))
	}
	return []noticePart{part}
}

func (r uploadReport) paths(keep func(model.Change) bool) (paths []model.Path) {
	for _, change := range r.changes {
		if keep(change) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

func (r uploadReport) secrets() []noticePart {
	paths := r.paths(func(c model.Change) bool { return c.Status != model.Removed && r.files.LooksSecret(c.Path) })
	readers, undo := r.source.Kind.Readers(), "delete it, and then purge the history in the folder's Details"
	if r.proposed {
		readers, undo = "owners, and every member once it is accepted,", "withdraw the proposal"
	} else if r.source.Kind != model.Folder {
		undo = "remove its skill, and then run " + r.source.Hint("purge")
	}
	return pathsPart(paths, "%s may hold secrets, for %s to read. To take one back, %s:", model.Count(len(paths), "file"), readers, undo)
}

func (r uploadReport) tooLarge() []noticePart {
	if !r.outcome.TooLarge {
		return nil
	}
	return []noticePart{{Text: fmt.Sprintf("This is now too large to deliver: its %s, so sessions start without it.", model.ReasonTooLarge())}}
}

func (r uploadReport) removals() []noticePart {
	paths := r.paths(func(c model.Change) bool { return c.Status == model.Removed })
	why := "where a file met a directory of its name"
	if r.files.Policy.HoldsSkills {
		why = "because a skill is replaced whole"
	}
	return pathsPart(paths, "Removed %s, %s. The history still has what was removed:", model.Count(len(paths), "file"), why)
}

func (r uploadReport) clashes(v *visit) []noticePart {
	added := r.paths(func(c model.Change) bool { return c.Status == model.Added })
	if len(added) == 0 {
		return nil
	}
	content, err := v.door.service.OpenContent(v.ctx(), v.who, wire.ContentRef{SourceRef: r.source})
	if v.explain(err) != nil {
		return nil // the upload stands without the warning
	}
	defer content.Close()
	files, old := map[model.Path]bool{}, map[model.Path]bool{}
	for _, path := range added {
		files[path] = true
	}
	err = content.Reader.Walk(content.Tree, "", func(path model.Path, node object.Node) error {
		if !node.IsDir() && !files[path] {
			for files[path] = true; path != "" && !old[path]; path = path.Dir() {
				old[path] = true
			}
		}
		return nil
	})
	if v.explain(err) != nil {
		return nil
	}
	var lines []string
	for _, names := range clash.New(slices.Values(slices.Sorted(maps.Keys(files))), func(path model.Path) bool { return old[path] }) {
		lines = append(lines, names.Describe())
	}
	return pathsPart(lines, "%s:", sentence(clash.Warning))
}

func (r uploadReport) skillWarnings(v *visit) (parts []noticePart) {
	if !r.files.Policy.HoldsSkills {
		return nil
	}
	skills, _ := call(v, wire.ListSkills, wire.ContentRef{SourceRef: r.source}) // the list on the page reports a failure
	for _, skill := range skills {
		if slices.ContainsFunc(r.changes, func(c model.Change) bool { return c.Path.Within(skill.Name) }) {
			for _, warning := range skill.Warnings {
				parts = append(parts, noticePart{Text: fmt.Sprintf("Skill %s: %s.", skill.Name, warning)})
			}
		}
	}
	return parts
}

// skippedParts lists every skipped path, under its reason.
func skippedParts(files *upload.Upload) (parts []noticePart) {
	byReason := map[model.SkipReason][]string{}
	var older []model.Path
	for _, file := range files.Skipped() {
		line := model.Escape(string(file.Path))
		if file.Older {
			older = append(older, file.Path)
		}
		if file.Reason == model.SkipTooLarge {
			line += " (" + file.Size.String() + ")"
		}
		byReason[file.Reason] = append(byReason[file.Reason], line)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		parts = append(parts, pathsPart(byReason[reason], "Skipped %s:", reason.Describe(files.Policy, len(byReason[reason])))...)
	}
	if files.Policy.Kind != model.Folder {
		return parts
	}
	parts = append(parts, pathsPart(older, "The folder still holds an older version of %s, which sessions go on getting:", model.Count(len(older), "skipped file"))...)
	if model.CanRaiseLimit(files.Skipped()) {
		parts = append(parts, noticePart{Text: "To take larger files, an owner can raise the file limit in the folder's Details."})
	}
	return parts
}

// errNothingToPropose names all that was skipped, because no result follows.
func errNothingToPropose(files *upload.Upload) error {
	var why string
	for _, part := range skippedParts(files) {
		why += " " + part.Text
		if len(part.Paths) > 0 {
			why += " " + model.And(part.Paths) + "."
		}
	}
	return model.Invalid.Errorf("there is no file to propose.%s", cmp.Or(why, " Choose some first."))
}
