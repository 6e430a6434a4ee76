package people

import (
	"context"
	"errors"
	"time"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
	"mend/internal/wire/sshkey"
)

// Devices registers a terminal's key for the person who confirms that terminal's code in a browser.
type Devices struct {
	DB   *db.Queries
	Now  func() time.Time
	Site model.Site

	Gate    *access.Gate
	Members *Members
}

const (
	keyRequestLifetime = 10 * time.Minute
	// minTokenLength is that of 128 random bits in base 32.
	minTokenLength = 26
)

// Offer stores a terminal's key, if the terminal proves that it holds it, and returns the code to confirm. address is the
// network address that the offer came from.
func (s *Devices) Offer(ctx context.Context, offer wire.KeyOffer, address string) (wire.KeyChallenge, error) {
	public, machine, err := sshkey.ParsePublic(offer.Key)
	if err != nil {
		return wire.KeyChallenge{}, err
	}
	var signature ssh.Signature
	if len(offer.Token) < minTokenLength || ssh.Unmarshal(offer.Signature, &signature) != nil || public.Verify(offer.Statement(s.Site), &signature) != nil {
		return wire.KeyChallenge{}, model.Forbidden.Errorf("the request does not prove that its sender holds the key")
	}
	challenge := wire.KeyChallenge{Code: model.NewLoginCode(), ExpiresAt: s.Now().Add(keyRequestLifetime)}
	return challenge, s.Gate.WriteAsServer(ctx, func(q *db.Queries) error {
		if err := q.DeleteExpiredKeyRequests(ctx, s.Now()); err != nil {
			return err
		}
		return db.IfTaken(q.InsertKeyRequest(ctx, db.InsertKeyRequestParams{
			TokenHash: access.HashToken(offer.Token), Code: string(challenge.Code), Address: address, ExpiresAt: challenge.ExpiresAt,
			PublicKey: sshkey.Format(public, model.Shorten(model.Escape(machine), model.MaxNameLength)),
		}), model.Conflict.Errorf("this request has been made already").WithHint("try again"))
	})
}

// Poll tells a terminal what became of its offer. It changes nothing, so an answer that is lost can be asked for again.
func (s *Devices) Poll(ctx context.Context, poll wire.KeyPoll) (wire.KeyAnswer, error) {
	row, err := s.DB.KeyRequestByToken(ctx, access.HashToken(poll.Token), s.Now())
	switch {
	case err != nil:
		return wire.KeyAnswer{}, db.OrElse(err, model.NotFound.Errorf("nobody confirmed the code in time").WithHint("run the command again for a new one"))
	case row.Refused:
		return wire.KeyAnswer{}, model.Forbidden.Errorf("the sign-in was refused in the browser")
	case row.AccountID == "":
		return wire.KeyAnswer{}, nil
	}
	who, err := s.Gate.Identify(ctx, access.AccountCredential(row.AccountID))
	return wire.KeyAnswer{Account: &who.Account}, err
}

// find returns the request that waits under a code, and how it looks to who.
func (s *Devices) find(ctx context.Context, q *db.Queries, who access.Actor, code model.LoginCode) (row db.KeyRequest, _ model.KeyRequest, err error) {
	if row, err = q.OpenKeyRequest(ctx, string(code), s.Now()); err != nil {
		return row, model.KeyRequest{}, db.OrElse(err, model.NotFound.Errorf("no terminal is waiting with that code").
			WithHint("check it for a typing mistake; a code works once, for ten minutes"))
	}
	public, machine, err := sshkey.ParsePublic(row.PublicKey)
	if err != nil {
		return row, model.KeyRequest{}, err
	}
	request := model.KeyRequest{
		Code: code, Fingerprint: ssh.FingerprintSHA256(public), Machine: machine, Address: row.Address, AskedAt: row.ExpiresAt.Add(-keyRequestLifetime),
	}
	key, err := q.KeyByFingerprint(ctx, who.OrgID, request.Fingerprint)
	request.Known = err == nil && key.AccountID == who.ID && !key.Limited
	return row, request, db.UnlessMissing(err)
}

// Review returns what the caller would confirm with a code.
func (s *Devices) Review(ctx context.Context, who access.Actor, code model.LoginCode) (model.KeyRequest, error) {
	_, request, err := s.find(ctx, s.DB, who, code)
	return request, err
}

// Confirm gives the caller the key that waits under a code, unless they have it already.
func (s *Devices) Confirm(ctx context.Context, who access.Actor, code model.LoginCode) error {
	return s.Gate.Write(ctx, who, func(q *db.Queries) error {
		row, request, err := s.find(ctx, q, who, code)
		if err != nil {
			return err
		}
		if !request.Known {
			if _, err := s.Members.addKey(ctx, q, who, row.PublicKey, nil); model.KindOf(err) == model.Conflict {
				return model.Conflict.Errorf("that terminal's key belongs to another account here, or is a CI key").WithCode(model.CodeLoginKeyTaken)
			} else if err != nil {
				return err
			}
		}
		return errors.Join(q.AnswerKeyRequest(ctx, who.ID, false, row.TokenHash),
			s.Gate.Audit(ctx, q, who, "key.confirm", who.Name, request.Fingerprint+", for a terminal at "+request.Address))
	})
}

// Refuse ends the request that waits under a code.
func (s *Devices) Refuse(ctx context.Context, who access.Actor, code model.LoginCode) error {
	return s.Gate.Write(ctx, who, func(q *db.Queries) error {
		row, request, err := s.find(ctx, q, who, code)
		if err != nil {
			return err
		}
		return errors.Join(q.AnswerKeyRequest(ctx, "", true, row.TokenHash),
			s.Gate.Audit(ctx, q, who, "key.refuse", who.Name, request.Fingerprint+", for a terminal at "+request.Address))
	})
}
