package cli

import (
	"context"

	"mend/internal/model"
	"mend/internal/wire"
)

type ssoLapseCmd struct {
	After *model.LapseTime `arg:"" optional:"" name:"time" help:"How long a sign-in lasts, such as 12h or 7d, or never. Without it, the present rule is shown."`
}

func (c ssoLapseCmd) Run(ctx context.Context, a *App) error {
	tell := func(lapse model.Lapse) {
		if lapse.After == 0 {
			a.Printf("Keys and browsers do not lapse.")
			return
		}
		a.Printf("Keys and browsers lapse after %s without a fresh sign-in.", lapse.After)
		tellOwnLapse(a, lapse)
	}
	if c.After == nil {
		return report(ctx, a, wire.ShowLapse, wire.None{}, tell)
	}
	return report(ctx, a, wire.SetLapse, wire.LapseRule{After: *c.After}, tell)
}

// tellOwnLapse says when the person must sign in again, if ever.
func tellOwnLapse(a *App, lapse model.Lapse) {
	if lapse.At.IsZero() {
		return
	}
	if lapse.Unlinked {
		a.Warnf("link your account to single sign-on before %s, or your keys stop working: run mend web, and open Settings → Your account", when(lapse.At))
	} else {
		a.Infof("your sign-in lasts until %s", when(lapse.At))
	}
}
