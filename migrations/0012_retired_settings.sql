-- +goose Up
-- Values that were replaced or removed, sealed as they were in settings. They serve only to redact.
CREATE TABLE retired_settings (
    seq    INTEGER PRIMARY KEY,
    holder TEXT NOT NULL,
    kind   TEXT NOT NULL,
    label  TEXT NOT NULL,
    sealed BLOB NOT NULL
);

CREATE INDEX retired_settings_by_holder ON retired_settings (holder);

-- The edits that found no room, as a JSON list of their positions: a file's name would outlast a purge.
ALTER TABLE memory_merges ADD COLUMN no_room TEXT NOT NULL DEFAULT '[]';
