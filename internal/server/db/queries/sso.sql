-- name: ProviderOf :one
SELECT * FROM providers WHERE org_id = ?;

-- name: PutProvider :exec
INSERT INTO providers (org_id, issuer, client_id, domains, member_groups, owner_group, groups_claim, by_operator) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (org_id) DO UPDATE SET issuer = excluded.issuer, client_id = excluded.client_id, domains = excluded.domains,
    member_groups = excluded.member_groups, owner_group = excluded.owner_group, groups_claim = excluded.groups_claim, by_operator = excluded.by_operator;

-- name: DeleteProvider :exec
DELETE FROM providers WHERE org_id = ?;

-- name: CountProviders :one
SELECT COUNT(*) FROM providers;

-- name: ProviderSecretOf :one
SELECT sealed FROM provider_secrets WHERE org_id = ?;

-- name: PutProviderSecret :exec
INSERT INTO provider_secrets (org_id, sealed) VALUES (?, ?) ON CONFLICT (org_id) DO UPDATE SET sealed = excluded.sealed;

-- name: DeleteProviderSecret :exec
DELETE FROM provider_secrets WHERE org_id = ?;

-- name: IdentityBySubject :one
SELECT * FROM identities WHERE org_id = ? AND issuer = ? AND subject = ?;

-- name: IdentityOf :one
SELECT identities.* FROM identities JOIN providers ON providers.org_id = identities.org_id AND providers.issuer = identities.issuer
WHERE identities.account_id = ?;

-- name: UnlinkedMembers :many
SELECT accounts.name FROM accounts JOIN providers ON providers.org_id = accounts.org_id
LEFT JOIN identities ON identities.account_id = accounts.id AND identities.issuer = providers.issuer
WHERE accounts.org_id = ? AND NOT accounts.removed AND identities.subject IS NULL ORDER BY accounts.name;

-- name: PutIdentity :exec
INSERT INTO identities (org_id, issuer, subject, account_id, email, made_owner, signed_in_at) VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (org_id, issuer, subject) DO UPDATE SET account_id = excluded.account_id, email = excluded.email,
    made_owner = excluded.made_owner, signed_in_at = excluded.signed_in_at;

-- name: DeleteIdentityOf :exec
DELETE FROM identities WHERE account_id = ? AND issuer = ?;

-- name: CountMadeOwner :one
SELECT COUNT(*) FROM identities WHERE account_id = ? AND made_owner;

-- name: ForgetMadeOwner :exec
UPDATE identities SET made_owner = FALSE WHERE account_id = ?;

-- name: InsertSignOn :exec
INSERT INTO sign_ons (token_hash, org_id, account_id, person, expires_at) VALUES (?, ?, ?, ?, ?);

-- name: SignOnByToken :one
SELECT * FROM sign_ons WHERE token_hash = ? AND org_id = ? AND expires_at > ?;

-- name: DeleteSignOn :exec
DELETE FROM sign_ons WHERE token_hash = ?;

-- name: DeleteSignOnsTo :exec
DELETE FROM sign_ons WHERE org_id = ?;

-- name: DeleteExpiredSignOns :exec
DELETE FROM sign_ons WHERE expires_at <= ?;
