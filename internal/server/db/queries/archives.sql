-- name: FindArchive :one
SELECT * FROM archives WHERE archive_group = ? AND file = ? AND record != '' ORDER BY place LIMIT 1;

-- name: CountArchivesAt :one
SELECT COUNT(*) FROM archives WHERE place = ?;

-- name: ListArchives :many
SELECT * FROM archives ORDER BY used_at DESC, place;

-- name: ReserveArchive :exec
INSERT INTO archives (place, archive_group, file, record, used_at) VALUES (?, ?, ?, '', ?);

-- name: PublishArchive :execrows
UPDATE archives SET record = ? WHERE place = ?;

-- name: TouchArchive :execrows
UPDATE archives SET used_at = ? WHERE place = ?;

-- name: DeleteArchive :exec
DELETE FROM archives WHERE place = ?;

-- name: DeleteArchiveIfUnused :exec
DELETE FROM archives WHERE place = ? AND used_at < ?;

-- name: DeleteArchiveGroup :exec
DELETE FROM archives WHERE archive_group = ?;

-- name: ForgetArchives :exec
DELETE FROM archives;

-- name: CountFinishedErasures :one
SELECT COUNT(*) FROM finished_erasures WHERE source_id = ?;
