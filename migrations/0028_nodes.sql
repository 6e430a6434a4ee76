-- +goose Up
-- Only a cluster fills these tables. They describe one installation, so a backup leaves them out.

-- The id that ties a database to its bucket and its nodes' caches. bucket_marked is set once the bucket holds the id.
CREATE TABLE cluster_identity (
    only_row      BIGINT PRIMARY KEY NOT NULL CHECK (only_row = 1),
    id            TEXT NOT NULL,
    bucket_marked BOOLEAN NOT NULL
);

-- A digest of each key that every node must have.
CREATE TABLE cluster_keys (
    file   TEXT PRIMARY KEY NOT NULL,
    digest TEXT NOT NULL
);

-- What the web pages remember between requests. label is the digest of a note's key, and owner is an organization's name.
CREATE TABLE door_notes (
    shelf      TEXT NOT NULL,
    label      TEXT NOT NULL,
    owner      TEXT NOT NULL,
    sealed     BLOB NOT NULL,
    expires_at TIMESTAMP NOT NULL,
    PRIMARY KEY (shelf, label)
);
CREATE INDEX door_notes_by_expiry ON door_notes (shelf, expires_at);

-- When each client will have all of its attempts back.
CREATE TABLE door_attempts (
    client    TEXT PRIMARY KEY NOT NULL,
    rested_at TIMESTAMP NOT NULL
);
