-- +goose Up
-- Where an item comes from. One that points at a folder, a reference or a handoff has no content of its own.
CREATE TABLE items (
    source_id  TEXT PRIMARY KEY NOT NULL REFERENCES sources (id) ON DELETE CASCADE,
    origin     TEXT NOT NULL, -- JSON
    target_id  TEXT NOT NULL, -- the source that it points at, or empty
    pinned     TEXT NOT NULL, -- JSON: what stood at its path in the pinned commit
    fetched_at TIMESTAMP,
    failure    TEXT NOT NULL  -- why the latest refresh of a URL failed
);

CREATE TABLE default_packs (
    project_id TEXT PRIMARY KEY NOT NULL REFERENCES projects (id),
    source_id  TEXT NOT NULL REFERENCES sources (id)
);

-- A launch's pack has one row, and one more for each item. An item's row names the pack's in part_of, and in
-- source_id the source that holds its content.
ALTER TABLE launch_sources ADD COLUMN part_of TEXT NOT NULL DEFAULT '';
ALTER TABLE launch_sources ADD COLUMN item_id TEXT NOT NULL DEFAULT '';
ALTER TABLE launch_sources ADD COLUMN packing TEXT NOT NULL DEFAULT '{}'; -- JSON
CREATE INDEX launch_sources_by_whole ON launch_sources (part_of);
CREATE INDEX launch_sources_by_item ON launch_sources (item_id);
