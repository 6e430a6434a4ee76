package service_test

import (
	"database/sql"
	"fmt"
	"testing"

	"mend/internal/model"
	"mend/internal/service/servicetest"
	. "mend/internal/testenv"
	"mend/internal/wire"
)

// A vault is a server with the projects api and web, and a way into its database.
type vault struct {
	*servicetest.Server
	t  *testing.T
	db *sql.DB
}

func newVault(t *testing.T) vault {
	v := vault{Server: servicetest.Start(t), t: t}
	for _, name := range []model.Name{"api", "web"} {
		Must(v.CreateProject(t.Context(), v.Owner.Actor, wire.ProjectSettings{Project: name}))(t)
	}
	v.db = Must(sql.Open("sqlite", "file:"+v.Config.Data.Database()+"?_pragma=busy_timeout(10000)"))(t)
	t.Cleanup(func() { Check(t, v.db.Close()) })
	return v
}

func (v vault) put(who servicetest.Person, project model.Name, kind model.SettingKind, names ...model.SettingName) error {
	req := wire.NewSettings{SettingsOf: wire.SettingsOf{Project: project}}
	for _, name := range names {
		req.Settings = append(req.Settings, model.SettingValue{SettingRef: model.SettingRef{Kind: kind, Name: name}, Value: []byte("value")})
	}
	return Err(v.PutSettings(v.t.Context(), who.Actor, req))
}

func (v vault) launch(who servicetest.Person) wire.SettingsWanted {
	plan := Must(v.OpenLaunch(v.t.Context(), who.Actor, wire.Launch{Project: "api", Command: []string{"sh"}}))(v.t)
	return wire.SettingsWanted{Snapshot: plan.Snapshot, Files: true, Logins: model.Providers()}
}

func (v vault) rows() (n int) {
	Check(v.t, v.db.QueryRowContext(v.t.Context(), "SELECT count(*) FROM settings").Scan(&n))
	return n
}

func TestSecretsGoOnlyToALaunchThatIsAboutToStart(t *testing.T) {
	v, ctx := newVault(t), t.Context()
	Check(t, v.put(v.Owner, "api", model.Secret, "A"))
	sealed, ended := v.launch(v.Owner), v.launch(v.Owner)
	Equal(t, string(Must(v.OpenSettings(ctx, v.Owner.Actor, sealed))(t).Settings[0].Value), "value")

	Must(v.SealLaunch(ctx, v.Owner.Actor, wire.Seal{Snapshot: sealed.Snapshot, Workspace: model.Workspace{Mounts: model.MountsNone, Home: model.HomeUser}}))(t)
	Must(v.EndLaunch(ctx, v.Owner.Actor, wire.End{Snapshot: ended.Snapshot}))(t)
	planned := wire.SettingsWanted{Snapshot: Must(v.PlanSession(ctx, v.Owner.Actor, wire.Launch{Project: "api"}))(t).Snapshot}
	for _, req := range []wire.SettingsWanted{sealed, ended, planned} {
		Refused(t, Err(v.OpenSettings(ctx, v.Owner.Actor, req)), model.Conflict, "")
	}
}

func TestASecretOpensOnlyInItsOwnRow(t *testing.T) {
	for name, move := range map[string]string{
		"name":    "UPDATE settings SET label = 'C' WHERE label = 'A'",
		"project": "UPDATE settings SET holder = (SELECT holder FROM settings WHERE label = 'A') WHERE label = 'B'",
		"kind":    "UPDATE settings SET kind = 'variable' WHERE label = 'A'",
	} {
		t.Run(name, func(t *testing.T) {
			v, ctx := newVault(t), t.Context()
			Check(t, v.put(v.Owner, "api", model.Secret, "A"))
			Check(t, v.put(v.Owner, "web", model.Secret, "B"))
			Must(v.db.ExecContext(ctx, move))(t)
			given, err := v.OpenSettings(ctx, v.Owner.Actor, v.launch(v.Owner))
			Equal(t, len(given.Settings), map[string]int{"project": 1}[name])
			if name != "kind" {
				Refused(t, err, model.Damaged, "cannot be opened")
				return
			}
			Check(t, err)
			listed := Must(v.ListSettings(ctx, v.Owner.Actor, wire.SettingsOf{Project: "api"}))(t)[0]
			Equal(t, listed.Damaged && listed.Value == nil, true)
		})
	}
}

func TestTheServerRefusesNamesAndCounts(t *testing.T) {
	v := newVault(t)
	Refused(t, v.put(v.Owner, "api", model.Variable, "FINE", "LD_PRELOAD"), model.Invalid, "cannot set LD_PRELOAD")
	Refused(t, v.put(v.Owner, "api", model.SecretFile, ".bashrc"), model.Invalid, "to a person")
	Refused(t, v.put(v.Owner, "", model.SecretFile, "../x"), model.Invalid, "inside the home")
	Refused(t, v.put(v.Owner, "", model.SecretFile, "a", "a/b"), model.Conflict, "in the way")
	Equal(t, v.rows(), 0)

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
	v := newVault(t)
	bob := v.Join("bob", model.Member)
	Check(t, v.put(bob, "", model.Connection, model.ProviderCodex))
	Check(t, v.put(bob, "", model.SecretFile, ".netrc"))
	Check(t, v.put(v.Owner, "api", model.Secret, "A"))
	Check(t, v.put(v.Owner, "web", model.Secret, "B"))
	Must(v.RemoveMember(t.Context(), v.Owner.Actor, wire.MemberRef{Name: "bob"}))(t)
	Equal(t, v.rows(), 2)
	Must(v.RemoveProject(t.Context(), v.Owner.Actor, wire.ProjectRef{Project: "api"}))(t)
	Equal(t, v.rows(), 1)
}
