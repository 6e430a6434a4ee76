-- name: RecordsReads :one
SELECT records_reads FROM orgs WHERE id = ?;

-- name: SetRecordsReads :exec
UPDATE orgs SET records_reads = ? WHERE id = ?;

-- name: LaunchObservation :one
SELECT * FROM observations WHERE launch_id = ?;

-- name: PutObservation :one
INSERT INTO observations (launch_id, coverage, has_gaps) VALUES (?, ?, ?)
ON CONFLICT (launch_id) DO UPDATE SET coverage = excluded.coverage, has_gaps = excluded.has_gaps RETURNING seq;

-- name: FindFileVersion :one
SELECT id FROM file_versions WHERE source_id = ? AND path = ? AND blob_id = ?;

-- name: InsertFileVersion :one
INSERT INTO file_versions (source_id, path, blob_id) VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING id;

-- name: PutFileRead :exec
INSERT INTO file_reads (seq, position, version_id, launched_at, via, calls, first_at) VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (seq, position, version_id) DO UPDATE SET via = excluded.via, calls = excluded.calls, first_at = excluded.first_at;

-- name: LaunchReads :many
SELECT sqlc.embed(file_reads), sqlc.embed(file_versions) FROM file_reads
JOIN file_versions ON file_versions.id = file_reads.version_id
WHERE file_reads.seq = ? ORDER BY file_reads.first_at, file_reads.position, file_versions.path;

-- name: PutSearch :exec
INSERT INTO searches (seq, position, path, source_id, via, calls, first_at) VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (seq, position, path) DO UPDATE SET via = excluded.via, calls = excluded.calls, first_at = excluded.first_at;

-- name: LaunchSearches :many
SELECT * FROM searches WHERE seq = ? ORDER BY first_at, position, path;

-- name: PutLaunchCommit :exec
INSERT INTO launch_commits (launch_id, commit_id, org_id, patch_id, subject, branch, made_at, position, possible) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (launch_id, commit_id) DO UPDATE SET patch_id = excluded.patch_id, branch = excluded.branch, possible = excluded.possible;

-- name: LaunchCommits :many
SELECT * FROM launch_commits WHERE launch_id = ? ORDER BY made_at, position;

-- name: InsertSquash :exec
INSERT INTO launch_squashes (launch_id, patch_id, commit_id) VALUES (?, ?, ?);

-- name: LaunchSquashPatches :many
SELECT patch_id FROM launch_squashes WHERE launch_id = ?;

-- name: CommitIDsInRange :many
SELECT DISTINCT commit_id FROM launch_commits WHERE org_id = @org_id AND commit_id >= @id_from AND commit_id <= @id_to LIMIT 2;

-- name: CommitsByID :many
SELECT * FROM launch_commits WHERE org_id = ? AND commit_id = ?;

-- name: CommitsByPatch :many
SELECT * FROM launch_commits WHERE org_id = ? AND patch_id = ?;

-- name: CommitsBySquash :many
-- The cross join fixes the order. SQLite would start from all the commits of the organization.
SELECT launch_commits.* FROM launch_squashes CROSS JOIN launch_commits
WHERE launch_commits.launch_id = launch_squashes.launch_id AND launch_commits.commit_id = launch_squashes.commit_id
  AND launch_commits.org_id = ? AND launch_squashes.patch_id = ?;

-- name: SourceFileVersions :many
SELECT * FROM file_versions WHERE source_id = ?;

-- name: MarkGapsOfVersion :exec
UPDATE observations SET has_gaps = TRUE, coverage = CASE coverage WHEN 'full' THEN 'partial' ELSE coverage END
WHERE seq IN (SELECT seq FROM file_reads WHERE version_id = ?);

-- name: DeleteReadsOfVersion :exec
DELETE FROM file_reads WHERE version_id = ?;

-- name: DeleteFileVersion :exec
DELETE FROM file_versions WHERE id = ?;

-- name: SearchedPaths :many
SELECT DISTINCT path FROM searches WHERE source_id = ?;

-- name: DeleteSearches :exec
DELETE FROM searches WHERE source_id = ? AND path = ?;

-- name: DeleteReadsOfDelivery :execrows
DELETE FROM file_reads WHERE seq = ? AND position = ?;

-- name: DeleteSearchesOfDelivery :exec
DELETE FROM searches WHERE seq = ? AND position = ?;

-- name: MarkGaps :exec
UPDATE observations SET has_gaps = TRUE, coverage = CASE coverage WHEN 'full' THEN 'partial' ELSE coverage END WHERE seq = ?;

-- name: ObservedPartsOfItem :many
SELECT observations.seq, launch_sources.position FROM launch_sources
JOIN observations ON observations.launch_id = launch_sources.launch_id
WHERE launch_sources.item_id = ?;

-- name: CountEvidenceOfSource :one
SELECT count(*) FROM sources WHERE sources.id = ? AND (
  EXISTS (SELECT 1 FROM file_versions WHERE file_versions.source_id = sources.id)
  OR EXISTS (SELECT 1 FROM searches WHERE searches.source_id = sources.id)
  OR EXISTS (SELECT 1 FROM launch_sources JOIN observations ON observations.launch_id = launch_sources.launch_id WHERE launch_sources.item_id = sources.id));
