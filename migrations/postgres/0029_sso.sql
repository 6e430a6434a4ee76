-- +goose Up
-- An organization's OpenID Connect provider. domains and member_groups hold one entry on each line.
-- by_operator says whether the server's operator chose the issuer, which the address guard needs to know.
CREATE TABLE providers (
    org_id        TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES orgs (id),
    issuer        TEXT COLLATE "C" NOT NULL,
    client_id     TEXT COLLATE "C" NOT NULL,
    domains       TEXT COLLATE "C" NOT NULL,
    member_groups TEXT COLLATE "C" NOT NULL,
    owner_group   TEXT COLLATE "C" NOT NULL,
    groups_claim  TEXT COLLATE "C" NOT NULL,
    by_operator   BOOLEAN NOT NULL
);

-- The client secret has its own row, so that the settings outlive a lost key.
CREATE TABLE provider_secrets (
    org_id TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES orgs (id),
    sealed BYTEA NOT NULL
);

-- Who an account is at a provider. The row of a removed account stays, and keeps that person from joining again.
-- made_owner says that the account is an owner because of the owners' group.
CREATE TABLE identities (
    org_id       TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    issuer       TEXT COLLATE "C" NOT NULL,
    subject      TEXT COLLATE "C" NOT NULL,
    account_id   TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    email        TEXT COLLATE "C" NOT NULL,
    made_owner   BOOLEAN NOT NULL,
    signed_in_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (org_id, issuer, subject),
    UNIQUE (account_id, issuer)
);

-- A browser that was sent to the provider. account_id is empty unless a member is linking their account.
-- person is empty until the provider has vouched for someone who has no account yet, and is then JSON.
CREATE TABLE sign_ons (
    token_hash TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    org_id     TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    account_id TEXT COLLATE "C" NOT NULL,
    person     TEXT COLLATE "C" NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);
