-- +goose Up
-- The schema that migrations 0001 to 0024 make in SQLite. They explain the tables and columns.
-- Text has the collation "C", because queries find a prefix as a range of bytes.

CREATE TABLE orgs (
    id            TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    name          TEXT COLLATE "C" NOT NULL UNIQUE,
    created_at    TIMESTAMPTZ NOT NULL,
    records_reads BOOLEAN NOT NULL DEFAULT TRUE
);

CREATE TABLE accounts (
    id         TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    org_id     TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    name       TEXT COLLATE "C" NOT NULL,
    role       TEXT COLLATE "C" NOT NULL CHECK (role IN ('owner', 'member')),
    operator   BOOLEAN NOT NULL,
    removed    BOOLEAN NOT NULL DEFAULT FALSE,
    created_at TIMESTAMPTZ NOT NULL
);
CREATE UNIQUE INDEX accounts_by_name ON accounts (org_id, name) WHERE NOT removed;

CREATE TABLE ssh_keys (
    id          TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    org_id      TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    account_id  TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    fingerprint TEXT COLLATE "C" NOT NULL,
    public_key  TEXT COLLATE "C" NOT NULL,
    comment     TEXT COLLATE "C" NOT NULL,
    created_at  TIMESTAMPTZ NOT NULL,
    limited     BOOLEAN NOT NULL DEFAULT FALSE,
    UNIQUE (org_id, fingerprint)
);

CREATE TABLE sources (
    id            TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    org_id        TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    kind          TEXT COLLATE "C" NOT NULL,
    name          TEXT COLLATE "C" NOT NULL,
    description   TEXT COLLATE "C" NOT NULL,
    state         TEXT COLLATE "C" NOT NULL,
    audited_head  TEXT COLLATE "C" NOT NULL DEFAULT '',
    purge         TEXT COLLATE "C" NOT NULL DEFAULT '',
    created_at    TIMESTAMPTZ NOT NULL,
    creator_id    TEXT COLLATE "C" REFERENCES accounts (id),
    scope_project TEXT COLLATE "C" NOT NULL DEFAULT '',
    scope_account TEXT COLLATE "C" NOT NULL DEFAULT '',
    max_file      BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX sources_by_name ON sources (org_id, kind, name, scope_project, scope_account) WHERE state = 'live';

CREATE TABLE projects (
    id            TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    org_id        TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    name          TEXT COLLATE "C" NOT NULL,
    repo          TEXT COLLATE "C" NOT NULL,
    creator_id    TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    removed       BOOLEAN NOT NULL DEFAULT FALSE,
    created_at    TIMESTAMPTZ NOT NULL,
    maintainer_id TEXT COLLATE "C" REFERENCES accounts (id)
);
CREATE UNIQUE INDEX projects_by_name ON projects (org_id, name) WHERE NOT removed;

CREATE TABLE sessions (
    id            TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    org_id        TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    project_id    TEXT COLLATE "C" NOT NULL REFERENCES projects (id),
    account_id    TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    command       TEXT COLLATE "C" NOT NULL,
    removed       BOOLEAN NOT NULL DEFAULT FALSE,
    created_at    TIMESTAMPTZ NOT NULL,
    asked_pack    TEXT COLLATE "C" NOT NULL DEFAULT '',
    asked_no_pack BOOLEAN NOT NULL DEFAULT FALSE,
    asked_handoff TEXT COLLATE "C" NOT NULL DEFAULT '',
    title         TEXT COLLATE "C" NOT NULL DEFAULT '',
    given_title   TEXT COLLATE "C" NOT NULL DEFAULT '',
    agent         TEXT COLLATE "C" NOT NULL DEFAULT ''
);
CREATE INDEX sessions_by_time ON sessions (org_id, created_at);
CREATE INDEX sessions_by_account ON sessions (org_id, account_id, created_at, id);
CREATE INDEX sessions_by_project ON sessions (org_id, project_id, created_at, id);
CREATE INDEX sessions_by_agent ON sessions (org_id, agent, created_at, id);
CREATE INDEX sessions_by_project_and_account ON sessions (org_id, project_id, account_id, created_at, id);

CREATE TABLE launches (
    id          TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    session_id  TEXT COLLATE "C" NOT NULL REFERENCES sessions (id),
    workspace   TEXT COLLATE "C" NOT NULL DEFAULT 'null',
    note        TEXT COLLATE "C" NOT NULL DEFAULT '',
    exit_code   BIGINT,
    created_at  TIMESTAMPTZ NOT NULL,
    sealed_at   TIMESTAMPTZ,
    ended_at    TIMESTAMPTZ,
    resumes     TEXT COLLATE "C" NOT NULL DEFAULT '',
    program     TEXT COLLATE "C" NOT NULL DEFAULT '',
    host_mounts TEXT COLLATE "C" NOT NULL DEFAULT 'null'
);
CREATE INDEX launches_by_session ON launches (session_id, created_at);

CREATE TABLE launch_sources (
    archive_key TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    launch_id   TEXT COLLATE "C" NOT NULL REFERENCES launches (id),
    source_id   TEXT COLLATE "C" NOT NULL REFERENCES sources (id),
    position    BIGINT NOT NULL,
    revision    TEXT COLLATE "C" NOT NULL,
    delivery    TEXT COLLATE "C" NOT NULL,
    reason      TEXT COLLATE "C" NOT NULL,
    part_of     TEXT COLLATE "C" NOT NULL DEFAULT '',
    item_id     TEXT COLLATE "C" NOT NULL DEFAULT '',
    packing     TEXT COLLATE "C" NOT NULL DEFAULT '{}',
    UNIQUE (launch_id, position)
);
CREATE INDEX launch_sources_by_source ON launch_sources (source_id);
CREATE INDEX launch_sources_by_whole ON launch_sources (part_of);
CREATE INDEX launch_sources_by_item ON launch_sources (item_id);

CREATE TABLE audit (
    id      BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    org_id  TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    at      TIMESTAMPTZ NOT NULL,
    actor   TEXT COLLATE "C" NOT NULL,
    door    TEXT COLLATE "C" NOT NULL,
    action  TEXT COLLATE "C" NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    detail  TEXT COLLATE "C" NOT NULL
);
CREATE INDEX audit_by_org ON audit (org_id, id);

CREATE TABLE upstreams (
    source_id      TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES sources (id) ON DELETE CASCADE,
    url            TEXT COLLATE "C" NOT NULL,
    ref            TEXT COLLATE "C" NOT NULL,
    path           TEXT COLLATE "C" NOT NULL,
    fetched_at     TIMESTAMPTZ NOT NULL,
    failure        TEXT COLLATE "C" NOT NULL DEFAULT 'null',
    skipped_commit TEXT COLLATE "C" NOT NULL DEFAULT ''
);

CREATE TABLE host_keys (
    org_id              TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    host                TEXT COLLATE "C" NOT NULL,
    key_type            TEXT COLLATE "C" NOT NULL,
    fingerprint         TEXT COLLATE "C" NOT NULL,
    offered_key_type    TEXT COLLATE "C" NOT NULL DEFAULT '',
    offered_fingerprint TEXT COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (org_id, host)
);

CREATE TABLE git_keys (
    account_id TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES accounts (id),
    public_key TEXT COLLATE "C" NOT NULL,
    sealed     BYTEA NOT NULL
);

CREATE TABLE git_tokens (
    account_id TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    host       TEXT COLLATE "C" NOT NULL,
    login      TEXT COLLATE "C" NOT NULL,
    sealed     BYTEA NOT NULL,
    created_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (account_id, host)
);

CREATE TABLE logins (
    token_hash TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    purpose    TEXT COLLATE "C" NOT NULL,
    account_id TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    expires_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE invites (
    id         TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    token_hash TEXT COLLATE "C" NOT NULL UNIQUE,
    org_id     TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    role       TEXT COLLATE "C" NOT NULL,
    creator_id TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    created_at TIMESTAMPTZ NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE items (
    source_id  TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES sources (id) ON DELETE CASCADE,
    origin     TEXT COLLATE "C" NOT NULL,
    target_id  TEXT COLLATE "C" NOT NULL,
    pinned     TEXT COLLATE "C" NOT NULL,
    fetched_at TIMESTAMPTZ,
    failure    TEXT COLLATE "C" NOT NULL
);

CREATE TABLE default_packs (
    project_id TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES projects (id),
    source_id  TEXT COLLATE "C" NOT NULL REFERENCES sources (id)
);

CREATE TABLE handoffs (
    launch_id        TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES launches (id),
    edits            BIGINT NOT NULL DEFAULT 0,
    updated_at       TIMESTAMPTZ NOT NULL,
    sealed_title     BYTEA,
    sealed_text      BYTEA,
    session_title    TEXT COLLATE "C" NOT NULL DEFAULT '',
    titled_by_prompt BOOLEAN NOT NULL DEFAULT FALSE,
    work             TEXT COLLATE "C" NOT NULL DEFAULT 'null'
);

CREATE TABLE settings (
    holder     TEXT COLLATE "C" NOT NULL,
    kind       TEXT COLLATE "C" NOT NULL,
    label      TEXT COLLATE "C" NOT NULL,
    sealed     BYTEA NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (holder, kind, label)
);

CREATE TABLE launch_settings (
    launch_id TEXT COLLATE "C" NOT NULL REFERENCES launches (id),
    kind      TEXT COLLATE "C" NOT NULL,
    label     TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (launch_id, kind, label)
);

CREATE TABLE seen_variables (
    account_id TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    project_id TEXT COLLATE "C" NOT NULL REFERENCES projects (id),
    label      TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (account_id, project_id, label)
);

CREATE TABLE states (
    session_id     TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES sessions (id),
    launch_id      TEXT COLLATE "C" NOT NULL REFERENCES launches (id),
    files          BIGINT NOT NULL,
    unpacked_bytes BIGINT NOT NULL,
    sealed         BYTEA NOT NULL
);

CREATE TABLE memory_merges (
    launch_id TEXT COLLATE "C" NOT NULL REFERENCES launches (id),
    name      TEXT COLLATE "C" NOT NULL,
    no_room   TEXT COLLATE "C" NOT NULL DEFAULT '[]',
    PRIMARY KEY (launch_id, name)
);

CREATE TABLE retired_settings (
    seq    BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    holder TEXT COLLATE "C" NOT NULL,
    kind   TEXT COLLATE "C" NOT NULL,
    label  TEXT COLLATE "C" NOT NULL,
    sealed BYTEA NOT NULL
);
CREATE INDEX retired_settings_by_holder ON retired_settings (holder);

CREATE TABLE session_repos (
    session_id TEXT COLLATE "C" NOT NULL REFERENCES sessions (id),
    name       TEXT COLLATE "C" NOT NULL,
    repo       TEXT COLLATE "C" NOT NULL,
    branch     TEXT COLLATE "C" NOT NULL,
    head       TEXT COLLATE "C" NOT NULL,
    added_at   TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (session_id, name)
);

CREATE TABLE host_paths (
    project_id TEXT COLLATE "C" NOT NULL REFERENCES projects (id),
    name       TEXT COLLATE "C" NOT NULL,
    dir        TEXT COLLATE "C" NOT NULL,
    read_only  BOOLEAN NOT NULL,
    PRIMARY KEY (project_id, name)
);

CREATE TABLE unstored_files (
    source_id   TEXT COLLATE "C" NOT NULL REFERENCES sources (id),
    path        TEXT COLLATE "C" NOT NULL,
    reason      TEXT COLLATE "C" NOT NULL,
    size        BIGINT NOT NULL,
    last_stored TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (source_id, path)
);

CREATE TABLE observations (
    seq       BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    launch_id TEXT COLLATE "C" NOT NULL UNIQUE REFERENCES launches (id),
    coverage  TEXT COLLATE "C" NOT NULL,
    has_gaps  BOOLEAN NOT NULL
);

CREATE TABLE file_versions (
    id        BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    source_id TEXT COLLATE "C" NOT NULL REFERENCES sources (id),
    path      TEXT COLLATE "C" NOT NULL,
    blob_id   TEXT COLLATE "C" NOT NULL,
    UNIQUE (source_id, path, blob_id)
);

CREATE TABLE file_reads (
    seq         BIGINT NOT NULL REFERENCES observations (seq),
    position    BIGINT NOT NULL,
    version_id  BIGINT NOT NULL REFERENCES file_versions (id),
    launched_at BIGINT NOT NULL,
    via         TEXT COLLATE "C" NOT NULL,
    calls       BIGINT NOT NULL,
    first_at    BIGINT NOT NULL,
    PRIMARY KEY (seq, position, version_id)
);
CREATE INDEX file_reads_by_version ON file_reads (version_id, launched_at, seq);

CREATE TABLE searches (
    seq       BIGINT NOT NULL REFERENCES observations (seq),
    position  BIGINT NOT NULL,
    path      TEXT COLLATE "C" NOT NULL,
    source_id TEXT COLLATE "C" NOT NULL REFERENCES sources (id),
    via       TEXT COLLATE "C" NOT NULL,
    calls     BIGINT NOT NULL,
    first_at  BIGINT NOT NULL,
    PRIMARY KEY (seq, position, path)
);
CREATE INDEX searches_by_source ON searches (source_id, path);

CREATE TABLE launch_commits (
    launch_id TEXT COLLATE "C" NOT NULL REFERENCES launches (id),
    commit_id TEXT COLLATE "C" NOT NULL,
    org_id    TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    patch_id  TEXT COLLATE "C" NOT NULL,
    subject   TEXT COLLATE "C" NOT NULL,
    branch    TEXT COLLATE "C" NOT NULL,
    made_at   TIMESTAMPTZ NOT NULL,
    position  BIGINT NOT NULL,
    possible  BOOLEAN NOT NULL,
    PRIMARY KEY (launch_id, commit_id)
);
CREATE INDEX launch_commits_by_id ON launch_commits (org_id, commit_id);
CREATE INDEX launch_commits_by_patch ON launch_commits (org_id, patch_id);

CREATE TABLE launch_squashes (
    launch_id TEXT COLLATE "C" NOT NULL,
    patch_id  TEXT COLLATE "C" NOT NULL,
    commit_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (launch_id, patch_id),
    FOREIGN KEY (launch_id, commit_id) REFERENCES launch_commits (launch_id, commit_id)
);
CREATE INDEX launch_squashes_by_patch ON launch_squashes (patch_id);

CREATE TABLE session_words (
    session_id TEXT COLLATE "C" NOT NULL REFERENCES sessions (id),
    word       TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (session_id, word)
);
CREATE INDEX session_words_by_word ON session_words (word);

CREATE TABLE usage_sources (
    org_id     TEXT COLLATE "C" NOT NULL,
    project_id TEXT COLLATE "C" NOT NULL,
    day        BIGINT NOT NULL,
    source_id  TEXT COLLATE "C" NOT NULL,
    given      BIGINT NOT NULL,
    observed   BIGINT NOT NULL,
    opened     BIGINT NOT NULL,
    last_read  BIGINT NOT NULL,
    PRIMARY KEY (org_id, project_id, day, source_id)
);

CREATE TABLE usage_holdings (
    source_id  TEXT COLLATE "C" NOT NULL,
    project_id TEXT COLLATE "C" NOT NULL,
    day        BIGINT NOT NULL,
    holding    TEXT COLLATE "C" NOT NULL,
    given      BIGINT NOT NULL,
    observed   BIGINT NOT NULL,
    PRIMARY KEY (source_id, project_id, day, holding)
);

CREATE TABLE usage_files (
    source_id  TEXT COLLATE "C" NOT NULL,
    project_id TEXT COLLATE "C" NOT NULL,
    day        BIGINT NOT NULL,
    path       TEXT COLLATE "C" NOT NULL,
    observed   BIGINT NOT NULL,
    opened     BIGINT NOT NULL,
    last_read  BIGINT NOT NULL,
    PRIMARY KEY (source_id, project_id, day, path)
);

CREATE TABLE uncounted_launches (
    launch_id TEXT COLLATE "C" PRIMARY KEY NOT NULL
);

CREATE TABLE proposals (
    id          TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    org_id      TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    source_id   TEXT COLLATE "C" NOT NULL REFERENCES sources (id),
    account_id  TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    session_id  TEXT COLLATE "C" NOT NULL,
    launch_id   TEXT COLLATE "C" NOT NULL,
    base        TEXT COLLATE "C" NOT NULL,
    base_given  BOOLEAN NOT NULL,
    message     TEXT COLLATE "C" NOT NULL,
    digest      TEXT COLLATE "C" NOT NULL,
    files       BIGINT NOT NULL,
    bytes       BIGINT NOT NULL,
    created_at  TIMESTAMPTZ NOT NULL,
    state       TEXT COLLATE "C" NOT NULL DEFAULT 'open',
    decided_by  TEXT COLLATE "C" NOT NULL DEFAULT '',
    decided_at  TIMESTAMPTZ,
    reason      TEXT COLLATE "C" NOT NULL DEFAULT '',
    accepted_as TEXT COLLATE "C" NOT NULL DEFAULT ''
);
CREATE INDEX proposals_by_time ON proposals (org_id, created_at);
CREATE INDEX proposals_by_source ON proposals (source_id, state);
CREATE INDEX proposals_by_account ON proposals (account_id, state);

CREATE TABLE proposal_files (
    proposal_id TEXT COLLATE "C" NOT NULL REFERENCES proposals (id),
    path        TEXT COLLATE "C" NOT NULL,
    mode        BIGINT NOT NULL,
    blob_id     TEXT COLLATE "C" NOT NULL,
    content     BYTEA,
    PRIMARY KEY (proposal_id, path)
);

CREATE TABLE mounts (
    project_id TEXT COLLATE "C" NOT NULL REFERENCES projects (id),
    name       TEXT COLLATE "C" NOT NULL,
    source_id  TEXT COLLATE "C" NOT NULL REFERENCES sources (id),
    read_only  BOOLEAN NOT NULL,
    part       TEXT COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (project_id, name),
    UNIQUE (source_id, project_id, part)
);

CREATE TABLE schedules (
    source_id  TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES sources (id) ON DELETE CASCADE,
    account_id TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    minutes    BIGINT NOT NULL,
    next_at    TIMESTAMPTZ NOT NULL,
    failures   BIGINT NOT NULL DEFAULT 0,
    stopped    BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE key_sources (
    key_id    TEXT COLLATE "C" NOT NULL REFERENCES ssh_keys (id) ON DELETE CASCADE,
    source_id TEXT COLLATE "C" NOT NULL REFERENCES sources (id),
    PRIMARY KEY (key_id, source_id)
);

CREATE TABLE recovery_links (
    account_id TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES accounts (id),
    token_hash TEXT COLLATE "C" NOT NULL UNIQUE,
    creator_id TEXT COLLATE "C" NOT NULL REFERENCES accounts (id),
    expires_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE farewells (
    proof      TEXT COLLATE "C" NOT NULL,
    org_id     TEXT COLLATE "C" NOT NULL REFERENCES orgs (id),
    name       TEXT COLLATE "C" NOT NULL,
    reason     TEXT COLLATE "C" NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (proof, org_id)
);
