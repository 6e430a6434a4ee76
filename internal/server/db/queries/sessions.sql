-- name: InsertSession :exec
INSERT INTO sessions (id, org_id, project_id, account_id, command, created_at, asked_pack, asked_no_pack, asked_handoff, agent)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: RemoveSession :exec
UPDATE sessions SET removed = TRUE WHERE id = ?;

-- name: ReviveSession :exec
UPDATE sessions SET removed = FALSE WHERE id = ? AND removed;

-- name: ListSessions :many
SELECT sqlc.embed(sessions), projects.name AS project, accounts.name AS account, launches.id AS latest, launches.exit_code
FROM sessions
JOIN projects ON projects.id = sessions.project_id
JOIN accounts ON accounts.id = sessions.account_id
JOIN launches ON launches.id = (SELECT l.id FROM launches l WHERE l.session_id = sessions.id ORDER BY l.created_at DESC LIMIT 1)
WHERE sessions.id IN (sqlc.slice(ids))
ORDER BY sessions.created_at DESC, sessions.id DESC;

-- name: SessionsWithPrefix :many
-- The expression on org_id keeps SQLite from going through all the sessions of the organization.
SELECT id FROM sessions WHERE id >= @id_from AND id <= @id_to AND org_id || '' = CAST(@org AS TEXT) LIMIT 2;

-- name: InsertLaunch :exec
INSERT INTO launches (id, session_id, created_at, sealed_at, resumes, program) VALUES (?, ?, ?, ?, ?, ?);

-- name: SealLaunch :exec
UPDATE launches SET workspace = ?, note = ?, sealed_at = ? WHERE id = ?;

-- name: EndLaunch :exec
UPDATE launches SET exit_code = ?, ended_at = ? WHERE id = ?;

-- name: FindLaunches :many
-- Either database would start from all the sessions of the organization. The cross join keeps SQLite from that, and the
-- CASE keeps PostgreSQL, which takes a plain comparison to leave only a few sessions.
SELECT sqlc.embed(launches), sqlc.embed(sessions), projects.name AS project, accounts.name AS account
FROM launches
CROSS JOIN sessions
JOIN projects ON projects.id = sessions.project_id
JOIN accounts ON accounts.id = sessions.account_id
WHERE sessions.id = launches.session_id AND CASE WHEN sessions.org_id = CAST(@org AS TEXT) THEN TRUE ELSE FALSE END
  AND launches.id >= @id_from AND launches.id <= @id_to ORDER BY launches.id LIMIT 2;

-- name: SessionLaunches :many
SELECT * FROM launches WHERE session_id = ? ORDER BY created_at;

-- name: InsertLaunchSource :exec
INSERT INTO launch_sources (archive_key, launch_id, source_id, position, revision, delivery, reason, part_of, item_id, packing)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: SetDelivery :exec
UPDATE launch_sources SET delivery = ?, reason = ? WHERE archive_key = ?;

-- name: LaunchSources :many
SELECT * FROM launch_sources WHERE launch_id = ? AND part_of = '' ORDER BY position;

-- name: LaunchRows :many
SELECT * FROM launch_sources WHERE launch_id = ? ORDER BY position;

-- name: LaunchSourceByKey :one
-- The row of an item is no archive: its revision is that of a whole source, of which the launch got a part.
SELECT sqlc.embed(launch_sources), sessions.org_id, sessions.account_id
FROM launch_sources
JOIN launches ON launches.id = launch_sources.launch_id
JOIN sessions ON sessions.id = launches.session_id
WHERE launch_sources.archive_key = ? AND launch_sources.part_of = '';
