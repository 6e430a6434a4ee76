package cli

import (
	"cmp"
	"context"
	"strings"

	"mend/internal/client"
	"mend/internal/model"
	"mend/internal/wire"
)

type ssoCmd struct {
	Show    ssoShowCmd    `cmd:"" default:"1" help:"Show the settings, and the redirect URL to give the provider. For owners."`
	Set     ssoSetCmd     `cmd:"" help:"Set up single sign-on, or change the settings that you name. For owners."`
	Lapse   ssoLapseCmd   `cmd:"" help:"Show how long keys and browsers work without a fresh sign-in. Owners can set it."`
	Extend  ssoExtendCmd  `cmd:"" help:"Give a member who has lapsed a day to link their account. For owners."`
	Readmit ssoReadmitCmd `cmd:"" help:"Let a removed person join again. For owners."`
	Bot     ssoBotCmd     `cmd:"" help:"Keep the account of a bot, such as the Slack bridge, from lapsing. For owners."`
	Off     ssoOffCmd     `cmd:"" help:"Turn single sign-on off. Keys and signed-in browsers go on working. For owners."`
}

type ssoShowCmd struct{}

func (ssoShowCmd) Run(ctx context.Context, a *App) error {
	return reportSSO(ctx, a, wire.ShowSSO, wire.None{})
}

type ssoSetCmd struct {
	Issuer      string   `placeholder:"URL" help:"The provider's issuer URL."`
	ClientID    string   `placeholder:"ID" help:"The client ID that the provider gave to Mend. Its secret is asked for, or read from standard input."`
	NewSecret   bool     `help:"Replace the secret of the same client."`
	Domain      []string `sep:"none" placeholder:"DOMAIN" help:"Admit verified email addresses at this domain. Repeat it for several, or give '' for none."`
	Group       []string `sep:"none" placeholder:"GROUP" help:"Admit the members of this group. Repeat it for several, or give '' for none."`
	OwnerGroup  *string  `placeholder:"GROUP" help:"Make owners of the members of this group, or give '' for none."`
	GroupsClaim string   `placeholder:"CLAIM" help:"The claim that lists a person's groups, if it is not \"groups\"."`
}

// over returns the settings with those replaced that the command line names.
func (c ssoSetCmd) over(settings model.SSOSettings) model.SSOSettings {
	settings.Issuer, settings.ClientID = cmp.Or(c.Issuer, settings.Issuer), cmp.Or(c.ClientID, settings.ClientID)
	settings.GroupsClaim = cmp.Or(c.GroupsClaim, settings.GroupsClaim)
	if c.Domain != nil {
		settings.Domains = c.Domain
	}
	if c.Group != nil {
		settings.Groups = c.Group
	}
	if c.OwnerGroup != nil {
		settings.OwnerGroup = *c.OwnerGroup
	}
	return settings
}

func (c ssoSetCmd) Run(ctx context.Context, a *App) error {
	current, err := client.Call(ctx, a.client(), wire.ShowSSO, wire.None{})
	if err != nil {
		return err
	}
	if !current.On && (c.Issuer == "" || c.ClientID == "") {
		return model.Invalid.Errorf("single sign-on needs a provider").WithHint("mend sso set --issuer URL --client-id ID --domain DOMAIN")
	}
	var req wire.NewSSO
	if req.SSOSettings, err = c.over(current.SSOSettings).Clean(); err != nil {
		return err
	}
	if c.NewSecret || req.Issuer != current.Issuer || req.ClientID != current.ClientID {
		secret, err := readSecret(a, "Client secret", model.MaxClientSecret)
		if model.KindOf(err) == model.Invalid {
			return model.AsError(err).WithMessage("no client secret was given, so nothing was changed")
		} else if err != nil {
			return err
		}
		req.Secret = string(secret)
	}
	return reportSSO(ctx, a, wire.SetSSO, req)
}

type ssoOffCmd struct{}

func (ssoOffCmd) Run(ctx context.Context, a *App) error {
	return reportSSO(ctx, a, wire.RemoveSSO, wire.None{})
}

func reportSSO[Req any](ctx context.Context, a *App, op wire.Op[Req, model.SSO], req Req) error {
	return report(ctx, a, op, req, func(sso model.SSO) {
		if !sso.On {
			a.Printf("Single sign-on is off. To turn it on, register Mend with your provider, with the redirect URL %s", sso.RedirectURL)
			a.Hintf("mend sso set --issuer URL --client-id ID --domain DOMAIN")
			return
		}
		a.Printf("Single sign-on is on. People sign in at %s", sso.SignInURL)
		if !sso.UsesGroups() {
			sso.GroupsClaim = ""
		}
		for _, fact := range [][2]string{
			{"Issuer", sso.Issuer}, {"Client ID", sso.ClientID}, {"Redirect URL", sso.RedirectURL},
			{"Domains", strings.Join(sso.Domains, ", ")}, {"Groups", strings.Join(sso.Groups, ", ")},
			{"Owners' group", sso.OwnerGroup}, {"Groups claim", sso.GroupsClaim}, {"Not linked yet", model.And(sso.Unlinked)},
		} {
			if fact[1] != "" {
				a.Printf("  %-16s%s", fact[0], fact[1])
			}
		}
		for _, bot := range sso.Bots {
			a.Printf("  %-16s%s", "Bot", bot)
		}
		if len(sso.Removed) > 0 {
			a.Printf("  %-16s%s", "May not rejoin", model.Count(len(sso.Removed), "removed member"))
		}
		if len(sso.Unlinked) > 0 {
			a.Hintf("each member links their own account: mend web, then Settings → Your account")
		}
	})
}
