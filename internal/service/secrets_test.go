package service_test

import (
	"fmt"
	"testing"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

// A vault is a test server with the projects api and web, and direct access to its database.
type vault struct {
	*servicetest.Server
	t *testing.T
}

func newVault(t *testing.T) vault {
	v := vault{Server: servicetest.Start(t), t: t}
	for _, name := range []model.Name{"api", "web"} {
		Must(service.Call(t.Context(), v.Service, v.Owner.Actor, wire.CreateProject, wire.ProjectSettings{Project: name}))(t)
	}
	return v
}

func (v vault) put(who servicetest.Person, project model.Name, kind model.SettingKind, names ...model.SettingName) error {
	req := wire.NewSettings{SettingsOf: wire.SettingsOf{Project: project}}
	for _, name := range names {
		req.Settings = append(req.Settings, model.SettingValue{SettingRef: model.SettingRef{Kind: kind, Name: name}, Value: []byte("value")})
	}
	return Err(service.Call(v.t.Context(), v.Service, who.Actor, wire.PutSettings, req))
}

func (v vault) launch(who servicetest.Person) wire.SettingsWanted {
	plan := Must(service.Call(v.t.Context(), v.Service, who.Actor, wire.OpenLaunch, wire.Launch{Project: "api", Command: []string{"sh"}}))(v.t)
	return wire.SettingsWanted{Snapshot: plan.Snapshot, Files: true, Logins: model.Providers()}
}

// holders returns the ids of a project and of a person.
func (v vault) holders(project model.Name, who servicetest.Person) (string, string) {
	plan := Must(service.Call(v.t.Context(), v.Service, who.Actor, wire.OpenLaunch, wire.Launch{Project: project, Command: []string{"sh"}}))(v.t)
	org := Must(v.Backends.Database.OrgByName(v.t.Context(), servicetest.Org))(v.t)
	session := Must(v.Backends.Database.FindLaunches(v.t.Context(), string(org.ID), plan.Snapshot, plan.Snapshot))(v.t)[0].Session
	return string(session.ProjectID), string(session.AccountID)
}

func (v vault) rows(holder string) []db.Setting {
	return Must(v.Backends.Database.SettingsOf(v.t.Context(), holder))(v.t)
}

func TestSecretsGoOnlyToALaunchThatIsAboutToStart(t *testing.T) {
	t.Parallel()
	v, ctx := newVault(t), t.Context()
	Check(t, v.put(v.Owner, "api", model.Secret, "A"))
	sealed, ended := v.launch(v.Owner), v.launch(v.Owner)
	Equal(t, string(Must(service.Call(ctx, v.Service, v.Owner.Actor, wire.OpenSettings, sealed))(t).Settings[0].Value), "value")

	Must(service.Call(ctx, v.Service, v.Owner.Actor, wire.SealLaunch, wire.Seal{Snapshot: sealed.Snapshot, Workspace: model.Workspace{Mounts: model.MountsNone, Home: model.HomeUser}}))(t)
	Must(service.Call(ctx, v.Service, v.Owner.Actor, wire.EndLaunch, wire.End{Snapshot: ended.Snapshot}))(t)
	planned := wire.SettingsWanted{Snapshot: Must(service.Call(ctx, v.Service, v.Owner.Actor, wire.PlanSession, wire.Launch{Project: "api"}))(t).Snapshot}
	for _, req := range []wire.SettingsWanted{sealed, ended, planned} {
		Refused(t, Err(service.Call(ctx, v.Service, v.Owner.Actor, wire.OpenSettings, req)), model.Conflict, "")
	}
}

func TestASecretOpensOnlyInItsOwnRow(t *testing.T) {
	t.Parallel()
	v, ctx := newVault(t), t.Context()
	api, _ := v.holders("api", v.Owner)
	web, _ := v.holders("web", v.Owner)
	Check(t, v.put(v.Owner, "web", model.Secret, "A"))
	original := v.rows(web)[0]
	copyTo := func(holder string, kind model.SettingKind, name model.SettingName) {
		row := db.PutSettingParams{Holder: holder, Kind: kind, Label: name, Sealed: original.Sealed, UpdatedAt: original.UpdatedAt}
		Check(t, v.Backends.Database.Write(ctx, func(q *db.Queries) error { return q.PutSetting(ctx, row) }))
	}
	copyTo(web, model.Variable, "A")
	copyTo(web, model.Secret, "B")
	var listed []string
	for _, setting := range Must(service.Call(ctx, v.Service, v.Owner.Actor, wire.ListSettings, wire.SettingsOf{Project: "web"}))(t) {
		listed = append(listed, fmt.Sprint(setting.SettingRef, setting.Damaged, setting.Value))
	}
	Equal(t, fmt.Sprint(listed), "[secret A false <nil> variable A true <nil> secret B true <nil>]")
	copyTo(api, model.Secret, "A")
	Refused(t, Err(service.Call(ctx, v.Service, v.Owner.Actor, wire.OpenSettings, v.launch(v.Owner))), model.Damaged, "secret A")
}

func TestTheServerRefusesNamesAndCounts(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	Refused(t, v.put(v.Owner, "api", model.Variable, "FINE", "LD_PRELOAD"), model.Invalid, "cannot set LD_PRELOAD")
	Refused(t, v.put(v.Owner, "api", model.SecretFile, ".bashrc"), model.Invalid, "to a person")
	Refused(t, v.put(v.Owner, "", model.SecretFile, "../x"), model.Invalid, "inside the home")
	Refused(t, v.put(v.Owner, "", model.SecretFile, "a", "a/b"), model.Conflict, "in the way")
	api, ada := v.holders("api", v.Owner)
	Equal(t, len(v.rows(api))+len(v.rows(ada)), 0)

	var names []model.SettingName
	for i := range model.MaxVariables {
		names = append(names, model.SettingName(fmt.Sprint("N", i)))
	}
	Check(t, v.put(v.Owner, "api", model.Variable, names...))
	Check(t, v.put(v.Owner, "api", model.Secret, "N0"))
	Refused(t, v.put(v.Owner, "api", model.Secret, "MORE"), model.OverLimit, "256")
	Check(t, v.put(v.Owner, "", model.SecretFile, names[:model.MaxSecretFiles]...))
	Check(t, v.put(v.Owner, "", model.SecretFile, "N0"))
	Refused(t, v.put(v.Owner, "", model.SecretFile, "more"), model.OverLimit, "64")
}

func TestRemovingAMemberOrAProjectErasesItsSecrets(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	bob := v.Join("bob", model.Member)
	Check(t, v.put(bob, "", model.Connection, model.ProviderCodex))
	Check(t, v.put(bob, "", model.SecretFile, ".netrc"))
	Check(t, v.put(v.Owner, "api", model.Secret, "A"))
	api, bobs := v.holders("api", bob)
	Equal(t, len(v.rows(bobs)), 2)
	Must(service.Call(t.Context(), v.Service, v.Owner.Actor, wire.RemoveMember, wire.MemberRef{Name: "bob"}))(t)
	Equal(t, len(v.rows(bobs)), 0)
	Equal(t, len(v.rows(api)), 1)
	Must(service.Call(t.Context(), v.Service, v.Owner.Actor, wire.RemoveProject, wire.ProjectRemoval{Project: "api", Erase: true}))(t)
	Equal(t, len(v.rows(api)), 0)
}

func TestRetiredSecretsAreBoundedAndGoWithTheirHolder(t *testing.T) {
	t.Parallel()
	v, ctx := newVault(t), t.Context()
	api, _ := v.holders("api", v.Owner)
	retired := func() []db.RetiredSetting { return Must(v.Backends.Database.RetiredSettingsOf(ctx, api))(t) }
	Check(t, v.put(v.Owner, "api", model.Secret, "SAME", "SAME"))
	Equal(t, len(retired()), 0)
	req := wire.NewSettings{SettingsOf: wire.SettingsOf{Project: "api"}}
	for i := range model.MaxVariables + 5 {
		req.Settings = append(req.Settings, model.SettingValue{SettingRef: model.SettingRef{Kind: model.Secret, Name: "A"}, Value: fmt.Append(nil, i)})
	}
	Must(service.Call(ctx, v.Service, v.Owner.Actor, wire.PutSettings, req))(t)
	Must(service.Call(ctx, v.Service, v.Owner.Actor, wire.RemoveSettings, wire.SettingRefs{SettingsOf: req.SettingsOf, Settings: []model.SettingRef{{Kind: model.Secret, Name: "SAME"}}}))(t)
	Equal(t, len(retired()), model.MaxVariables)
	Equal(t, retired()[model.MaxVariables-1].Label, "SAME")
	Must(service.Call(ctx, v.Service, v.Owner.Actor, wire.RemoveProject, wire.ProjectRemoval{Project: "api", Erase: true}))(t)
	Equal(t, len(retired()), 0)
}
