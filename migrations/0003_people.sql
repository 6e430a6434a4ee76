-- +goose Up
-- A key with a source can push to that source, and do nothing else.
ALTER TABLE ssh_keys ADD COLUMN push_source_id TEXT REFERENCES sources (id);

-- Sign-in links and browsers' sessions. Like invites, they are kept only as the SHA-256 of their token.
CREATE TABLE logins (
    token_hash TEXT PRIMARY KEY NOT NULL,
    purpose    TEXT NOT NULL,
    account_id TEXT NOT NULL REFERENCES accounts (id),
    expires_at TIMESTAMP NOT NULL
);

CREATE TABLE invites (
    id         TEXT PRIMARY KEY NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    org_id     TEXT NOT NULL REFERENCES orgs (id),
    role       TEXT NOT NULL,
    creator_id TEXT NOT NULL REFERENCES accounts (id),
    created_at TIMESTAMP NOT NULL,
    expires_at TIMESTAMP NOT NULL
);
