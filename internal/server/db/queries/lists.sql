-- name: SelectionsOfKind :many
SELECT chosen.source_id, projects.name
FROM (SELECT source_id, project_id FROM mounts UNION SELECT source_id, project_id FROM default_packs) AS chosen
JOIN sources ON sources.id = chosen.source_id
JOIN projects ON projects.id = chosen.project_id
WHERE sources.org_id = ? AND sources.kind = ?
ORDER BY projects.name;

-- name: UnstoredFilesOfKind :many
SELECT unstored_files.* FROM unstored_files JOIN sources ON sources.id = unstored_files.source_id
WHERE sources.org_id = ? AND sources.kind = ? ORDER BY unstored_files.path;

-- name: OpenProposalsOfKind :many
SELECT proposals.source_id FROM proposals JOIN sources ON sources.id = proposals.source_id
WHERE sources.org_id = ? AND sources.kind = ? AND proposals.state = 'open';
