-- +goose Up
-- The saves that have been merged into a memory. They are not read from its history, which a purge drops.
CREATE TABLE memory_merges (
    launch_id TEXT NOT NULL REFERENCES launches (id),
    name      TEXT NOT NULL,
    PRIMARY KEY (launch_id, name)
);
