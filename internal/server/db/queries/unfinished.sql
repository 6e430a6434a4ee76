-- name: UnfinishedSources :many
SELECT sqlc.embed(sources), orgs.name AS org FROM sources JOIN orgs ON orgs.id = sources.org_id
WHERE (state IN ('pending', 'erased') OR purge = 'begun') AND NOT EXISTS (SELECT 1 FROM finished_erasures WHERE source_id = sources.id);

-- name: FinishErasure :exec
INSERT INTO finished_erasures (source_id) VALUES (?) ON CONFLICT DO NOTHING;
