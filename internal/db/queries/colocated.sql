-- name: HostPaths :many
SELECT * FROM host_paths WHERE project_id = ? ORDER BY name;

-- name: InsertHostPath :exec
INSERT INTO host_paths (project_id, name, dir, read_only) VALUES (?, ?, ?, ?);

-- name: DeleteHostPath :exec
DELETE FROM host_paths WHERE project_id = ? AND name = ?;

-- name: DeleteProjectHostPaths :exec
DELETE FROM host_paths WHERE project_id = ?;

-- name: SetHostMounts :exec
UPDATE launches SET host_mounts = ? WHERE id = ?;

-- name: DeleteLaunchSources :exec
DELETE FROM launch_sources WHERE launch_id = ?;

-- name: DeleteLaunchSettings :exec
DELETE FROM launch_settings WHERE launch_id = ?;

-- name: DeleteLaunch :exec
DELETE FROM launches WHERE id = ?;

-- name: DeleteSessionWithoutLaunches :exec
DELETE FROM sessions WHERE sessions.id = ? AND NOT EXISTS (SELECT 1 FROM launches WHERE launches.session_id = sessions.id);
