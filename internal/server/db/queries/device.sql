-- name: AccountWithLapseRule :one
SELECT sqlc.embed(accounts), orgs.name AS org, lapse_rules.minutes
FROM accounts JOIN orgs ON orgs.id = accounts.org_id LEFT JOIN lapse_rules ON lapse_rules.org_id = accounts.org_id
WHERE accounts.id = ? AND NOT accounts.removed;

-- name: SignInTimesOf :many
SELECT lapse_rules.since, identities.signed_in_at, reprieves.expires_at AS reprieved_until
FROM accounts JOIN lapse_rules ON lapse_rules.org_id = accounts.org_id
LEFT JOIN identities ON identities.account_id = accounts.id LEFT JOIN reprieves ON reprieves.account_id = accounts.id
WHERE accounts.id = ?;

-- name: LapseRuleOf :one
SELECT * FROM lapse_rules WHERE org_id = ?;

-- name: PutLapseRule :exec
INSERT INTO lapse_rules (org_id, minutes, since) VALUES (?, ?, ?) ON CONFLICT (org_id) DO UPDATE SET minutes = excluded.minutes;

-- name: DeleteLapseRule :exec
DELETE FROM lapse_rules WHERE org_id = ?;

-- name: PutReprieve :exec
INSERT INTO reprieves (account_id, expires_at) VALUES (?, ?) ON CONFLICT (account_id) DO UPDATE SET expires_at = excluded.expires_at;

-- name: InsertKeyRequest :exec
INSERT INTO key_requests (token_hash, code, public_key, address, account_id, refused, expires_at) VALUES (?, ?, ?, ?, '', FALSE, ?);

-- name: KeyRequestByToken :one
SELECT * FROM key_requests WHERE token_hash = ? AND expires_at > ?;

-- name: OpenKeyRequest :one
SELECT * FROM key_requests WHERE code = ? AND expires_at > ? AND account_id = '' AND NOT refused;

-- name: AnswerKeyRequest :exec
UPDATE key_requests SET account_id = ?, refused = ? WHERE token_hash = ?;

-- name: DeleteExpiredKeyRequests :exec
DELETE FROM key_requests WHERE expires_at <= ?;
