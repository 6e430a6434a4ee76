-- +goose Up
-- A launch has at most one handoff, which takes its id. While that is a draft, its title and text are
-- sealed here. Once saved, it is the source of that name. The row outlives the draft, so that one which
-- is sent twice does not come back.
CREATE TABLE handoffs (
    launch_id    TEXT PRIMARY KEY NOT NULL REFERENCES launches (id),
    edits        INTEGER NOT NULL DEFAULT 0,
    updated_at   TIMESTAMP NOT NULL,
    sealed_title BLOB,
    sealed_text  BLOB
);
