-- +goose Up
-- A cluster keeps each repository's state here, and its packfiles in the bucket. One machine leaves these tables empty.
-- The row of a deleted repository stays, with no head, so that a node that was down learns of the deletion.
-- epoch is 0 until objects are dropped, and is then set above that of every other row. packfiles is a list in JSON.
-- summary describes the head in JSON, for a node that has not downloaded it. It may be empty.
CREATE TABLE repositories (
    source_id  TEXT COLLATE "C" PRIMARY KEY NOT NULL,
    version    BIGINT NOT NULL,
    epoch      BIGINT NOT NULL,
    generation BIGINT NOT NULL,
    head       TEXT COLLATE "C" NOT NULL,
    packfiles  TEXT COLLATE "C" NOT NULL,
    pushes     BIGINT NOT NULL,
    summary    TEXT COLLATE "C" NOT NULL
);
CREATE INDEX repositories_by_epoch ON repositories (epoch);

-- The records of git pushes, which one machine keeps in mend-pushes/. They are numbered from 1.
CREATE TABLE repository_pushes (
    source_id TEXT COLLATE "C" NOT NULL,
    number    BIGINT NOT NULL,
    record    BYTEA NOT NULL,
    PRIMARY KEY (source_id, number)
);

-- Packfiles that a repository has lately stopped naming.
CREATE TABLE replaced_packfiles (
    source_id   TEXT COLLATE "C" NOT NULL,
    object_key  TEXT COLLATE "C" NOT NULL,
    replaced_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (source_id, object_key)
);
