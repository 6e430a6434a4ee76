-- +goose Up

-- The projects that a session added while it ran. They are named as they were then, and outlive their removal.
CREATE TABLE session_repos (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    name       TEXT NOT NULL,
    repo       TEXT NOT NULL,
    branch     TEXT NOT NULL,
    head       TEXT NOT NULL,
    added_at   TIMESTAMP NOT NULL,
    PRIMARY KEY (session_id, name)
);
