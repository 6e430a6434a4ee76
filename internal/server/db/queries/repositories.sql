-- name: RepositoryOf :one
SELECT * FROM repositories WHERE source_id = ?;

-- name: PutRepository :exec
INSERT INTO repositories (source_id, version, epoch, generation, head, packfiles, pushes, summary) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (source_id) DO UPDATE SET version = excluded.version, epoch = excluded.epoch, generation = excluded.generation,
    head = excluded.head, packfiles = excluded.packfiles, pushes = excluded.pushes, summary = excluded.summary;

-- name: LatestEpoch :one
SELECT CAST(COALESCE(MAX(epoch), 0) AS BIGINT) FROM repositories;

-- name: RepositoriesPastEpoch :many
SELECT source_id, epoch FROM repositories WHERE epoch > ? ORDER BY epoch;

-- name: InsertRepositoryPush :exec
INSERT INTO repository_pushes (source_id, number, record) VALUES (?, ?, ?);

-- name: RepositoryPushesAfter :many
SELECT record FROM repository_pushes WHERE source_id = ? AND number > ? ORDER BY number;

-- name: DeleteRepositoryPushes :exec
DELETE FROM repository_pushes WHERE source_id = ?;

-- name: InsertReplacedPackfile :exec
INSERT INTO replaced_packfiles (source_id, object_key, replaced_at) VALUES (?, ?, ?);

-- name: ReplacedPackfiles :many
SELECT object_key, replaced_at FROM replaced_packfiles WHERE source_id = ?;

-- name: DeleteReplacedPackfiles :exec
DELETE FROM replaced_packfiles WHERE source_id = ? AND replaced_at <= ?;

-- name: ForgetRepositories :exec
DELETE FROM repositories;

-- name: ForgetRepositoryPushes :exec
DELETE FROM repository_pushes;

-- name: ForgetReplacedPackfiles :exec
DELETE FROM replaced_packfiles;
