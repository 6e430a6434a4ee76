-- +goose Up
CREATE TABLE archives (
    place         TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    archive_group TEXT COLLATE "C" NOT NULL,
    file          TEXT COLLATE "C" NOT NULL,
    record        TEXT COLLATE "C" NOT NULL,
    used_at       TIMESTAMPTZ NOT NULL
);
CREATE INDEX archives_by_name ON archives (archive_group, file);
