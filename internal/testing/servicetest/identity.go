package servicetest

import (
	"mend/internal/server/db"
	"mend/internal/testing/testenv"
)

// Link records that a person's account is bound to single sign-on, without a visit to any provider.
func (s *Server) Link(who Person) {
	s.t.Helper()
	ctx := s.t.Context()
	testenv.Check(s.t, s.Backends.Database.Write(ctx, func(q *db.Queries) error {
		return q.PutIdentity(ctx, db.PutIdentityParams{OrgID: who.OrgID, Subject: string(who.ID), AccountID: who.ID, SignedInAt: who.CreatedAt})
	}))
}
