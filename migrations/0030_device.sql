-- +goose Up
-- An organization whose people must sign in at its provider every so many minutes. since is when that was turned on.
CREATE TABLE lapse_rules (
    org_id  TEXT PRIMARY KEY NOT NULL REFERENCES providers (org_id) ON DELETE CASCADE,
    minutes INTEGER NOT NULL,
    since   TIMESTAMP NOT NULL
);

-- An account that the server's operator has let in without the provider.
CREATE TABLE reprieves (
    account_id TEXT PRIMARY KEY NOT NULL REFERENCES accounts (id),
    expires_at TIMESTAMP NOT NULL
);

-- A terminal that waits for someone to confirm its code in a browser. account_id is empty until someone has.
CREATE TABLE key_requests (
    token_hash TEXT PRIMARY KEY NOT NULL,
    code       TEXT NOT NULL UNIQUE,
    public_key TEXT NOT NULL,
    address    TEXT NOT NULL,
    account_id TEXT NOT NULL,
    refused    BOOLEAN NOT NULL,
    expires_at TIMESTAMP NOT NULL
);
