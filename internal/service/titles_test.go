package service_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mend/internal/content/redact"
	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/testenv"
	"mend/internal/wire"
)

func titleOf(t *testing.T, s *servicetest.Server, id model.SessionID) model.Line {
	t.Helper()
	return testenv.Must(service.Call(t.Context(), s.Service, s.Owner.Actor, wire.ShowSession, wire.SessionRef{Session: id}))(t).Title
}

func storeHandoff(t *testing.T, s *servicetest.Server, who servicetest.Person, id model.Name, text *string, save bool) {
	t.Helper()
	testenv.Must(service.Call(t.Context(), s.Service, who.Actor, wire.EditHandoff, wire.HandoffEdit{HandoffRef: wire.HandoffRef{ID: id}, Text: text, Save: save}))(t)
}

func committing(subjects ...model.Line) (report wire.EvidenceReport) {
	for i, subject := range subjects {
		report.Commits = append(report.Commits, model.CodeCommit{ID: model.CodeID(strings.Repeat(string(rune('a'+i)), 40)), Subject: subject, At: time.Unix(int64(1e9+i), 0)})
	}
	return report
}

func TestATitleIsGivenOrTheHandoffsOrTheWorks(t *testing.T) {
	t.Parallel()
	s, bob, _ := startWithDraft(t, "# Another session's")
	ctx, claude := t.Context(), wire.Launch{Project: "api", Command: []string{"claude"}}
	const secret = "s3cr3t-value-of-the-token"
	testenv.Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.PutSettings, wire.NewSettings{
		SettingsOf: wire.SettingsOf{Project: "api"},
		Settings:   []model.SettingValue{{SettingRef: model.SettingRef{Kind: model.Secret, Name: "TOKEN"}, Value: []byte(secret)}},
	}))(t)
	plan := s.RecordSession(bob.Actor, claude, "fix/retry", committing("Back off", "Add a test"))
	handoff := model.SourceRef{Kind: model.Handoff, Name: model.Name(plan.Snapshot)}
	testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.DraftHandoff, wire.Draft{Snapshot: plan.Snapshot, Text: "# Zebra crossing"}))(t)
	testenv.Equal(t, titleOf(t, s, plan.Session), "fix/retry: Back off")

	storeHandoff(t, s, bob, handoff.Name, nil, true)
	testenv.Equal(t, titleOf(t, s, plan.Session), "Zebra crossing")
	storeHandoff(t, s, bob, handoff.Name, new("# Zebra "+secret), false)
	testenv.Equal(t, titleOf(t, s, plan.Session), "Zebra "+redact.Mark)
	testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.DescribeSource, wire.Description{SourceRef: handoff, Text: "Zebra renamed"}))(t)
	for _, step := range [][2]model.Line{{"Use " + secret, "Use " + redact.Mark}, {"", "Zebra renamed"}} {
		testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.TitleSession, wire.SessionTitle{SessionRef: wire.SessionRef{Session: plan.Session}, Title: step[0]}))(t)
		testenv.Equal(t, titleOf(t, s, plan.Session), step[1])
	}
	claude.Title = secret
	testenv.Equal(t, titleOf(t, s, s.RecordSession(bob.Actor, claude, "main", committing("Other")).Session), redact.Mark)

	testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.RemoveSource, handoff))(t)
	testenv.Equal(t, titleOf(t, s, plan.Session), "fix/retry: Back off")
	testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.Purge, handoff))(t)
	if places := append(s.Holding("zebra"), s.Holding("Zebra")...); len(places) > 0 {
		t.Errorf("%s still have the purged title", places)
	}
}

func TestAPromptIsNeverATitle(t *testing.T) {
	t.Parallel()
	s, bob, _ := startWithDraft(t, "# Another session's")
	const goal = "\n\n## Goal\n\nThe first prompt:\n\n    Fix *my* embarrassing bug\n    please\n"
	for _, heading := range []string{`# Fix \*my\* embarrassing bug`, `# Fix \*my\* emb…`} {
		draft := s.Draft(bob.Actor, "api", heading+goal)
		storeHandoff(t, s, bob, draft.ID, nil, true)
		testenv.Equal(t, titleOf(t, s, draft.Session), "")

		draft = s.Draft(bob.Actor, "api", heading+goal)
		storeHandoff(t, s, bob, draft.ID, new(heading+"\n\nThe prompt was cut."), false)
		storeHandoff(t, s, bob, draft.ID, nil, true)
		storeHandoff(t, s, bob, draft.ID, new(heading+"\n\nEdited again."), false)
		testenv.Equal(t, titleOf(t, s, draft.Session), "")
		storeHandoff(t, s, bob, draft.ID, new("# Fix"+goal), false)
		testenv.Equal(t, titleOf(t, s, draft.Session), "Fix")
	}
}

func TestSessionsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	s, bob, _ := startWithDraft(t, "# A private draft")
	ctx := t.Context()
	testenv.Must(service.Call(ctx, s.Service, s.Owner.Actor, wire.CreateProject, wire.ProjectSettings{Project: "web"}))(t)
	s.Advance(time.Hour)
	a := s.RecordSession(bob.Actor, wire.Launch{Project: "api", Command: []string{"/bin/Codex"}, Title: "Über 100% sure"}, "main", committing("Rename snake_case")).Session
	s.Advance(time.Hour)
	b := s.RecordSession(s.Owner.Actor, wire.Launch{Project: "web", Command: []string{"claude", "a prompt"}}, "fix/login", committing("Drop snakeXcase", "1000 tests", model.Line("修复登录错误 "+strings.Repeat("long", 12)))).Session
	list := func(filter wire.SessionFilter) []model.Session {
		return testenv.Must(service.Call(ctx, s.Service, bob.Actor, wire.ListSessions, filter))(t)
	}
	all := list(wire.SessionFilter{})
	first, startOfB := all[2].ID, all[0].CreatedAt
	for _, c := range []struct {
		filter wire.SessionFilter
		want   []model.SessionID
	}{
		{wire.SessionFilter{Person: "bob"}, []model.SessionID{a, first}},
		{wire.SessionFilter{Project: "web"}, []model.SessionID{b}},
		{wire.SessionFilter{Agent: "CODEX"}, []model.SessionID{a}},
		{wire.SessionFilter{Agent: "claude", Mine: true}, []model.SessionID{first}},
		{wire.SessionFilter{Since: startOfB}, []model.SessionID{b}},
		{wire.SessionFilter{Until: startOfB.In(time.FixedZone("", 9*3600))}, []model.SessionID{a, first}},
		{wire.SessionFilter{Text: "über SURE"}, []model.SessionID{a}},
		{wire.SessionFilter{Text: "100%"}, []model.SessionID{a}},
		{wire.SessionFilter{Text: "snake_case"}, []model.SessionID{a}},
		{wire.SessionFilter{Text: "login tests"}, []model.SessionID{b}},
		{wire.SessionFilter{Text: model.Line(first[:8])}, []model.SessionID{first}},
		{wire.SessionFilter{Text: "fix/log 登录"}, []model.SessionID{b}},
		{wire.SessionFilter{Text: model.Line(strings.Repeat("long", 11))}, []model.SessionID{b}},
		{wire.SessionFilter{Text: "snake"}, []model.SessionID{b, a}},
		{wire.SessionFilter{Text: "snake", After: b}, []model.SessionID{a}},
		{wire.SessionFilter{Text: "case"}, []model.SessionID{a}},
		{wire.SessionFilter{Text: "login sure"}, nil},
		{wire.SessionFilter{Text: "prompt"}, nil},
		{wire.SessionFilter{Text: "private"}, nil},
		{wire.SessionFilter{Text: `\ '`}, nil},
		{wire.SessionFilter{After: b, Limit: 1}, []model.SessionID{a}},
		{wire.SessionFilter{After: a, Until: startOfB}, []model.SessionID{first}},
		{wire.SessionFilter{After: first}, nil},
	} {
		var got []model.SessionID
		for _, session := range list(c.filter) {
			got = append(got, session.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.filter, got, c.want)
		}
	}
}
