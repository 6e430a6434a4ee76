-- name: ClusterIdentity :one
SELECT id, bucket_marked FROM cluster_identity;

-- name: InsertClusterIdentity :exec
INSERT INTO cluster_identity (only_row, id, bucket_marked) VALUES (1, ?, FALSE) ON CONFLICT DO NOTHING;

-- name: SetBucketMarked :exec
UPDATE cluster_identity SET bucket_marked = TRUE;

-- name: ClusterKeys :many
SELECT file, digest FROM cluster_keys ORDER BY file;

-- name: InsertClusterKey :exec
INSERT INTO cluster_keys (file, digest) VALUES (?, ?) ON CONFLICT DO NOTHING;

-- name: DeleteClusterKeys :exec
DELETE FROM cluster_keys;

-- name: DoorNote :one
SELECT sealed FROM door_notes WHERE shelf = ? AND label = ? AND expires_at > ?;

-- name: PutDoorNote :exec
INSERT INTO door_notes (shelf, label, owner, sealed, expires_at) VALUES (?, ?, ?, ?, ?)
ON CONFLICT (shelf, label) DO UPDATE SET owner = excluded.owner, sealed = excluded.sealed, expires_at = excluded.expires_at;

-- name: DeleteDoorNotesOf :exec
DELETE FROM door_notes WHERE shelf = ? AND owner = ?;

-- name: DeleteDoorNotesUntil :exec
DELETE FROM door_notes WHERE shelf = ? AND expires_at <= ?;

-- name: DoorNoteSizes :many
SELECT expires_at, CAST(length(sealed) AS BIGINT) AS size FROM door_notes WHERE shelf = ? ORDER BY expires_at DESC LIMIT ?;

-- name: ClientRestedAt :one
SELECT rested_at FROM door_attempts WHERE client = ?;

-- name: SetClientRestedAt :exec
INSERT INTO door_attempts (client, rested_at) VALUES (?, ?) ON CONFLICT (client) DO UPDATE SET rested_at = excluded.rested_at;

-- name: DeleteRestedClients :exec
DELETE FROM door_attempts WHERE rested_at <= ?;
