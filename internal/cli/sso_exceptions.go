package cli

import (
	"context"

	"mend/internal/model"
	"mend/internal/wire"
	"mend/internal/wire/sshkey"
)

type ssoExtendCmd struct {
	Name model.Name `arg:"" help:"A member who has not linked their account."`
}

func (c ssoExtendCmd) Run(ctx context.Context, a *App) error {
	return report(ctx, a, wire.ExtendSignIn, wire.MemberRef{Name: c.Name}, func(extension model.Extension) {
		a.Printf("The keys and browsers of %s work until at least %s.", extension.Name, when(extension.Until))
		a.Hintf("they link their account: mend web, then Settings → Your account")
	})
}

type ssoReadmitCmd struct {
	Person string `arg:"" help:"The name or the email address that they had."`
}

func (c ssoReadmitCmd) Run(ctx context.Context, a *App) error {
	return report(ctx, a, wire.Readmit, wire.FormerRef{Person: c.Person}, func(former model.FormerMember) {
		a.Printf("%s can join again by single sign-on, with a new account.", former)
	})
}

type ssoBotCmd struct {
	Name model.Name `arg:"" help:"The bot's account."`
	Key  string     `xor:"change" placeholder:"FILE.pub" help:"Make the account, with this SSH public key, or - to read it from stdin."`
	Off  bool       `xor:"change" help:"Let the account lapse like any other."`
}

func (c ssoBotCmd) Run(ctx context.Context, a *App) error {
	rule := wire.BotRule{Name: c.Name, Off: c.Off}
	if c.Key != "" {
		key, comment, err := ReadPublicKey(a, c.Key)
		if err != nil {
			return err
		}
		rule.Key = sshkey.Format(key, comment)
	}
	return report(ctx, a, wire.SetBot, rule, func(wire.None) {
		if c.Off {
			a.Printf("%s lapses like any other account.", c.Name)
		} else {
			a.Printf("%s is a bot, and does not lapse for as long as you are an owner.", c.Name)
		}
	})
}
