-- name: PutBot :exec
INSERT INTO bots (account_id, sponsor_id) VALUES (?, ?) ON CONFLICT (account_id) DO UPDATE SET sponsor_id = excluded.sponsor_id;

-- name: DeleteBot :exec
DELETE FROM bots WHERE account_id = ?;

-- name: BotsOf :many
SELECT accounts.name, sponsors.name AS sponsor
FROM bots JOIN accounts ON accounts.id = bots.account_id JOIN accounts AS sponsors ON sponsors.id = bots.sponsor_id
WHERE accounts.org_id = ? AND accounts.role = 'member' AND NOT accounts.operator AND NOT accounts.removed AND sponsors.role = 'owner' AND NOT sponsors.removed
AND NOT EXISTS (SELECT 1 FROM identities WHERE identities.account_id = accounts.id)
ORDER BY accounts.name;

-- name: RemovedIdentities :many
SELECT accounts.name, identities.account_id, identities.issuer, identities.email
FROM identities JOIN accounts ON accounts.id = identities.account_id
WHERE identities.org_id = ? AND accounts.removed ORDER BY accounts.name, identities.email;

-- name: CountIdentitiesOf :one
SELECT COUNT(*) FROM identities WHERE account_id = ?;

-- name: DeleteReprieve :exec
DELETE FROM reprieves WHERE account_id = ?;
