version: "2"
sql:
  - engine: sqlite
    schema: ../../../migrations
    queries: queries
    gen:
      go:
        package: db
        out: .
        output_db_file_name: queries.gen.go
        output_models_file_name: rows.gen.go
        emit_pointers_for_null_types: true
        omit_sqlc_version: true
        query_parameter_limit: 3
        rename: { ssh_key: SSHKey, url: URL }
        overrides:
          - { column: "orgs.id", go_type: mend/internal/model.OrgID }
          - { column: "*.org_id", go_type: mend/internal/model.OrgID }
          - { column: "accounts.id", go_type: mend/internal/model.AccountID }
          - { column: "*.account_id", go_type: mend/internal/model.AccountID }
          - { column: "sources.creator_id", go_type: { import: mend/internal/model, type: AccountID, pointer: true } }
          - { column: "*.creator_id", go_type: mend/internal/model.AccountID }
          - { column: "bots.sponsor_id", go_type: mend/internal/model.AccountID }
          - { column: "accounts.role", go_type: mend/internal/model.Role }
          - { column: "ssh_keys.id", go_type: mend/internal/model.KeyID }
          - { column: "key_sources.key_id", go_type: mend/internal/model.KeyID }
          - { column: "*.token_hash", go_type: { type: TokenHash } }
          - { column: "logins.purpose", go_type: { type: LoginPurpose } }
          - { column: "invites.id", go_type: mend/internal/model.InviteID }
          - { column: "invites.role", go_type: mend/internal/model.Role }
          - { column: "sources.id", go_type: mend/internal/model.SourceID }
          - { column: "*.source_id", go_type: mend/internal/model.SourceID }
          - { column: "sources.scope_project", go_type: mend/internal/model.ProjectID }
          - { column: "sources.scope_account", go_type: mend/internal/model.AccountID }
          - { column: "sources.kind", go_type: mend/internal/model.Kind }
          - { column: "sources.description", go_type: mend/internal/model.Line }
          - { column: "sources.state", go_type: { type: SourceState } }
          - { column: "sources.purge", go_type: { type: PurgeState } }
          - { column: "projects.id", go_type: mend/internal/model.ProjectID }
          - { column: "*.project_id", go_type: mend/internal/model.ProjectID }
          - { column: "projects.maintainer_id", go_type: { import: mend/internal/model, type: AccountID, pointer: true } }
          - { column: "projects.repo", go_type: mend/internal/model.RepoURL }
          - { column: "sessions.id", go_type: mend/internal/model.SessionID }
          - { column: "*.session_id", go_type: mend/internal/model.SessionID }
          - { column: "sessions.command", go_type: { type: Command } }
          - { column: "launches.id", go_type: mend/internal/model.SnapshotID }
          - { column: "*.launch_id", go_type: mend/internal/model.SnapshotID }
          - { column: "launches.resumes", go_type: mend/internal/model.SnapshotID }
          - { column: "launches.workspace", go_type: { type: Workspace } }
          - { column: "launches.host_mounts", go_type: { type: HostMounts } }
          - { column: "launches.exit_code", go_type: { type: int, pointer: true } }
          - { column: "launch_sources.archive_key", go_type: mend/internal/model.ArchiveKey }
          - { column: "launch_sources.revision", go_type: { type: Revision } }
          - { column: "launch_sources.delivery", go_type: mend/internal/model.Delivery }
          - { column: "launch_sources.part_of", go_type: mend/internal/model.ArchiveKey }
          - { column: "launch_sources.item_id", go_type: mend/internal/model.SourceID }
          - { column: "launch_sources.packing", go_type: { type: Packing } }
          - { column: "handoffs.work", go_type: { type: Work } }
          - { column: "items.origin", go_type: { type: ItemOrigin } }
          - { column: "items.target_id", go_type: mend/internal/model.SourceID }
          - { column: "items.pinned", go_type: { type: Node } }
          - { column: "upstreams.url", go_type: mend/internal/model.RepoURL }
          - { column: "upstreams.ref", go_type: mend/internal/model.RefName }
          - { column: "upstreams.path", go_type: mend/internal/model.Path }
          - { column: "upstreams.failure", go_type: { type: FetchFailure } }
          - { column: "*.host", go_type: mend/internal/model.Host }
          - { column: "audit.actor", go_type: mend/internal/model.Name }
          - { column: "audit.subject", go_type: mend/internal/model.Name }
          - { column: "audit.door", go_type: mend/internal/model.Door }
          - { column: "audit.action", go_type: mend/internal/model.Action }
          - { column: "*.name", go_type: mend/internal/model.Name }
          - { column: "*settings.kind", go_type: mend/internal/model.SettingKind }
          - { column: "*settings.label", go_type: mend/internal/model.SettingName }
          - { column: "seen_variables.label", go_type: mend/internal/model.SettingName }
          - { column: "session_repos.repo", go_type: mend/internal/model.RepoURL }
          - { column: "session_repos.branch", go_type: mend/internal/model.Line }
          - { column: "session_repos.head", go_type: mend/internal/model.Line }
          - { column: "observations.coverage", go_type: mend/internal/model.Coverage }
          - { column: "file_versions.path", go_type: mend/internal/model.Path }
          - { column: "searches.path", go_type: mend/internal/model.Path }
          - { column: "*.via", go_type: mend/internal/model.Via }
          - { column: "*.commit_id", go_type: mend/internal/model.CodeID }
          - { column: "*.patch_id", go_type: mend/internal/model.CodeID }
          - { column: "launch_commits.subject", go_type: mend/internal/model.Line }
          - { column: "launch_commits.branch", go_type: mend/internal/model.Line }
