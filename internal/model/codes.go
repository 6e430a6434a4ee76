package model

import "strings"

// An ErrorCode says which failure an Error is, so that no program has to read its message. A new code needs
// an entry in terminalHints, and one in webui's steps.
type ErrorCode string

// Codes about sources.
const (
	CodeSourceNotFound    ErrorCode = "source_not_found"
	CodeNothingToPurge    ErrorCode = "nothing_to_purge"
	CodeFileLimitDiffers  ErrorCode = "file_limit_differs"
	CodeTooLargeToDeliver ErrorCode = "too_large_to_deliver"
	CodeSourceExists      ErrorCode = "source_exists"
	CodeSourceUnnamed     ErrorCode = "source_unnamed"
	CodeNothingToSearch   ErrorCode = "nothing_to_search"
	CodePushTargetMissing ErrorCode = "push_target_missing"
	CodeNotFiles          ErrorCode = "not_files"
	CodeFileNeeded        ErrorCode = "file_needed"
	CodeRevisionNeeded    ErrorCode = "revision_needed"
	CodeSourceSelected    ErrorCode = "source_selected"
	CodePushOnlyKey       ErrorCode = "push_only_key"
	CodeCredential        ErrorCode = "credential"
	CodeCredentialLink    ErrorCode = "credential_link"
	CodeInvalidSkills     ErrorCode = "invalid_skills"
	CodeRepositoryDamaged ErrorCode = "repository_damaged"
	CodeMemoryDamaged     ErrorCode = "memory_damaged"
)

// Codes about git push.
const (
	CodeGitPushNotOwner  ErrorCode = "git_push_not_owner"
	CodeGitPushNoFolder  ErrorCode = "git_push_no_folder"
	CodeGitPushReference ErrorCode = "git_push_reference"
	CodeGitPushOtherRef  ErrorCode = "git_push_other_ref"
	CodeGitPushDeletion  ErrorCode = "git_push_deletion"
	CodeGitPushBehind    ErrorCode = "git_push_behind"
	CodeGitPushForced    ErrorCode = "git_push_forced"
	CodeGitPushMerge     ErrorCode = "git_push_merge"
	CodeGitPushUnrelated ErrorCode = "git_push_unrelated"
	CodeGitPushEntry     ErrorCode = "git_push_entry"
	CodeGitPushLargeFile ErrorCode = "git_push_large_file"
	CodeGitPushTooMuch   ErrorCode = "git_push_too_much"
)

// Codes about proposals.
const (
	CodeProposalNotFound ErrorCode = "proposal_not_found"
	CodeProposalConflict ErrorCode = "proposal_conflict"
	CodeProposalBaseGone ErrorCode = "proposal_base_gone"
	CodeTooManyProposals ErrorCode = "too_many_proposals"
)

// Codes about projects.
const (
	CodeProjectNotFound   ErrorCode = "project_not_found"
	CodeProjectExists     ErrorCode = "project_exists"
	CodeNotSelected       ErrorCode = "not_selected"
	CodeProjectRemoved    ErrorCode = "project_removed"
	CodeNotSelectable     ErrorCode = "not_selectable"
	CodeMountNameTaken    ErrorCode = "mount_name_taken"
	CodeNotConfirmed      ErrorCode = "not_confirmed"
	CodeHostPathsOff      ErrorCode = "host_paths_off"
	CodeHostPathUnnamed   ErrorCode = "host_path_unnamed"
	CodeHostPathNameTaken ErrorCode = "host_path_name_taken"
)

// Codes about references.
const (
	CodeReferenceUnnamed     ErrorCode = "reference_unnamed"
	CodeReferenceExists      ErrorCode = "reference_exists"
	CodeReferenceMountTaken  ErrorCode = "reference_mount_taken"
	CodeRefNeeded            ErrorCode = "ref_needed"
	CodeUpstreamEntryRefused ErrorCode = "upstream_entry_refused"
	CodePageAddress          ErrorCode = "page_address"
	CodePageOfPath           ErrorCode = "page_of_path"
	CodePackageAsURL         ErrorCode = "package_as_url"
	CodePortInPath           ErrorCode = "port_in_path"
	CodeHostKeyChanged       ErrorCode = "host_key_changed"
	CodeGitKeyRefused        ErrorCode = "git_key_refused"
	CodeScheduleNeedsKey     ErrorCode = "schedule_needs_key"
	CodeGitPathOrKey         ErrorCode = "git_path_or_key"
	CodeGitKeyDamaged        ErrorCode = "git_key_damaged"
	CodeGitTokenNeeded       ErrorCode = "git_token_needed"
	CodeGitTokenRefused      ErrorCode = "git_token_refused"
	CodeGitURLOrTokenWrong   ErrorCode = "git_url_or_token_wrong"
	CodeGitURLOrNoToken      ErrorCode = "git_url_or_no_token"
	CodeNotGitOrNoToken      ErrorCode = "not_git_or_no_token"
	CodeGitTokenDamaged      ErrorCode = "git_token_damaged"
	CodeGitTokenNotFound     ErrorCode = "git_token_not_found"
)

// Codes about packs, items and handoffs.
const (
	CodePackIsDefault      ErrorCode = "pack_is_default"
	CodeNotInPack          ErrorCode = "not_in_pack"
	CodePackDamaged        ErrorCode = "pack_damaged"
	CodeItemInPack         ErrorCode = "item_in_pack"
	CodeItemNameReserved   ErrorCode = "item_name_reserved"
	CodeItemNotEditable    ErrorCode = "item_not_editable"
	CodeItemNotRefreshable ErrorCode = "item_not_refreshable"
	CodeHandoffNotFound    ErrorCode = "handoff_not_found"
	CodeHandoffChanged     ErrorCode = "handoff_changed"
	CodeHandoffSaved       ErrorCode = "handoff_saved"
	CodeHandoffIsDraft     ErrorCode = "handoff_is_draft"
)

// Codes about sessions.
const (
	CodeSessionNotFound ErrorCode = "session_not_found"
	CodeNotYourSession  ErrorCode = "not_your_session"
	CodeCannotResume    ErrorCode = "cannot_resume"
	CodeDownloadExpired ErrorCode = "download_expired"
)

// Codes about secrets and variables.
const (
	CodeSecretFileDamaged  ErrorCode = "secret_file_damaged"
	CodeSecretFileConflict ErrorCode = "secret_file_conflict"
	CodeSecretFileNotFound ErrorCode = "secret_file_not_found"
	CodeTooManySecretFiles ErrorCode = "too_many_secret_files"
	CodeSecretPathNeeded   ErrorCode = "secret_path_needed"
	CodeSecretHidesNote    ErrorCode = "secret_hides_note"
	CodeLoginDamaged       ErrorCode = "login_damaged"
	CodeWrongProvider      ErrorCode = "wrong_provider"
	CodeLoginNotFound      ErrorCode = "login_not_found"
	CodeVariableDamaged    ErrorCode = "variable_damaged"
	CodeVariableNotFound   ErrorCode = "variable_not_found"
	CodeTooManyVariables   ErrorCode = "too_many_variables"
)

// Codes about people.
const (
	CodeSignedOut      ErrorCode = "signed_out"
	CodeSignInLinkDead ErrorCode = "sign_in_link_dead"
	CodeOrgNotFound    ErrorCode = "org_not_found"
	CodeMemberNotFound ErrorCode = "member_not_found"
	CodeInviteNotFound ErrorCode = "invite_not_found"
	CodeKeyNotFound    ErrorCode = "key_not_found"
	CodeKeyInUse       ErrorCode = "key_in_use"
	CodeLastOwner      ErrorCode = "last_owner"
	CodeLastOperator   ErrorCode = "last_operator"
	CodeSignInLapsed   ErrorCode = "sign_in_lapsed"
	CodeSignInTooOld   ErrorCode = "sign_in_too_old"
	CodeLoginKeyTaken  ErrorCode = "login_key_taken"
)

// Codes about the operator's commands.
const (
	CodeOrgNeeded            ErrorCode = "org_needed"
	CodeNobodyToSignIn       ErrorCode = "nobody_to_sign_in"
	CodeCheckoutsOverlapData ErrorCode = "checkouts_overlap_data"
	CodeCheckoutsMoved       ErrorCode = "checkouts_moved"
	CodeCheckoutsUnusable    ErrorCode = "checkouts_unusable"
)

// ErrorFields name the things that a failure is about. Its code decides which are set.
type ErrorFields struct {
	Kind    Kind `json:"kind,omitempty"`
	Name    Name `json:"name,omitempty"`
	Project Name `json:"project,omitempty"`
	Pack    Name `json:"pack,omitempty"`
	// ID is a session's, a snapshot's or a handoff's.
	ID          string      `json:"id,omitempty"`
	Host        Host        `json:"host,omitempty"`
	Fingerprint string      `json:"fingerprint,omitempty"`
	URL         string      `json:"url,omitempty"`
	Ref         string      `json:"ref,omitempty"`
	Path        string      `json:"path,omitempty"`
	OldPath     string      `json:"old_path,omitempty"`
	Provider    SettingName `json:"provider,omitempty"`
	Variable    SettingName `json:"variable,omitempty"`
}

// Fields returns the fields of a failure that is about r.
func (r SourceRef) Fields() ErrorFields {
	return ErrorFields{Kind: r.Kind, Name: r.Name, Project: r.Project}
}

// Fill replaces each field's JSON name in braces, such as {project}, with its value.
func (f ErrorFields) Fill(text string) string {
	return strings.NewReplacer(
		"{kind}", string(f.Kind), "{name}", string(f.Name), "{project}", string(f.Project), "{pack}", string(f.Pack), "{id}", f.ID,
		"{host}", string(f.Host), "{fingerprint}", f.Fingerprint, "{url}", f.URL, "{ref}", f.Ref, "{path}", f.Path,
		"{old_path}", f.OldPath, "{provider}", string(f.Provider), "{variable}", string(f.Variable),
	).Replace(text)
}
