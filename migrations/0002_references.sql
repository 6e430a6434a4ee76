-- +goose Up
-- What a reference follows. The upstream commit that it holds is in the trailers of its own latest commit.
CREATE TABLE upstreams (
    source_id  TEXT PRIMARY KEY NOT NULL REFERENCES sources (id) ON DELETE CASCADE,
    url        TEXT NOT NULL,
    ref        TEXT NOT NULL,
    path       TEXT NOT NULL,
    fetched_at TIMESTAMP NOT NULL,
    failure    TEXT NOT NULL DEFAULT 'null' -- JSON
);

-- The offered columns hold a key that was refused, until an owner accepts it.
CREATE TABLE host_keys (
    org_id              TEXT NOT NULL REFERENCES orgs (id),
    host                TEXT NOT NULL,
    key_type            TEXT NOT NULL,
    fingerprint         TEXT NOT NULL,
    offered_key_type    TEXT NOT NULL DEFAULT '',
    offered_fingerprint TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (org_id, host)
);

CREATE TABLE git_keys (
    account_id TEXT PRIMARY KEY NOT NULL REFERENCES accounts (id),
    public_key TEXT NOT NULL,
    sealed     BLOB NOT NULL
);

CREATE TABLE git_tokens (
    account_id TEXT NOT NULL REFERENCES accounts (id),
    host       TEXT NOT NULL,
    login      TEXT NOT NULL,
    sealed     BLOB NOT NULL,
    created_at TIMESTAMP NOT NULL,
    PRIMARY KEY (account_id, host)
);
