-- +goose Up
-- A host path's name is also unique among the project's mounts. dir is as the operator gave it.
CREATE TABLE host_paths (
    project_id TEXT NOT NULL REFERENCES projects (id),
    name       TEXT NOT NULL,
    dir        TEXT NOT NULL,
    read_only  BOOLEAN NOT NULL,
    PRIMARY KEY (project_id, name)
);

-- JSON. A host path is no source, so it has no row in launch_sources.
ALTER TABLE launches ADD COLUMN host_mounts TEXT NOT NULL DEFAULT 'null';
