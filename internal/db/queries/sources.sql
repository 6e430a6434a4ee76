-- name: InsertSource :one
INSERT INTO sources (id, org_id, kind, name, description, state, creator_id, created_at) VALUES (?, ?, ?, ?, ?, 'pending', ?, ?) RETURNING *;

-- name: SetSourceState :exec
UPDATE sources SET state = ? WHERE id = ?;

-- name: SetSourceDescription :exec
UPDATE sources SET description = ? WHERE id = ?;

-- name: SetAuditedHead :exec
UPDATE sources SET audited_head = ? WHERE id = ?;

-- name: DeletePendingSource :exec
DELETE FROM sources WHERE id = ? AND state = 'pending';

-- name: SourceByID :one
SELECT * FROM sources WHERE id = ?;

-- name: LiveSource :one
SELECT * FROM sources WHERE org_id = ? AND kind = ? AND name = ? AND state = 'live';

-- name: LiveSources :many
SELECT * FROM sources WHERE org_id = ? AND kind = ? AND state = 'live' ORDER BY name;

-- name: AllSources :many
SELECT * FROM sources WHERE org_id = ? ORDER BY kind, name, created_at;

-- name: SetPurgeState :exec
UPDATE sources SET purge = ? WHERE id = ?;

-- name: SourcesEverNamed :many
SELECT * FROM sources WHERE org_id = ? AND kind = ? AND name = ? AND state != 'pending';

-- name: EraseIfUnused :execrows
UPDATE sources SET state = 'erased'
WHERE sources.id = ? AND state = 'retired' AND NOT EXISTS (SELECT 1 FROM launch_sources WHERE source_id = sources.id OR item_id = sources.id);

-- name: DeliveredRevisions :many
SELECT launch_id, revision FROM launch_sources WHERE source_id = ? AND delivery != 'left_out';
