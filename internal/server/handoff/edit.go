package handoff

import (
	"cmp"
	"context"

	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/crypt"
	"mend/internal/server/db"
	"mend/internal/server/source"
	"mend/internal/wire"
)

// DraftRow names the row for which a draft's title or text is encrypted. A draft is kept in the database and not in Git, so
// that what its author cuts from it is in no history. Nothing about it is audited, because owners read the log.
func DraftRow(launch model.SnapshotID, column string) crypt.Row {
	return crypt.Row{"handoffs", string(launch), column}
}

func (s *Handoffs) encryptDraft(launch model.SnapshotID, session model.SessionID, text model.Markdown) (title, body []byte) {
	return s.Cipher.Encrypt(DraftRow(launch, "title"), []byte(handoffTitle(session, text))), s.Cipher.Encrypt(DraftRow(launch, "text"), []byte(text))
}

func handoffTitle(session model.SessionID, text model.Markdown) model.Line {
	title, _ := text.Cut()
	return cmp.Or(title, model.Line("Handoff from session "+session))
}

func errHandoffChanged(h visibleHandoff) *model.Error {
	return model.Conflict.Errorf("%s was changed in the meantime, so your text was not stored", h.ref()).WithFields(model.CodeHandoffChanged, model.ErrorFields{ID: string(h.LaunchID)})
}

func (s *Handoffs) draftText(ctx context.Context, h visibleHandoff) (model.Markdown, error) {
	sealed, err := s.DB.DraftText(ctx, h.LaunchID, h.Edits)
	if err != nil {
		return "", db.OrElse(err, model.Conflict.Errorf("%s was changed just now", h.ref()).WithHint("try again"))
	}
	text, err := s.Cipher.Decrypt(DraftRow(h.LaunchID, "text"), sealed)
	return model.Markdown(text), err
}

// replaceDraft stores a draft's encrypted title and text, or erases the draft if both are nil.
// It refuses a draft that has changed since h was read.
func (s *Handoffs) replaceDraft(ctx context.Context, q *db.Queries, h visibleHandoff, title, text []byte) error {
	n, err := q.UpdateDraft(ctx, db.UpdateDraftParams{LaunchID: h.LaunchID, Edits: h.Edits, SealedTitle: title, SealedText: text, UpdatedAt: s.Now()})
	if err == nil && n == 0 {
		return errHandoffChanged(h)
	}
	return err
}

// DraftHandoff stores the draft handoff of one of the caller's launches. A second call for the same launch changes nothing.
func (s *Handoffs) DraftHandoff(ctx context.Context, who access.Actor, req wire.Draft) (wire.None, error) {
	row, err := access.FindOwnLaunch(ctx, s.DB, who, req.Snapshot)
	if err != nil {
		return wire.None{}, err
	}
	known, err := s.Settings.Known(ctx, s.DB, row.Session)
	if err != nil {
		return wire.None{}, err
	}
	return wire.None{}, s.Gate.WriteOwn(ctx, who, func(q *db.Queries) error {
		// The session may have been removed meanwhile.
		if _, err := access.FindOwnLaunch(ctx, q, who, req.Snapshot); err != nil {
			return err
		}
		text, err := model.ParseHandoffText(known.Redact(req.Text))
		if err != nil {
			return err
		}
		draft := db.InsertDraftParams{LaunchID: row.Launch.ID, UpdatedAt: s.Now()}
		if draft.Work, err = workColumn(req.Work); err != nil {
			return err
		}
		draft.SealedTitle, draft.SealedText = s.encryptDraft(row.Launch.ID, row.Session.ID, text)
		return q.InsertDraft(ctx, draft)
	})
}

// EditHandoff edits a draft, saves a draft as a source, or commits new text for a handoff that is already saved.
func (s *Handoffs) EditHandoff(ctx context.Context, who access.Actor, req wire.HandoffEdit) (model.HandoffRecord, error) {
	h, err := s.lookUpHandoff(ctx, who, req.ID)
	if err != nil {
		return model.HandoffRecord{}, err
	}
	if req.Work != nil {
		err = s.updateWork(ctx, who, h, req.Work)
	}
	switch onlyWork := req.Work != nil && req.Text == nil && !req.Save; {
	case err != nil, onlyWork:
	case h.isDraft():
		err = s.editDraft(ctx, who, h, req)
	default:
		err = s.editSaved(ctx, who, h, req)
	}
	if err != nil {
		return model.HandoffRecord{}, err
	}
	return s.ShowHandoff(ctx, who, wire.HandoffRef{ID: h.ref().Name})
}

func (s *Handoffs) editDraft(ctx context.Context, who access.Actor, h visibleHandoff, req wire.HandoffEdit) (err error) {
	if req.Base != "" && req.Base != h.draftVersion() {
		return errHandoffChanged(h)
	}
	var text model.Markdown
	if req.Text != nil {
		text, err = model.ParseHandoffText(*req.Text)
	} else {
		text, err = s.draftText(ctx, h)
	}
	if err != nil {
		return err
	}
	byPrompt, err := s.draftTitledByPrompt(ctx, h, text)
	if err != nil {
		return err
	}
	if !req.Save {
		title, body := s.encryptDraft(h.LaunchID, h.SessionID, text)
		return s.Gate.Write(ctx, who, func(q *db.Queries) error {
			return cmp.Or(s.replaceDraft(ctx, q, h, title, body), q.SetTitledByPrompt(ctx, byPrompt, h.LaunchID))
		})
	}
	src, err := s.Commits.CreatePending(ctx, who, wire.Description{SourceRef: h.ref(), Text: handoffTitle(h.SessionID, text)})
	if err != nil {
		return err
	}
	defer s.Commits.AbandonIfPending(ctx, src)
	_, err = s.Commits.ReplaceWithFile(ctx, who, src, model.HandoffFile, []byte(text), source.Change{
		Verb: "save", Summary: "Save the handoff of session " + string(h.SessionID),
		Also: func(q *db.Queries) error {
			ctx := context.WithoutCancel(ctx)
			if err := s.replaceDraft(ctx, q, h, nil, nil); err != nil || byPrompt {
				return err
			}
			return s.TitleSession(ctx, q, who.OrgID, src.Name, sessionTitle(h, text))
		},
	})
	return err
}

func (s *Handoffs) editSaved(ctx context.Context, who access.Actor, h visibleHandoff, req wire.HandoffEdit) error {
	src, err := s.Sources.FindWritable(ctx, who, h.ref(), "edit")
	if err != nil || req.Text == nil {
		return err
	}
	text, err := model.ParseHandoffText(*req.Text)
	if err != nil {
		return err
	}
	var base object.ID
	if req.Base != "" && base.UnmarshalText([]byte(req.Base)) != nil {
		return errHandoffChanged(h) // Base is a draft's version, so the draft was saved during this edit
	}
	_, err = s.Commits.ReplaceWithFile(ctx, who, src, model.HandoffFile, []byte(text), source.Change{
		Verb: "edit", Summary: "Edit the handoff", Base: base,
		Also: func(q *db.Queries) error {
			ctx, heading := context.WithoutCancel(ctx), handoffTitle(h.SessionID, text)
			if err := q.SetSourceDescription(ctx, heading, src.ID); err != nil || heading == src.Description {
				return err
			}
			return s.TitleSession(ctx, q, who.OrgID, src.Name, sessionTitle(h, text))
		},
	})
	return err
}

// DiscardHandoff erases a draft.
func (s *Handoffs) DiscardHandoff(ctx context.Context, who access.Actor, req wire.HandoffRef) (model.HandoffRecord, error) {
	h, err := s.lookUpHandoff(ctx, who, req.ID)
	if err != nil {
		return model.HandoffRecord{}, err
	}
	if !h.isDraft() {
		return model.HandoffRecord{}, model.Conflict.Errorf("%s is saved, and no longer a draft", h.ref()).WithFields(model.CodeHandoffSaved, model.ErrorFields{ID: string(h.LaunchID)})
	}
	out, err := s.describeHandoff(ctx, who, h)
	if err != nil {
		return out, err
	}
	return out, s.Gate.Write(ctx, who, func(q *db.Queries) error {
		return cmp.Or(s.replaceDraft(ctx, q, h, nil, nil), q.SetHandoffWork(ctx, db.Work{}, h.LaunchID))
	})
}
