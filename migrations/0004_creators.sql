-- +goose Up
-- It is null for a source that is older than this column, which only owners keep.
ALTER TABLE sources ADD COLUMN creator_id TEXT REFERENCES accounts (id);
