-- +goose Up

CREATE TABLE cluster_identity (
    only_row      BIGINT PRIMARY KEY NOT NULL CHECK (only_row = 1),
    id            TEXT COLLATE "C" NOT NULL,
    bucket_marked BOOLEAN NOT NULL
);

CREATE TABLE cluster_keys (
    file   TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    digest TEXT COLLATE "C" NOT NULL
);

CREATE TABLE door_notes (
    shelf      TEXT COLLATE "C" NOT NULL,
    label      TEXT COLLATE "C" NOT NULL,
    owner      TEXT COLLATE "C" NOT NULL,
    sealed     BYTEA NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (shelf, label)
);
CREATE INDEX door_notes_by_expiry ON door_notes (shelf, expires_at);

CREATE TABLE door_attempts (
    client    TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    rested_at TIMESTAMPTZ NOT NULL
);
