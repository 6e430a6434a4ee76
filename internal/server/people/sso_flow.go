package people

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/server/fetch/openid"
)

// signOnLifetime is how long a person has at the provider, and then again to choose a name.
const signOnLifetime = 15 * time.Minute

var errDeadSignOn = model.NotFound.Errorf("this sign-in has been used, has expired, or was started in another browser").WithHint("sign in again")

// A SignOnRef picks one sign-in. Browser is a secret in the cookie of the browser that began it, and State is in its URLs.
type SignOnRef struct {
	Org            model.Name
	Browser, State string
}

// derive returns a value that takes both the cookie and the URL to work out. So the database holds nothing that could finish
// a sign-in.
func (r SignOnRef) derive(purpose string) db.TokenHash {
	return access.HashToken(purpose + " " + string(access.HashToken(r.Browser)) + " " + r.State)
}

func (r SignOnRef) row() db.TokenHash { return r.derive("row") }

func (r SignOnRef) attempt() openid.Attempt {
	return openid.Attempt{State: r.State, Nonce: string(r.derive("nonce")), Verifier: string(r.derive("verifier"))}
}

// A ProviderAnswer is what a browser brings back from the provider: a code, or an error.
type ProviderAnswer struct {
	SignOnRef
	Code, Error, ErrorDescription string
	// Session is the browser's present sign-in, if it has one.
	Session access.WebCredential
}

// An Arrival is the end of a visit to the provider.
type Arrival struct {
	Session WebSession
	// Linked is set if a member linked their account. New is set, and Session is empty, for someone who has no account yet.
	Linked, New bool
}

// An Offer says whether the sign-in page can offer single sign-on. Org is empty on a server with several organizations, which
// does not list them.
type Offer struct {
	On  bool
	Org model.Name
}

// Offer returns what to offer someone who is not signed in.
func (s *SignOns) Offer(ctx context.Context) (Offer, error) {
	count, err := s.DB.CountProviders(ctx)
	if err != nil || count == 0 || s.Site.Tenancy == model.MultiTenant {
		return Offer{On: count > 0}, err
	}
	org, err := s.Logins.findOrg(ctx, "")
	return Offer{On: err == nil, Org: org.Name}, err
}

// findProvider gives the same error whether or not the organization exists.
func findProvider(ctx context.Context, q *db.Queries, name model.Name) (db.Provider, error) {
	missing := model.NotFound.Errorf("there is no single sign-on for an organization named %q", name)
	org, err := q.OrgByName(ctx, name)
	if err != nil {
		return db.Provider{}, db.OrElse(err, missing)
	}
	row, err := q.ProviderOf(ctx, org.ID)
	return row, db.OrElse(err, missing)
}

func findSignOn(ctx context.Context, q *db.Queries, ref SignOnRef, at time.Time) (db.Provider, db.SignOn, error) {
	provider, err := findProvider(ctx, q, ref.Org)
	if err != nil {
		return provider, db.SignOn{}, err
	}
	row, err := q.SignOnByToken(ctx, ref.row(), provider.OrgID, at)
	return provider, row, db.OrElse(err, errDeadSignOn)
}

func (s *SignOns) discover(ctx context.Context, org model.Name, row db.Provider) (_ *openid.Provider, err error) {
	client := s.clientOf(org, row)
	if client.Secret, err = s.clientSecret(ctx, s.DB, row.OrgID); err != nil {
		return nil, err
	}
	return openid.Discover(ctx, client)
}

// Begin starts a sign-in, and returns the provider's page to send the browser to.
func (s *SignOns) Begin(ctx context.Context, org model.Name, browser string) (string, error) {
	return s.begin(ctx, org, browser, "", s.Gate.WriteAsServer)
}

// BeginLink is Begin for a member who links their account.
func (s *SignOns) BeginLink(ctx context.Context, who access.Actor, browser string) (string, error) {
	return s.begin(ctx, who.Org, browser, who.ID, func(ctx context.Context, change func(*db.Queries) error) error { return s.Gate.Write(ctx, who, change) })
}

func (s *SignOns) begin(ctx context.Context, org model.Name, browser string, linking model.AccountID, write func(context.Context, func(*db.Queries) error) error) (string, error) {
	if browser == "" {
		return "", errors.New("a sign-in was begun without a browser's secret")
	}
	row, err := findProvider(ctx, s.DB, org)
	if err != nil {
		return "", err
	}
	provider, err := s.discover(ctx, org, row)
	if err != nil {
		return "", err
	}
	ref := SignOnRef{Org: org, Browser: browser, State: rand.Text()}
	return provider.SignInURL(ref.attempt()), write(ctx, func(q *db.Queries) error {
		if err := requireUnchanged(ctx, q, row); err != nil {
			return err
		}
		return cmp.Or(q.DeleteExpiredSignOns(ctx, s.Now()),
			q.InsertSignOn(ctx, db.InsertSignOnParams{TokenHash: ref.row(), OrgID: row.OrgID, AccountID: linking, ExpiresAt: s.Now().Add(signOnLifetime)}))
	})
}

// requireUnchanged returns an error if an owner changed the settings while the provider was being asked.
func requireUnchanged(ctx context.Context, q *db.Queries, asked db.Provider) error {
	now, err := q.ProviderOf(ctx, asked.OrgID)
	if db.UnlessMissing(err) == nil && now != asked {
		return model.Conflict.Errorf("the settings of single sign-on have just changed").WithHint("sign in again")
	}
	return err
}

// Finish uses up a sign-in, whether or not it succeeds, and acts on what the provider says of the person.
func (s *SignOns) Finish(ctx context.Context, answer ProviderAnswer) (Arrival, error) {
	row, signOn, err := s.useUp(ctx, answer.SignOnRef)
	if err != nil {
		return Arrival{}, err
	}
	if answer.Code == "" {
		return Arrival{}, openid.Declined(answer.Error, answer.ErrorDescription)
	}
	provider, err := s.discover(ctx, answer.Org, row)
	if err != nil {
		return Arrival{}, err
	}
	person, err := provider.Redeem(ctx, answer.attempt(), answer.Code)
	if refused, ok := errors.AsType[*openid.RefusedToken](err); ok {
		s.Log.WarnContext(ctx, "a provider's token was refused", "org", answer.Org, "error", model.Shorten(refused.Cause.Error(), 2*model.MaxLineLength))
	}
	if err != nil {
		return Arrival{}, err
	}
	v := vouched{Person: person, org: answer.Org, provider: row, replaces: answer.Session}
	if signOn.AccountID != "" {
		return s.link(ctx, v, signOn.AccountID, answer.Session)
	}
	return s.signIn(ctx, v, answer.SignOnRef)
}

// useUp deletes a sign-in that awaits the provider's answer. It looks first, so that a made-up state costs no write.
func (s *SignOns) useUp(ctx context.Context, ref SignOnRef) (provider db.Provider, row db.SignOn, err error) {
	find := func(q *db.Queries) (err error) {
		if provider, row, err = findSignOn(ctx, q, ref, s.Now()); err == nil && row.Person != "" {
			return errDeadSignOn
		}
		return err
	}
	if err = find(s.DB); err == nil {
		err = s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
			if err := find(q); err != nil {
				return err
			}
			return q.DeleteSignOn(ctx, row.TokenHash)
		})
	}
	return provider, row, err
}
