-- name: InsertOrg :exec
INSERT INTO orgs (id, name, created_at) VALUES (?, ?, ?);

-- name: ListOrgs :many
SELECT * FROM orgs ORDER BY created_at, name;

-- name: OrgByName :one
SELECT * FROM orgs WHERE name = ?;

-- name: InsertAccount :exec
INSERT INTO accounts (id, org_id, name, role, operator, created_at) VALUES (?, ?, ?, ?, ?, ?);

-- name: ListAccounts :many
SELECT * FROM accounts WHERE org_id = ? AND NOT removed ORDER BY name;

-- name: AccountWithOrg :one
SELECT sqlc.embed(accounts), orgs.name AS org
FROM accounts JOIN orgs ON orgs.id = accounts.org_id
WHERE accounts.id = ? AND NOT accounts.removed;

-- name: InsertKey :exec
INSERT INTO ssh_keys (id, org_id, account_id, fingerprint, public_key, comment, created_at) VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: KeyByFingerprint :one
SELECT * FROM ssh_keys WHERE org_id = ? AND fingerprint = ?;

-- name: KeyByID :one
SELECT * FROM ssh_keys WHERE id = ?;
