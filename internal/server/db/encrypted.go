package db

import (
	"context"
	"fmt"
	"iter"

	"mend/internal/model"
)

// An EncryptedTable is a table with encrypted values.
type EncryptedTable string

// Every table with encrypted values.
const (
	EncryptedSettings        EncryptedTable = "settings"
	EncryptedRetiredSettings EncryptedTable = "retired_settings"
	EncryptedGitKeys         EncryptedTable = "git_keys"
	EncryptedGitTokens       EncryptedTable = "git_tokens"
	EncryptedDrafts          EncryptedTable = "handoffs"
	EncryptedStates          EncryptedTable = "states"
	EncryptedClientSecrets   EncryptedTable = "provider_secrets"
)

// An EncryptedValue is one encrypted value, of any table.
type EncryptedValue struct {
	Table EncryptedTable
	// seq is set only for a retired setting.
	seq int64
	// Owner is the name of the project, the account or the organization whose value it is.
	Owner model.Name
	OrgID model.OrgID
	Org   model.Name
	// ID depends on Table:
	// it is the id of a setting's project or account, a Git login's account, a draft's launch, a conversation's session,
	// or a client secret's organization.
	ID string
	// Kind is set only for a setting. Label is a setting's name, a token's host, or "title" or "text" for a draft.
	Kind   model.SettingKind
	Label  string
	Sealed []byte
}

// selectEncrypted lists every encrypted value.
// Conversations are large, so they come last, and there is no ORDER BY that would make SQLite hold them all at once.
const selectEncrypted = `
	SELECT sealed.source, sealed.seq, COALESCE(projects.name, accounts.name, orgs.name, ''), COALESCE(orgs.id, ''), COALESCE(orgs.name, ''),
	       sealed.id, sealed.kind, sealed.label, sealed.value
	FROM (
		SELECT 'settings' AS source, 0 AS seq, holder AS owner, holder AS id, kind, label, sealed AS value FROM settings
		UNION ALL SELECT 'retired_settings', seq, holder, holder, kind, label, sealed FROM retired_settings
		UNION ALL SELECT 'git_keys', 0, account_id, account_id, '', '', sealed FROM git_keys
		UNION ALL SELECT 'git_tokens', 0, account_id, account_id, '', host, sealed FROM git_tokens
		UNION ALL SELECT 'provider_secrets', 0, org_id, org_id, '', '', sealed FROM provider_secrets
		UNION ALL SELECT 'handoffs', 0, s.account_id, h.launch_id, '', 'title', h.sealed_title
			FROM handoffs h JOIN launches l ON l.id = h.launch_id JOIN sessions s ON s.id = l.session_id WHERE h.sealed_title IS NOT NULL
		UNION ALL SELECT 'handoffs', 0, s.account_id, h.launch_id, '', 'text', h.sealed_text
			FROM handoffs h JOIN launches l ON l.id = h.launch_id JOIN sessions s ON s.id = l.session_id WHERE h.sealed_title IS NOT NULL
		UNION ALL SELECT 'states', 0, s.account_id, t.session_id, '', '', t.sealed FROM states t JOIN sessions s ON s.id = t.session_id
	) sealed
	LEFT JOIN projects ON projects.id = sealed.owner
	LEFT JOIN accounts ON accounts.id = sealed.owner
	LEFT JOIN orgs ON orgs.id = COALESCE(projects.org_id, accounts.org_id, sealed.owner)`

// EncryptedValues yields every encrypted value, one at a time. It ends after an error.
func (q *Queries) EncryptedValues(ctx context.Context) iter.Seq2[EncryptedValue, error] {
	return func(yield func(EncryptedValue, error) bool) {
		rows, err := q.db.QueryContext(ctx, selectEncrypted)
		if err != nil {
			yield(EncryptedValue{}, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			var v EncryptedValue
			err := rows.Scan(&v.Table, &v.seq, &v.Owner, &v.OrgID, &v.Org, &v.ID, &v.Kind, &v.Label, &v.Sealed)
			if !yield(v, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(EncryptedValue{}, err)
		}
	}
}

// EraseEncrypted erases a value that EncryptedValues has yielded in the same transaction.
func (q *Queries) EraseEncrypted(ctx context.Context, v EncryptedValue) error {
	statement, key := "DELETE FROM "+string(v.Table), []any{v.ID}
	switch v.Table {
	case EncryptedSettings:
		statement, key = statement+" WHERE holder = ? AND kind = ? AND label = ?", append(key, v.Kind, v.Label)
	case EncryptedRetiredSettings:
		statement, key = statement+" WHERE seq = ?", []any{v.seq}
	case EncryptedGitKeys:
		statement += " WHERE account_id = ?"
	case EncryptedGitTokens:
		statement, key = statement+" WHERE account_id = ? AND host = ?", append(key, v.Label)
	case EncryptedDrafts:
		// Keep the row, so that a client that sends the same draft again does not bring it back.
		statement = "UPDATE handoffs SET sealed_title = NULL, sealed_text = NULL WHERE launch_id = ?"
	case EncryptedStates:
		statement += " WHERE session_id = ?"
	case EncryptedClientSecrets:
		statement += " WHERE org_id = ?"
	default:
		return fmt.Errorf("the key of the table %s is not known", v.Table)
	}
	_, err := q.db.ExecContext(ctx, statement, key...)
	return err
}
