-- +goose Up
-- An organization's OpenID Connect provider. domains and member_groups hold one entry on each line.
-- by_operator says whether the server's operator chose the issuer, which the address guard needs to know.
CREATE TABLE providers (
    org_id        TEXT PRIMARY KEY NOT NULL REFERENCES orgs (id),
    issuer        TEXT NOT NULL,
    client_id     TEXT NOT NULL,
    domains       TEXT NOT NULL,
    member_groups TEXT NOT NULL,
    owner_group   TEXT NOT NULL,
    groups_claim  TEXT NOT NULL,
    by_operator   BOOLEAN NOT NULL
);

-- The client secret has its own row, so that the settings outlive a lost key.
CREATE TABLE provider_secrets (
    org_id TEXT PRIMARY KEY NOT NULL REFERENCES orgs (id),
    sealed BLOB NOT NULL
);

-- Who an account is at a provider. The row of a removed account stays, and keeps that person from joining again.
-- made_owner says that the account is an owner because of the owners' group.
CREATE TABLE identities (
    org_id       TEXT NOT NULL REFERENCES orgs (id),
    issuer       TEXT NOT NULL,
    subject      TEXT NOT NULL,
    account_id   TEXT NOT NULL REFERENCES accounts (id),
    email        TEXT NOT NULL,
    made_owner   BOOLEAN NOT NULL,
    signed_in_at TIMESTAMP NOT NULL,
    PRIMARY KEY (org_id, issuer, subject),
    UNIQUE (account_id, issuer)
);

-- A browser that was sent to the provider. account_id is empty unless a member is linking their account.
-- person is empty until the provider has vouched for someone who has no account yet, and is then JSON.
CREATE TABLE sign_ons (
    token_hash TEXT PRIMARY KEY NOT NULL,
    org_id     TEXT NOT NULL REFERENCES orgs (id),
    account_id TEXT NOT NULL,
    person     TEXT NOT NULL,
    expires_at TIMESTAMP NOT NULL
);
