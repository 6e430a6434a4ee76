-- +goose Up
-- A launch in a kept workspace names the launch that filled it.
ALTER TABLE launches ADD COLUMN resumes TEXT NOT NULL DEFAULT '';
