package model

import "time"

// A LapseTime is how long a person's keys and browsers work after they sign in at their organization's provider. It has the text
// and the bounds of an Interval. The zero LapseTime is never.
type LapseTime Interval

// UnmarshalText takes what an Interval does.
func (t *LapseTime) UnmarshalText(text []byte) error {
	if (*Interval)(t).UnmarshalText(text) != nil {
		return Invalid.Errorf("%q is not a time from %s to %s, such as 12h or 7d, or never", Shorten(string(text), MaxNameLength), MinInterval, MaxInterval)
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (t LapseTime) MarshalText() ([]byte, error) { return Interval(t).MarshalText() }

func (t LapseTime) String() string { return Interval(t).String() }

// Lapse is an organization's rule for signing in again, and how the caller stands under it.
type Lapse struct {
	After LapseTime `json:"after"`
	// At is when the caller's keys and browsers stop working. It is zero if they never do.
	At time.Time `json:"lapses_at,omitzero"`
	// Renewable is set if a sign-in at the provider would now move At by more than a few moments.
	Renewable bool `json:"renewable,omitempty"`
	// Unlinked is set if At applies, and the caller must link their account to the provider before then.
	Unlinked bool `json:"unlinked,omitempty"`
}

// IsLapsed reports whether err refuses someone only until they sign in again.
func IsLapsed(err error) bool { return err != nil && AdviceOf(err).Code == CodeSignInLapsed }
