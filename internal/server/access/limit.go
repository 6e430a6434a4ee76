package access

import (
	"context"
	"slices"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// A Limit confines a CI key or a schedule to some sources. It may push to the folders among them and refresh the others, for as
// long as its person is an owner.
type Limit struct{ sources []model.SourceID }

// Has reports whether a source is within the limit. Every source is within a nil Limit.
func (l *Limit) Has(id model.SourceID) bool { return l == nil || slices.Contains(l.sources, id) }

// WithinLimit reports whether who's Limit, if they have one, lets their operation change src.
func (who Actor) WithinLimit(src db.Source) bool {
	if who.Limit == nil {
		return true
	}
	rule := wire.Refreshers
	if src.Kind == model.Folder {
		rule = wire.Pushers
	}
	return who.IsOwner() && who.Limit.Has(src.ID) && who.permit != nil && who.permit.op.Who == rule
}

// ErrOutsideLimit refuses a CI key. It reads the same whether or not the source exists. to is a verb, such as "push to".
func ErrOutsideLimit(to string, ref model.SourceRef) error {
	return model.Forbidden.Errorf("this key cannot %s %s", to, ref).
		WithHint("it works on the folders and references that it was added for, for as long as its person is an owner")
}

// A ScheduleCredential stands for the owner who set a source's schedule, until that schedule stops, ends or becomes another's.
type ScheduleCredential struct {
	Source  model.SourceID
	Account model.AccountID
}

func (c ScheduleCredential) holder(ctx context.Context, q *db.Queries, _ time.Time) (holding, error) {
	row, err := q.ScheduleOf(ctx, c.Source)
	if err == nil && (row.Schedule.Stopped || row.Schedule.AccountID != c.Account) {
		err = ErrSignedOut
	}
	return holding{account: c.Account, limit: &Limit{[]model.SourceID{c.Source}}}, err
}

func (ScheduleCredential) door() model.Door { return model.DoorSchedule }
