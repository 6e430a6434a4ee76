-- name: SettingsOf :many
SELECT * FROM settings WHERE holder = ? ORDER BY label, kind;

-- name: PutSetting :exec
INSERT INTO settings (holder, kind, label, sealed, updated_at) VALUES (?, ?, ?, ?, ?);

-- name: DeleteSetting :exec
DELETE FROM settings WHERE holder = ? AND kind = ? AND label = ?;

-- name: DeleteSettingsOf :exec
DELETE FROM settings WHERE holder = ?;

-- name: LaunchSettings :many
SELECT * FROM launch_settings WHERE launch_id = ? ORDER BY label;

-- name: InsertLaunchSetting :exec
INSERT INTO launch_settings (launch_id, kind, label) VALUES (?, ?, ?) ON CONFLICT DO NOTHING;

-- name: SeeVariable :execrows
INSERT INTO seen_variables (account_id, project_id, label) VALUES (?, ?, ?) ON CONFLICT DO NOTHING;

-- name: RetiredSettingsOf :many
SELECT * FROM retired_settings WHERE holder = ? ORDER BY seq;

-- name: RetireSetting :exec
INSERT INTO retired_settings (holder, kind, label, sealed) VALUES (?, ?, ?, ?);

-- name: TrimRetiredSettings :exec
DELETE FROM retired_settings WHERE seq IN (
    SELECT r.seq FROM retired_settings r WHERE r.holder = ? ORDER BY r.seq DESC LIMIT 9223372036854775807 OFFSET ?
);
