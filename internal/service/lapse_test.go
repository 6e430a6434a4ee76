package service_test

import (
	"testing"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/service"
	"mend/internal/testing/ssotest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

func TestAScheduleRunsAfterItsOwnerHasLapsed(t *testing.T) {
	t.Parallel()
	l, ctx := newLibrary(t), t.Context()
	Must(l.add("", l.url, ""))(t)
	Must(l.set(l.Owner, wire.ReferenceChange{Every: hourly}))(t)
	Must(service.Call(ctx, l.Service, l.Owner.Actor, wire.SetSSO, ssotest.Start(t).Settings()))(t)
	// Setting the rule takes a linked account, and linking takes the web.
	Check(t, l.Backends.Database.Write(ctx, func(q *db.Queries) error { return q.PutLapseRule(ctx, l.Owner.OrgID, 60, time.Now().UTC()) }))

	second := l.commit("README", "two")
	l.Advance(3 * time.Hour)
	Refused(t, Err(l.Identify(ctx, l.Owner.Credential)), model.Forbidden, "has lapsed")
	Check(t, l.RunSchedules(ctx))
	Check(t, l.Backends.Database.Write(ctx, func(q *db.Queries) error { return q.DeleteLapseRule(ctx, l.Owner.OrgID) }))
	Equal(t, l.show().Tree.String(), l.git("rev-parse", second+"^{tree}"))
}
