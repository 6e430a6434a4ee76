-- +goose Up
-- A source of a scoped kind belongs to a project, a person or both. The ids are empty for the organization's own.
ALTER TABLE sources ADD COLUMN scope_project TEXT NOT NULL DEFAULT '';
ALTER TABLE sources ADD COLUMN scope_account TEXT NOT NULL DEFAULT '';
DROP INDEX sources_by_name;
CREATE UNIQUE INDEX sources_by_name ON sources (org_id, kind, name, scope_project, scope_account) WHERE state = 'live';
