package upkeep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/crypt"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
	"mend/internal/server/handoff"
	"mend/internal/server/people"
	"mend/internal/server/reference"
	"mend/internal/server/secret"
	"mend/internal/server/session"
)

// bindingOf returns the row for which a value was encrypted, and the value's name for an operator.
func bindingOf(v db.EncryptedValue) (row crypt.Row, name string) {
	setting, account := model.SettingRef{Kind: v.Kind, Name: model.SettingName(v.Label)}, model.AccountID(v.ID)
	switch v.Table {
	case db.EncryptedSettings:
		row, name = secret.SettingRow(v.ID, setting), setting.String()
	case db.EncryptedRetiredSettings:
		row, name = secret.SettingRow(v.ID, setting), "an earlier value of "+setting.String()
	case db.EncryptedGitKeys:
		row, name = reference.GitKeyRow(account), "the Git key"
	case db.EncryptedGitTokens:
		row, name = reference.GitTokenRow(account, model.Host(v.Label)), "the Git token for "+v.Label
	case db.EncryptedClientSecrets:
		return people.ClientSecretRow(v.OrgID), fmt.Sprintf("the client secret of single sign-on (in %s)", v.Org)
	case db.EncryptedDrafts:
		row, name = handoff.DraftRow(model.SnapshotID(v.ID), v.Label), "the draft of handoff "+v.ID
	case db.EncryptedStates:
		row, name = session.StateRow(model.SessionID(v.ID)), "the conversation of session "+v.ID
	}
	return row, fmt.Sprintf("%s (%s, in %s)", name, v.Owner, v.Org)
}

// decrypts reports whether key decrypts a value. A nil key decrypts nothing.
func decrypts(key []byte, v db.EncryptedValue) bool {
	cipher, err := crypt.New(key)
	if err == nil {
		row, _ := bindingOf(v)
		_, err = cipher.Decrypt(row, v.Sealed)
	}
	return err == nil
}

// unreadable returns the values that key does not decrypt, without their content. A draft is listed once.
func unreadable(ctx context.Context, q *db.Queries, key []byte) (lost []db.EncryptedValue, _ error) {
	drafts := map[string]bool{}
	for v, err := range q.EncryptedValues(ctx) {
		if err != nil {
			return nil, err
		}
		if decrypts(key, v) || v.Table == db.EncryptedDrafts && drafts[v.ID] {
			continue
		}
		if v.Sealed = nil; v.Table == db.EncryptedDrafts {
			drafts[v.ID] = true
		}
		lost = append(lost, v)
	}
	return lost, nil
}

var wrongSealingKey = datadir.KeyFault{Name: datadir.SealingKey, Reason: "is not this database's key (it decrypts nothing that is stored there)"}

// keyFits reports whether key is the database's encryption key.
// It is enough that one value decrypts. Any key fits a database that has no encrypted values.
func keyFits(ctx context.Context, q *db.Queries, key []byte) (bool, error) {
	empty := true
	for v, err := range q.EncryptedValues(ctx) {
		if empty = false; err != nil || decrypts(key, v) {
			return err == nil, err
		}
	}
	return empty, nil
}

func (s *Upkeep) requireFittingKey(ctx context.Context) error {
	ok, err := keyFits(ctx, s.DB, s.Keys[datadir.SealingKey])
	if err == nil && !ok {
		return s.Data.RefuseKeys(wrongSealingKey)
	}
	return err
}

// keyFileProblems names the key files that were lost since the server read them, and would stop its next start.
func (s *Upkeep) keyFileProblems() (problems []error, _ error) {
	onDisk, faults, err := s.KeyDir.Read()
	if key := onDisk[datadir.SealingKey]; key != nil && !bytes.Equal(key, s.Keys[datadir.SealingKey]) {
		faults = append(faults, datadir.KeyFault{Name: datadir.SealingKey, Reason: "is not the key that the server uses"})
	}
	for _, fault := range faults {
		problems = append(problems, advisedProblem{
			text:   s.KeyDir.DescribeFaults(fault),
			remedy: "do not stop the server, which still has the key: mend admin backup saves it, and you can copy it back from the backup's keys directory",
		})
	}
	return problems, err
}

// decryptionProblems tries to decrypt every encrypted value, and returns a problem for each failure.
func (s *Upkeep) decryptionProblems(ctx context.Context) (problems []error, _ error) {
	lost, err := unreadable(ctx, s.DB, s.Keys[datadir.SealingKey])
	for _, v := range lost {
		_, name := bindingOf(v)
		problems = append(problems, advisedProblem{
			text:   fmt.Sprintf("%s cannot be decrypted with %s", name, s.KeyDir.File(datadir.SealingKey)),
			remedy: "store again what cannot be decrypted; or stop the server, and erase it with mend admin reset-keys",
		})
	}
	return problems, err
}

// KeyFaults returns the keys that would keep a server from starting on a data directory.
func KeyFaults(ctx context.Context, data datadir.Dir) ([]datadir.KeyFault, error) {
	database, err := db.Open(ctx, data.Database())
	if err != nil {
		return nil, err
	}
	_, faults, err := judgeKeys(ctx, data.KeyDir(), database.Queries)
	return faults, errors.Join(err, database.Close())
}

// judgeKeys returns the well-formed keys in dir, and a fault for each key that is missing, malformed or not this database's.
func judgeKeys(ctx context.Context, dir datadir.KeyDir, q *db.Queries) (datadir.Keys, []datadir.KeyFault, error) {
	keys, faults, err := dir.Read()
	if err != nil {
		return nil, nil, err
	}
	foreign, err := foreignKeys(ctx, q, keys)
	faults = append(faults, foreign...)
	if err != nil || slices.ContainsFunc(faults, func(f datadir.KeyFault) bool { return f.Name == datadir.SealingKey }) {
		return keys, faults, err
	}
	ok, err := keyFits(ctx, q, keys[datadir.SealingKey])
	if !ok {
		faults = slices.Insert(faults, 0, wrongSealingKey)
	}
	return keys, faults, err
}

// A KeyLoss lists a data directory's unusable keys, and the names of the values that cannot be decrypted.
type KeyLoss struct {
	Keys       []datadir.KeyFault `json:"keys"`
	Unreadable []string           `json:"unreadable"`
}

// ResetKeys replaces the keys that cannot be used, and erases what cannot be decrypted. It changes nothing unless
// approve returns nil. The caller holds the directory's lock, and has no Service open on it.
func ResetKeys(ctx context.Context, data datadir.Dir, approve func(KeyLoss) error) (loss KeyLoss, err error) {
	if err := data.CheckWhole(); err != nil {
		return loss, err
	}
	database, err := db.Open(ctx, data.Database())
	if err != nil {
		return loss, err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	return ResetKeysIn(ctx, data.KeyDir(), database, approve)
}

// ResetKeysIn is ResetKeys for the keys in dir and an open database, on which no server runs.
func ResetKeysIn(ctx context.Context, dir datadir.KeyDir, database *db.DB, approve func(KeyLoss) error) (loss KeyLoss, err error) {
	keys, faults, err := judgeKeys(ctx, dir, database.Queries)
	if err != nil {
		return loss, err
	}
	loss = KeyLoss{Keys: append([]datadir.KeyFault{}, faults...), Unreadable: []string{}}
	lost, err := unreadable(ctx, database.Queries, keys[datadir.SealingKey])
	if err != nil {
		return loss, err
	}
	for _, v := range lost {
		_, name := bindingOf(v)
		loss.Unreadable = append(loss.Unreadable, name)
	}
	if err := approve(loss); err != nil {
		return loss, err
	}
	// After a crash here, the new key does not fit, so the server still refuses and this can run again.
	for _, fault := range loss.Keys {
		if err := dir.Replace(fault.Name); err != nil {
			return loss, err
		}
	}
	return loss, database.Write(ctx, func(q *db.Queries) error {
		if err := eraseUnreadable(ctx, q, lost, time.Now().UTC()); err != nil {
			return err
		}
		return rerecordKeys(ctx, q, dir)
	})
}

// eraseUnreadable erases the values in lost. It writes audit rows, so that people can find out why their values are gone.
func eraseUnreadable(ctx context.Context, q *db.Queries, lost []db.EncryptedValue, at time.Time) error {
	for _, v := range lost {
		if err := q.EraseEncrypted(ctx, v); err != nil {
			return err
		}
		if v.Table == db.EncryptedRetiredSettings || v.OrgID == "" {
			continue
		}
		// Owners can read the audit log, so leave out the names of personal values.
		what := "something personal"
		if v.Table == db.EncryptedSettings && v.Kind.OfProject() {
			what = fmt.Sprintf("%s %s", v.Kind, v.Label)
		} else if v.Table == db.EncryptedClientSecrets {
			what = "the client secret of single sign-on"
		}
		err := q.InsertAudit(ctx, db.InsertAuditParams{
			OrgID: v.OrgID, At: at, Actor: "mend", Door: model.DoorAdmin, Action: "keys.reset", Subject: v.Owner, Detail: "erased " + what + ", which could not be decrypted",
		})
		if err != nil {
			return err
		}
	}
	return nil
}
