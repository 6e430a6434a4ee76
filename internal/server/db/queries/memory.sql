-- name: FindMemorySave :many
SELECT no_room FROM memory_merges WHERE launch_id = ? AND name = ?;

-- name: InsertMemorySave :exec
INSERT INTO memory_merges (launch_id, name, no_room) VALUES (?, ?, ?) ON CONFLICT DO NOTHING;
