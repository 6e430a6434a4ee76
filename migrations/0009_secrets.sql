-- +goose Up
-- The holder is a project for a variable or a secret, and an account for a file or a login.
CREATE TABLE settings (
    holder     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    label      TEXT NOT NULL,
    sealed     BLOB NOT NULL,
    updated_at TIMESTAMP NOT NULL,
    PRIMARY KEY (holder, kind, label)
);

CREATE TABLE launch_settings (
    launch_id TEXT NOT NULL REFERENCES launches (id),
    kind      TEXT NOT NULL,
    label     TEXT NOT NULL,
    PRIMARY KEY (launch_id, kind, label)
);

-- The names of a project's variables and secrets that a person has been told of.
CREATE TABLE seen_variables (
    account_id TEXT NOT NULL REFERENCES accounts (id),
    project_id TEXT NOT NULL REFERENCES projects (id),
    label      TEXT NOT NULL,
    PRIMARY KEY (account_id, project_id, label)
);
