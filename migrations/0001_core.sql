-- +goose Up
CREATE TABLE orgs (
    id         TEXT PRIMARY KEY NOT NULL,
    name       TEXT NOT NULL UNIQUE,
    created_at TIMESTAMP NOT NULL
);

-- Removed accounts and projects keep their rows, because sessions name them.
CREATE TABLE accounts (
    id         TEXT PRIMARY KEY NOT NULL,
    org_id     TEXT NOT NULL REFERENCES orgs (id),
    name       TEXT NOT NULL,
    role       TEXT NOT NULL CHECK (role IN ('owner', 'member')),
    operator   BOOLEAN NOT NULL,
    removed    BOOLEAN NOT NULL DEFAULT FALSE,
    created_at TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX accounts_by_name ON accounts (org_id, name) WHERE NOT removed;

CREATE TABLE ssh_keys (
    id          TEXT PRIMARY KEY NOT NULL,
    org_id      TEXT NOT NULL REFERENCES orgs (id),
    account_id  TEXT NOT NULL REFERENCES accounts (id),
    fingerprint TEXT NOT NULL,
    public_key  TEXT NOT NULL,
    comment     TEXT NOT NULL,
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (org_id, fingerprint)
);

-- A source is pending until its first content is in, live while it holds its name, then retired, and
-- erased once its repository has gone. audited_head is the latest of its commits that has a row in the
-- audit log. purge says whether a purge of its history has begun or is done.
CREATE TABLE sources (
    id           TEXT PRIMARY KEY NOT NULL,
    org_id       TEXT NOT NULL REFERENCES orgs (id),
    kind         TEXT NOT NULL,
    name         TEXT NOT NULL,
    description  TEXT NOT NULL,
    state        TEXT NOT NULL,
    audited_head TEXT NOT NULL DEFAULT '',
    purge        TEXT NOT NULL DEFAULT '',
    created_at   TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX sources_by_name ON sources (org_id, kind, name) WHERE state = 'live';

CREATE TABLE projects (
    id         TEXT PRIMARY KEY NOT NULL,
    org_id     TEXT NOT NULL REFERENCES orgs (id),
    name       TEXT NOT NULL,
    repo       TEXT NOT NULL,
    creator_id TEXT NOT NULL REFERENCES accounts (id),
    removed    BOOLEAN NOT NULL DEFAULT FALSE,
    created_at TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX projects_by_name ON projects (org_id, name) WHERE NOT removed;

CREATE TABLE mounts (
    project_id TEXT NOT NULL REFERENCES projects (id),
    name       TEXT NOT NULL,
    source_id  TEXT NOT NULL REFERENCES sources (id),
    read_only  BOOLEAN NOT NULL,
    PRIMARY KEY (project_id, name),
    UNIQUE (source_id, project_id)
);

CREATE TABLE sessions (
    id         TEXT PRIMARY KEY NOT NULL,
    org_id     TEXT NOT NULL REFERENCES orgs (id),
    project_id TEXT NOT NULL REFERENCES projects (id),
    account_id TEXT NOT NULL REFERENCES accounts (id),
    command    TEXT NOT NULL, -- JSON; null in a plan for another executor
    removed    BOOLEAN NOT NULL DEFAULT FALSE,
    created_at TIMESTAMP NOT NULL
);
CREATE INDEX sessions_by_time ON sessions (org_id, created_at);

-- A launch's id is that of its snapshot.
CREATE TABLE launches (
    id         TEXT PRIMARY KEY NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    workspace  TEXT NOT NULL DEFAULT 'null', -- JSON
    note       TEXT NOT NULL DEFAULT '',
    exit_code  INTEGER,
    created_at TIMESTAMP NOT NULL,
    sealed_at  TIMESTAMP,
    ended_at   TIMESTAMP
);
CREATE INDEX launches_by_session ON launches (session_id, created_at);

CREATE TABLE launch_sources (
    archive_key TEXT PRIMARY KEY NOT NULL,
    launch_id   TEXT NOT NULL REFERENCES launches (id),
    source_id   TEXT NOT NULL REFERENCES sources (id),
    position    INTEGER NOT NULL,
    revision    TEXT NOT NULL, -- JSON, as the plan gave it
    delivery    TEXT NOT NULL,
    reason      TEXT NOT NULL,
    UNIQUE (launch_id, position)
);
CREATE INDEX launch_sources_by_source ON launch_sources (source_id);

-- Rows hold names rather than ids, so that they read the same whatever is renamed or removed later.
CREATE TABLE audit (
    id      INTEGER PRIMARY KEY,
    org_id  TEXT NOT NULL REFERENCES orgs (id),
    at      TIMESTAMP NOT NULL,
    actor   TEXT NOT NULL,
    door    TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL
);
CREATE INDEX audit_by_org ON audit (org_id, id);
