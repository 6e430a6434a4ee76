-- +goose Up
-- An organization whose people must sign in at its provider every so many minutes. since is when that was turned on.
CREATE TABLE lapse_rules (
    org_id  TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES providers (org_id) ON DELETE CASCADE,
    minutes BIGINT NOT NULL,
    since   TIMESTAMPTZ NOT NULL
);

-- An account that the server's operator has let in without the provider.
CREATE TABLE reprieves (
    account_id TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES accounts (id),
    expires_at TIMESTAMPTZ NOT NULL
);

-- A terminal that waits for someone to confirm its code in a browser. account_id is empty until someone has.
CREATE TABLE key_requests (
    token_hash TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    code       TEXT COLLATE "C" NOT NULL UNIQUE,
    public_key TEXT COLLATE "C" NOT NULL,
    address    TEXT COLLATE "C" NOT NULL,
    account_id TEXT COLLATE "C" NOT NULL,
    refused    BOOLEAN NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);
