package people

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// This file has what an owner can do for those whom single sign-on would keep out.

// timeToLink is how long an owner lets a member work, so that they can link their account.
const timeToLink = 24 * time.Hour

// ExtendSignIn lets a member who has not linked their account work for a day. A linked member must ask the provider.
func (s *SignOns) ExtendSignIn(ctx context.Context, who access.Actor, req wire.MemberRef) (model.Extension, error) {
	extension := model.Extension{Name: req.Name, Until: s.Now().Add(timeToLink)}
	return extension, s.Gate.Write(ctx, who, func(q *db.Queries) error {
		row, err := findMember(ctx, q, who, req.Name)
		if err != nil {
			return err
		}
		if row.ID == who.ID {
			return model.Conflict.Errorf("you cannot give yourself more time").WithHint("link your account in Settings → Your account")
		}
		if _, err := q.IdentityOf(ctx, row.ID); err == nil {
			return model.Conflict.Errorf("%s has linked their account, and can sign in at the provider", row.Name)
		} else if !db.IsMissing(err) {
			return err
		}
		return cmp.Or(q.PutReprieve(ctx, row.ID, extension.Until), s.Gate.Audit(ctx, q, who, "sso.extend", row.Name, "may work for a day, to link their account"))
	})
}

// Readmit forgets who a removed member was at the provider, so that they can join as anyone new does.
func (s *SignOns) Readmit(ctx context.Context, who access.Actor, req wire.FormerRef) (found model.FormerMember, err error) {
	err = s.Gate.Write(ctx, who, func(q *db.Queries) error {
		rows, err := q.RemovedIdentities(ctx, who.OrgID)
		if err != nil {
			return err
		}
		typed := strings.TrimSpace(req.Person)
		rows = slices.DeleteFunc(rows, func(row db.RemovedIdentitiesRow) bool {
			return typed == "" || !strings.EqualFold(string(row.Name), typed) && !strings.EqualFold(row.Email, typed)
		})
		if len(rows) == 0 {
			return model.NotFound.Errorf("no removed member %q is kept from joining", model.Shorten(typed, model.MaxLineLength)).
				WithHint("someone who never linked their account can join without this")
		}
		found = model.FormerMember{Name: rows[0].Name, Email: rows[0].Email}
		for _, row := range rows {
			if other := (model.FormerMember{Name: row.Name, Email: row.Email}); other != found {
				return model.Conflict.Errorf("that could be %s or %s", found, other).WithHint("give the name or the email address that only one of them has")
			}
			if err := q.DeleteIdentityOf(ctx, row.AccountID, row.Issuer); err != nil {
				return err
			}
		}
		return s.Gate.Audit(ctx, q, who, "sso.readmit", found.Name, found.String()+" may join again")
	})
	return found, err
}

// SetBot keeps an account from lapsing for as long as the caller is an owner, or ends that. With a key, it makes the account first.
func (s *SignOns) SetBot(ctx context.Context, who access.Actor, req wire.BotRule) (wire.None, error) {
	return wire.None{}, s.Gate.WriteAndRevoke(ctx, who, access.Person(who.OrgID, req.Name), func(q *db.Queries) error {
		if req.Key != "" && !req.Off {
			if err := s.addBot(ctx, q, who, req); err != nil {
				return err
			}
		}
		row, err := findMember(ctx, q, who, req.Name)
		if err != nil {
			return err
		}
		if req.Off {
			return cmp.Or(q.DeleteBot(ctx, row.ID), s.Gate.Audit(ctx, q, who, "sso.bot", row.Name, "lapses like any other account"))
		}
		switch links, err := q.CountIdentitiesOf(ctx, row.ID); {
		case err != nil:
			return err
		case links > 0:
			return model.Conflict.Errorf("%s is linked to a person at the provider, so it cannot be a bot", row.Name)
		case row.Role != model.Member || row.Operator:
			return model.Conflict.Errorf("%s is an owner or the operator, and a bot can only be a member", row.Name)
		}
		return cmp.Or(q.PutBot(ctx, row.ID, who.ID),
			s.Gate.Audit(ctx, q, who, "sso.bot", row.Name, "does not lapse while "+string(who.Name)+" is an owner"))
	})
}

func (s *SignOns) addBot(ctx context.Context, q *db.Queries, who access.Actor, req wire.BotRule) error {
	id, err := insertAccount(ctx, q, who.OrgID, model.Account{Name: req.Name, Org: who.Org, Role: model.Member, CreatedAt: s.Now()})
	if err != nil {
		return err
	}
	key, err := s.Members.insertKey(ctx, q, who.OrgID, id, req.Key, nil)
	if err != nil {
		return err
	}
	return s.Gate.Audit(ctx, q, who, "member.add", req.Name, "as a bot, with key "+key.Fingerprint)
}

// listExceptions returns the members who have yet to link their accounts, the bots, and the removed people who may not join.
func (s *SignOns) listExceptions(ctx context.Context, org model.OrgID) (model.SSOExceptions, error) {
	unlinked, unlinkedErr := s.DB.UnlinkedMembers(ctx, org)
	bots, botsErr := s.DB.BotsOf(ctx, org)
	removed, err := s.DB.RemovedIdentities(ctx, org)
	list := model.SSOExceptions{Unlinked: append([]model.Name{}, unlinked...), Bots: []model.Bot{}, Removed: []model.FormerMember{}}
	for _, bot := range bots {
		list.Bots = append(list.Bots, model.Bot{Name: bot.Name, Sponsor: bot.Sponsor})
		list.Unlinked = slices.DeleteFunc(list.Unlinked, func(name model.Name) bool { return name == bot.Name })
	}
	for _, row := range removed {
		list.Removed = append(list.Removed, model.FormerMember{Name: row.Name, Email: row.Email})
	}
	list.Removed = slices.Compact(list.Removed)
	return list, cmp.Or(unlinkedErr, botsErr, err)
}
