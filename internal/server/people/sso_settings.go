package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/crypt"
	"mend/internal/server/db"
	"mend/internal/server/fetch/openid"
	"mend/internal/wire"
)

// SignOns lets people sign in and join through their organization's OpenID Connect provider.
type SignOns struct {
	Cipher crypt.Cipher
	DB     *db.Queries
	Log    *slog.Logger
	Now    func() time.Time
	Site   model.Site

	Gate    *access.Gate
	Logins  *Logins
	Members *Members
}

// ClientSecretRow names the row for which an organization's client secret is encrypted.
func ClientSecretRow(org model.OrgID) crypt.Row { return crypt.Row{"provider_secrets", string(org)} }

func settingsOf(row db.Provider) model.SSOSettings {
	lines := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }) }
	return model.SSOSettings{
		Issuer: row.Issuer, ClientID: row.ClientID, Domains: lines(row.Domains), Groups: lines(row.MemberGroups),
		OwnerGroup: row.OwnerGroup, GroupsClaim: row.GroupsClaim,
	}
}

// clientOf returns the client of a provider's row, without its secret. The address guard is that of whoever chose the issuer.
func (s *SignOns) clientOf(org model.Name, row db.Provider) openid.Client {
	return openid.Client{
		SSOSettings: settingsOf(row), RedirectURL: s.Site.URL + model.SignOnReturnPath(org), Now: s.Now,
		Guard: s.Gate.FetchGuard(access.Actor{Account: model.Account{Operator: row.ByOperator}}),
	}
}

func (s *SignOns) clientSecret(ctx context.Context, q *db.Queries, org model.OrgID) (string, error) {
	lost := model.Damaged.Errorf("the client secret of single sign-on was lost with the server's key").WithHint("an owner must enter it again")
	sealed, err := q.ProviderSecretOf(ctx, org)
	if err != nil {
		return "", db.OrElse(err, lost)
	}
	secret, err := s.Cipher.Decrypt(ClientSecretRow(org), sealed)
	if err != nil {
		return "", lost
	}
	return string(secret), nil
}

// ShowSSO returns the organization's settings. The client secret is never returned.
func (s *SignOns) ShowSSO(ctx context.Context, who access.Actor, _ wire.None) (model.SSO, error) {
	row, err := s.DB.ProviderOf(ctx, who.OrgID)
	if db.UnlessMissing(err) != nil {
		return model.SSO{}, err
	}
	sso := model.SSO{On: err == nil, SSOSettings: settingsOf(row), RedirectURL: s.Site.URL + model.SignOnReturnPath(who.Org), SignInURL: s.Site.URL + model.SignOnPath(who.Org)}
	sso.SSOExceptions, err = s.listExceptions(ctx, who.OrgID)
	return sso, err
}

// SetSSO stores the organization's settings, once the issuer has answered as a provider.
func (s *SignOns) SetSSO(ctx context.Context, who access.Actor, req wire.NewSSO) (model.SSO, error) {
	settings, err := req.Clean()
	if err != nil {
		return model.SSO{}, err
	}
	secret := strings.TrimSpace(req.Secret)
	if model.Size(len(secret)) > model.MaxClientSecret || !model.Printable(secret) {
		return model.SSO{}, model.Invalid.Errorf("a client secret is one line of up to %s", model.MaxClientSecret)
	}
	former, err := s.DB.ProviderOf(ctx, who.OrgID)
	if db.UnlessMissing(err) != nil {
		return model.SSO{}, err
	}
	row := db.Provider{
		OrgID: who.OrgID, Issuer: settings.Issuer, ClientID: settings.ClientID, Domains: strings.Join(settings.Domains, "\n"),
		MemberGroups: strings.Join(settings.Groups, "\n"), OwnerGroup: settings.OwnerGroup, GroupsClaim: settings.GroupsClaim,
		ByOperator: who.Operator || former.ByOperator && former.Issuer == settings.Issuer,
	}
	if _, err := openid.Discover(ctx, s.clientOf(who.Org, row)); err != nil {
		return model.SSO{}, err
	}
	err = s.Gate.Write(ctx, who, func(q *db.Queries) error {
		detail := describeSettings(settings)
		if secret == "" {
			err = s.checkSecretStays(ctx, q, row)
		} else {
			err, detail = q.PutProviderSecret(ctx, who.OrgID, s.Cipher.Encrypt(ClientSecretRow(who.OrgID), []byte(secret))), detail+"; with a new secret"
		}
		if err != nil {
			return err
		}
		// Sign-ins that are under way began under the former settings.
		return cmp.Or(q.PutProvider(ctx, db.PutProviderParams(row)), q.DeleteSignOnsTo(ctx, who.OrgID), s.Gate.Audit(ctx, q, who, "sso.set", who.Org, detail))
	})
	if err != nil {
		return model.SSO{}, err
	}
	return s.ShowSSO(ctx, who, wire.None{})
}

// checkSecretStays refuses to keep the stored secret for another issuer or client. An owner could otherwise have it sent to a
// server of their own.
func (s *SignOns) checkSecretStays(ctx context.Context, q *db.Queries, next db.Provider) error {
	former, err := q.ProviderOf(ctx, next.OrgID)
	if db.UnlessMissing(err) != nil {
		return err
	}
	if former.Issuer != next.Issuer || former.ClientID != next.ClientID {
		return model.Invalid.Errorf("a new issuer or client ID needs its client secret")
	}
	_, err = s.clientSecret(ctx, q, next.OrgID)
	return err
}

func describeSettings(settings model.SSOSettings) string {
	text := fmt.Sprintf("issuer %s, client %s", settings.Issuer, settings.ClientID)
	if len(settings.Domains) > 0 {
		text += "; domains " + strings.Join(settings.Domains, ", ")
	}
	if len(settings.Groups) > 0 {
		text += "; groups " + strings.Join(settings.Groups, ", ")
	}
	if settings.OwnerGroup != "" {
		text += "; owners' group " + settings.OwnerGroup
	}
	if settings.GroupsClaim != model.DefaultGroupsClaim {
		text += "; groups from the claim " + settings.GroupsClaim
	}
	return text
}

// RemoveSSO turns single sign-on off. Accounts stay linked, so they work again if the same issuer comes back.
func (s *SignOns) RemoveSSO(ctx context.Context, who access.Actor, _ wire.None) (model.SSO, error) {
	err := s.Gate.Write(ctx, who, func(q *db.Queries) error {
		row, err := q.ProviderOf(ctx, who.OrgID)
		if err != nil {
			return db.UnlessMissing(err)
		}
		return errors.Join(q.DeleteProvider(ctx, who.OrgID), q.DeleteProviderSecret(ctx, who.OrgID), q.DeleteSignOnsTo(ctx, who.OrgID),
			s.Gate.Audit(ctx, q, who, "sso.remove", who.Org, "issuer "+row.Issuer))
	})
	if err != nil {
		return model.SSO{}, err
	}
	return s.ShowSSO(ctx, who, wire.None{})
}

// ShowIdentity tells the caller whether their account is linked to the organization's provider.
func (s *SignOns) ShowIdentity(ctx context.Context, who access.Actor, _ wire.None) (model.Identity, error) {
	provider, err := s.DB.ProviderOf(ctx, who.OrgID)
	if err != nil {
		return model.Identity{}, db.UnlessMissing(err)
	}
	row, err := s.DB.IdentityOf(ctx, who.ID)
	return model.Identity{Issuer: provider.Issuer, Linked: err == nil, Email: row.Email, SignedInAt: row.SignedInAt}, db.UnlessMissing(err)
}
