package access

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/server/fault"
	"mend/internal/server/fetch/netguard"
	"mend/internal/server/peers"
	"mend/internal/wire"
)

// A Gate says who a caller is and what they may do. Every write to the database goes through it.
type Gate struct {
	AllowedHosts netguard.AllowList
	DB           *db.Queries
	Database     *db.DB
	Now          func() time.Time
	Peers        *peers.Peers
	Site         model.Site
}

// A permit records that an Actor has been allowed to start one operation.
type permit struct {
	op wire.Declaration
	// granted is set once the caller has passed every check of the operation's rule.
	granted atomic.Bool
}

// Permit checks an operation's rule, and returns the Actor to run the operation with. If the rule depends on the thing that the
// request names, the use case must finish the check and call Grant.
func (s *Gate) Permit(ctx context.Context, who Actor, op wire.Declaration) (_ Actor, err error) {
	switch several := s.Site.Tenancy == model.MultiTenant; {
	case who.Limit != nil && !op.Who.AdmitsCIKeys():
		err = errCIKey
	case op.Who == wire.Members, op.Who.DependsOnRequest():
	case op.Who == wire.Owners:
		err = s.RequireOwner(ctx, who, op.Purpose)
	case op.Who == wire.OperatorOfOne && (!who.Operator || several):
		err = model.Forbidden.Errorf("host paths are for the operator of a server with one organization").
			WithCode(model.CodeHostPathsOff)
	case op.Who == wire.OperatorOfSeveral && !who.Operator:
		err = model.Forbidden.Errorf("only the server's operator can manage organizations")
	case op.Who == wire.OperatorOfSeveral && !several:
		err = model.Conflict.Errorf("this server holds one organization").WithHint("start it with MEND_TENANCY=multi")
	case op.Who != wire.OperatorOfOne && op.Who != wire.OperatorOfSeveral:
		err = model.Forbidden.Errorf("no account can call %s", op.Name)
	}
	who.permit = &permit{op: op}
	who.permit.granted.Store(!op.Who.DependsOnRequest())
	return who, err
}

// Grant records that who meets a rule for the thing that the request names. It counts only if the operation declares that rule.
func (who Actor) Grant(rule wire.Rule) {
	if p := who.permit; p != nil && (p.op.Who == rule || p.op.Who.AdmitsCIKeys() && rule == wire.Keepers) {
		p.granted.Store(true)
	}
}

// RequireGranted returns an error if the use case has not finished checking its operation's rule, which is a bug in the use case.
func (who Actor) RequireGranted() error {
	if who.permit == nil || !who.permit.granted.Load() {
		return fmt.Errorf("the rights of %s were not checked", who.Name)
	}
	return nil
}

// Recheck refuses a write unless the operation declares writes, and its caller still has their account. An owner must still be
// one, unless the rule is wire.ItsPerson, which asks for no role.
func (s *Gate) Recheck(ctx context.Context, who Actor) error {
	if who.permit == nil || who.permit.op.ReadsOnly {
		return fmt.Errorf("%s is in no operation that writes", who.Name)
	}
	current, err := s.Identify(ctx, who.Credential)
	if err == nil && who.IsOwner() && !current.IsOwner() && who.permit.op.Who != wire.ItsPerson {
		return model.Forbidden.Errorf("your role has just changed, and you are now %s of %s%s", current.Role, who.Org, fault.NothingChanged)
	}
	return err
}

// Write runs a person's change in a transaction, in which it checks their rights again.
func (s *Gate) Write(ctx context.Context, who Actor, change func(*db.Queries) error) error {
	return s.Database.Write(ctx, s.checked(ctx, who, change))
}

// WriteOwn is Write for the steps of a launch, which may run beside those of other people. See db.WriteOwn for what change may do.
func (s *Gate) WriteOwn(ctx context.Context, who Actor, change func(*db.Queries) error) error {
	return s.Database.WriteOwn(ctx, who.ID, s.checked(ctx, who, change))
}

func (s *Gate) checked(ctx context.Context, who Actor, change func(*db.Queries) error) func(*db.Queries) error {
	return func(q *db.Queries) error {
		if err := s.Recheck(ctx, who); err != nil {
			return err
		}
		if err := change(q); err != nil {
			return err
		}
		return who.RequireGranted()
	}
}

// WriteAsServer runs a change in a transaction without checking anyone's rights. It is for upkeep, for recording a commit that
// has been made, and for changes that check a token themselves, such as signing in.
func (s *Gate) WriteAsServer(ctx context.Context, change func(*db.Queries) error) error {
	return s.Database.Write(ctx, change)
}

// EraseAsServer is WriteAsServer for a change that must leave no trace of what it erases in the database's files.
func (s *Gate) EraseAsServer(ctx context.Context, change func(*db.Queries) error) error {
	return s.Database.WriteAndWipe(ctx, change)
}
