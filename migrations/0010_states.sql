-- +goose Up

-- What a session asked for beside its project's selections, which a fresh resume asks for again.
ALTER TABLE sessions ADD COLUMN asked_pack TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN asked_no_pack BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE sessions ADD COLUMN asked_handoff TEXT NOT NULL DEFAULT '';

-- Empty in a session's first launch, which runs the session's own.
ALTER TABLE launches ADD COLUMN program TEXT NOT NULL DEFAULT '';

-- The harnesses' conversations, as a sealed archive, from the latest launch that added to them.
CREATE TABLE states (
    session_id     TEXT PRIMARY KEY NOT NULL REFERENCES sessions (id),
    launch_id      TEXT NOT NULL REFERENCES launches (id),
    files          INTEGER NOT NULL,
    unpacked_bytes INTEGER NOT NULL,
    sealed         BLOB NOT NULL
);
