-- +goose Up
-- The archives that a cluster keeps in its bucket, each under archives/PLACE. One machine has no rows here.
-- A row is made before its archive is built. record is empty until the upload is done, and is then JSON.
CREATE TABLE archives (
    place         TEXT PRIMARY KEY NOT NULL,
    archive_group TEXT NOT NULL,
    file          TEXT NOT NULL,
    record        TEXT NOT NULL,
    used_at       TIMESTAMP NOT NULL
);
CREATE INDEX archives_by_name ON archives (archive_group, file);
