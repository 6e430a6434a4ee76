-- name: UncountedLaunches :many
SELECT launch_id FROM uncounted_launches ORDER BY launch_id LIMIT ?;

-- name: DeleteUncountedLaunches :exec
DELETE FROM uncounted_launches WHERE launch_id <= ?;

-- name: LaunchToCount :one
SELECT launches.created_at, launches.sealed_at, sessions.org_id, sessions.project_id, sessions.command
FROM launches JOIN sessions ON sessions.id = launches.session_id WHERE launches.id = ?;

-- name: AddSourceUsage :exec
INSERT INTO usage_sources (org_id, project_id, day, source_id, given, observed, opened, last_read) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (org_id, project_id, day, source_id) DO UPDATE
SET given = usage_sources.given + excluded.given, observed = usage_sources.observed + excluded.observed, opened = usage_sources.opened + excluded.opened,
    last_read = CASE WHEN excluded.last_read > usage_sources.last_read THEN excluded.last_read ELSE usage_sources.last_read END;

-- name: AddHoldingUsage :exec
INSERT INTO usage_holdings (source_id, project_id, day, holding, given, observed) VALUES (?, ?, ?, ?, ?, ?)
ON CONFLICT (source_id, project_id, day, holding) DO UPDATE
SET given = usage_holdings.given + excluded.given, observed = usage_holdings.observed + excluded.observed;

-- name: CountHoldingRows :one
SELECT count(*) FROM usage_holdings WHERE source_id = ? AND project_id = ? AND day = ? AND holding = ?;

-- name: AddFileUsage :exec
INSERT INTO usage_files (source_id, project_id, day, path, observed, opened, last_read) VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (source_id, project_id, day, path) DO UPDATE
SET observed = usage_files.observed + excluded.observed, opened = usage_files.opened + excluded.opened,
    last_read = CASE WHEN excluded.last_read > usage_files.last_read THEN excluded.last_read ELSE usage_files.last_read END;

-- name: UsageByDay :many
SELECT * FROM usage_sources WHERE org_id = @org_id AND project_id = @project_id AND day >= @since AND source_id = @source_id ORDER BY day;

-- name: UsageBySource :many
SELECT source_id, CAST(SUM(given) AS BIGINT) AS given, CAST(SUM(observed) AS BIGINT) AS observed, CAST(SUM(opened) AS BIGINT) AS opened,
       CAST(MAX(last_read) AS BIGINT) AS last_read
FROM usage_sources WHERE org_id = @org_id AND project_id = @project_id AND day >= @since AND source_id != '' GROUP BY source_id;

-- name: UsageByHolding :many
SELECT holding, CAST(SUM(given) AS BIGINT) AS given, CAST(SUM(observed) AS BIGINT) AS observed
FROM usage_holdings WHERE source_id = @source_id AND project_id = @project_id AND day >= @since AND day <= @until GROUP BY holding;

-- name: UsageByFile :many
SELECT path, CAST(SUM(observed) AS BIGINT) AS observed, CAST(SUM(opened) AS BIGINT) AS opened, CAST(MAX(last_read) AS BIGINT) AS last_read
FROM usage_files WHERE source_id = @source_id AND project_id = @project_id AND day >= @since GROUP BY path;

-- name: UsagePaths :many
SELECT DISTINCT path FROM usage_files WHERE source_id = ?;

-- name: DeleteFileUsage :exec
DELETE FROM usage_files WHERE source_id = @source_id AND path IN (sqlc.slice(paths));

-- name: DeleteHoldingUsage :exec
DELETE FROM usage_holdings WHERE source_id = @source_id AND holding IN (sqlc.slice(holdings));

-- name: ProjectNameByID :one
SELECT name FROM projects WHERE id = ?;

-- name: FileVersionsInRange :many
SELECT * FROM file_versions WHERE source_id = @source_id AND path >= @path_from AND path < @path_to;

-- name: ReadersOfVersion :many
SELECT DISTINCT launched_at, seq FROM file_reads
WHERE version_id = @version_id AND launched_at >= @oldest AND launched_at <= @before_at AND (launched_at < @before_at OR seq < @before_seq)
ORDER BY launched_at DESC, seq DESC LIMIT @max_rows;

-- name: LaunchReadsInRange :many
SELECT sqlc.embed(file_reads), sqlc.embed(file_versions) FROM file_reads CROSS JOIN file_versions
WHERE file_versions.id = file_reads.version_id AND file_reads.seq = @seq AND file_reads.version_id >= @id_from AND file_reads.version_id <= @id_to
ORDER BY file_reads.first_at, file_reads.position, file_versions.path;

-- name: VersionsReadBy :many
SELECT file_reads.version_id FROM observations JOIN file_reads ON file_reads.seq = observations.seq WHERE observations.launch_id = ?;

-- name: ObservedLaunch :one
SELECT launches.id, launches.created_at, launches.program, sqlc.embed(sessions), projects.name AS project, accounts.name AS account
FROM observations
JOIN launches ON launches.id = observations.launch_id
JOIN sessions ON sessions.id = launches.session_id
JOIN projects ON projects.id = sessions.project_id
JOIN accounts ON accounts.id = sessions.account_id
WHERE observations.seq = ?;

-- name: DeliveryReads :one
SELECT observations.coverage, CAST((
    SELECT COUNT(*) FROM launch_sources JOIN file_reads ON file_reads.seq = observations.seq AND file_reads.position = launch_sources.position
    WHERE launch_sources.launch_id = observations.launch_id AND (launch_sources.archive_key = @delivery OR launch_sources.part_of = @delivery)
) AS BIGINT) AS files
FROM observations WHERE observations.launch_id = @launch_id;
