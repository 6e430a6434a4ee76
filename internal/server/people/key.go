package people

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
	"mend/internal/wire/sshkey"
)

// AddKey registers an SSH key for the caller. An owner may confine it to pushing to one folder.
func (s *Members) AddKey(ctx context.Context, who access.Actor, req wire.NewKey) (added model.Key, err error) {
	if req.PushOnly != "" {
		return s.AddCIKey(ctx, who, wire.NewCIKey{Key: req.Key, PushTo: []model.Name{req.PushOnly}})
	}
	err = s.Gate.Write(ctx, who, func(q *db.Queries) (err error) {
		added, err = s.addKey(ctx, q, who, req.Key, nil)
		return err
	})
	return added, err
}

// AddCIKey registers an owner's key that can push to some folders and refresh some references, and do nothing else.
func (s *Members) AddCIKey(ctx context.Context, who access.Actor, req wire.NewCIKey) (added model.Key, err error) {
	if len(req.PushTo)+len(req.Refresh) == 0 {
		return added, model.Invalid.Errorf("a CI key needs a folder to push to, or a reference to refresh")
	}
	err = s.Gate.Write(ctx, who, func(q *db.Queries) error {
		folders, err := s.findAll(ctx, who, model.Folder, req.PushTo, "add keys that push to")
		if err != nil {
			return err
		}
		references, err := s.findAll(ctx, who, model.Reference, req.Refresh, "add keys that refresh")
		if err != nil {
			return err
		}
		added, err = s.addKey(ctx, q, who, req.Key, slices.Concat(folders, references))
		return err
	})
	return added, err
}

func (s *Members) findAll(ctx context.Context, who access.Actor, kind model.Kind, names []model.Name, to string) ([]db.Source, error) {
	return db.Convert(slices.Compact(slices.Sorted(slices.Values(names))), func(name model.Name) (db.Source, error) {
		src, err := s.Sources.FindWritable(ctx, who, model.SourceRef{Kind: kind, Name: name}, to)
		return src.Source, err
	})
}

// addKey gives who a key, and audits that.
func (s *Members) addKey(ctx context.Context, q *db.Queries, who access.Actor, text string, limit []db.Source) (model.Key, error) {
	added, err := s.insertKey(ctx, q, who.OrgID, who.ID, text, limit)
	if err != nil {
		return added, err
	}
	detail := added.Fingerprint
	if len(limit) > 0 {
		detail += ", only to " + added.Limits()
	}
	return added, s.Gate.Audit(ctx, q, who, "key.add", who.Name, detail)
}

// insertKey registers the key in the text of a .pub file. If limit lists any sources, the key is confined to them.
func (s *Members) insertKey(ctx context.Context, q *db.Queries, org model.OrgID, account model.AccountID, text string, limit []db.Source) (model.Key, error) {
	public, comment, err := sshkey.ParsePublic(text)
	if err != nil {
		return model.Key{}, err
	}
	row := db.SSHKey{
		ID: model.NewID[model.KeyID](), OrgID: org, AccountID: account, Fingerprint: ssh.FingerprintSHA256(public),
		PublicKey: sshkey.Format(public, ""), Comment: model.Shorten(model.Escape(comment), model.MaxLineLength), CreatedAt: s.Now(),
		Limited: len(limit) > 0,
	}
	if err := q.InsertKey(ctx, db.InsertKeyParams(row)); err != nil {
		return describeKey(row, limit), db.IfTaken(err, model.Conflict.Errorf("the key %s is already registered in this organization", row.Fingerprint).
			WithHint("a key stands for one account; make another with ssh-keygen -t ed25519"))
	}
	for _, src := range limit {
		if err := q.InsertKeySource(ctx, row.ID, src.ID); err != nil {
			return model.Key{}, err
		}
	}
	if row.Limited {
		return describeKey(row, limit), nil
	}
	return describeKey(row, limit), welcomeKey(ctx, q, row)
}

// welcomeKey drops what was there for a person who had no key: an owner's sign-in link, and the news of an earlier removal.
func welcomeKey(ctx context.Context, q *db.Queries, key db.SSHKey) error {
	name, err := q.AccountName(ctx, key.AccountID)
	if err != nil {
		return err
	}
	_, err = q.DeleteRecoveryLinkFor(ctx, key.AccountID)
	return errors.Join(err, q.DeleteKeyFarewells(ctx, key.OrgID, name, key.Fingerprint))
}

func describeKey(row db.SSHKey, limit []db.Source) model.Key {
	kind, _, _ := strings.Cut(row.PublicKey, " ")
	key := model.Key{ID: row.ID, Type: kind, Fingerprint: row.Fingerprint, Comment: row.Comment, CreatedAt: row.CreatedAt}
	for _, src := range limit {
		if src.Kind == model.Folder {
			key.PushOnly, key.PushTo = cmp.Or(key.PushOnly, src.Name), append(key.PushTo, src.Name)
		} else {
			key.Refresh = append(key.Refresh, src.Name)
		}
	}
	return key
}

// ListKeys returns the caller's keys.
func (s *Members) ListKeys(ctx context.Context, who access.Actor, _ wire.None) ([]model.Key, error) {
	rows, err := s.DB.KeysOf(ctx, who.ID)
	if err != nil {
		return nil, err
	}
	return db.Convert(rows, func(row db.SSHKey) (model.Key, error) {
		limit, err := s.DB.SourcesOfKey(ctx, row.ID)
		return describeKey(row, limit), err
	})
}

// RemoveKey removes one of the caller's keys, and ends its connections. The key may have been used to sign browsers in, so the
// caller's browsers are signed out too, except the one that made this request.
func (s *Members) RemoveKey(ctx context.Context, who access.Actor, req wire.KeyRef) (model.Key, error) {
	keys, err := s.ListKeys(ctx, who, wire.None{})
	if err != nil {
		return model.Key{}, err
	}
	for _, found := range keys {
		switch {
		case req.Key != string(found.ID) && req.Key != found.Fingerprint:
		case who.Credential == access.KeyCredential(found.ID):
			return model.Key{}, model.Conflict.Errorf("you are signed in with that key").WithCode(model.CodeKeyInUse)
		default:
			return found, s.Gate.WriteAndRevoke(ctx, who, who.Self(), func(q *db.Queries) error {
				if found.Limits() == "" {
					if err := q.DeleteOtherLogins(ctx, who.ID, askingBrowser(who)); err != nil {
						return err
					}
				}
				return errors.Join(q.DeleteKey(ctx, found.ID), s.Gate.Audit(ctx, q, who, "key.remove", who.Name, found.Fingerprint))
			})
		}
	}
	return model.Key{}, model.NotFound.Errorf("you have no key %q", model.Shorten(req.Key, model.MaxNameLength)).WithCode(model.CodeKeyNotFound)
}
