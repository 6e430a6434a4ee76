-- +goose Up
-- Only a cluster fills these tables.

-- The work that a node has in hand, which counts while that node lives. A row whose node is 0 is a lease, which counts until expires_at.
CREATE TABLE marks (
    name       TEXT COLLATE "C" NOT NULL,
    node       BIGINT NOT NULL,
    expires_at TIMESTAMPTZ,
    PRIMARY KEY (name, node)
);

-- The erased sources of which a node has made sure that nothing is left.
CREATE TABLE finished_erasures (
    source_id TEXT COLLATE "C" PRIMARY KEY NOT NULL REFERENCES sources (id)
);

-- Every node looks for these every few seconds.
CREATE INDEX sources_unfinished ON sources (id) WHERE state IN ('pending', 'erased') OR purge = 'begun';
