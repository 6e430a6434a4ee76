package access

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"mend/internal/model"
	"mend/internal/server/db"
)

// A Credential is the proof of identity that a caller gave, such as an SSH key. It stops working when it or its account is removed.
type Credential interface {
	// holder returns the credential's account and rights, or an error if the credential is unknown or had expired by at.
	holder(ctx context.Context, q *db.Queries, at time.Time) (holding, error)
	door() model.Door
}

// A holding is the rights that a credential gives: all of an account's or, if limit is set, only those within it.
type holding struct {
	account model.AccountID
	limit   *Limit
	// lapses is set for a credential that a person carries. It works only while their last sign-in at the provider is recent enough.
	lapses bool
}

// KeyCredential is an SSH key whose private half a client has signed with.
type KeyCredential model.KeyID

func (c KeyCredential) holder(ctx context.Context, q *db.Queries, _ time.Time) (holding, error) {
	key, err := q.KeyByID(ctx, model.KeyID(c))
	if err != nil || !key.Limited {
		return holding{account: key.AccountID, lapses: true}, err
	}
	sources, err := q.SourcesOfKey(ctx, key.ID)
	limit := new(Limit)
	for _, src := range sources {
		limit.sources = append(limit.sources, src.ID)
	}
	return holding{account: key.AccountID, limit: limit}, err
}

func (KeyCredential) door() model.Door { return model.DoorSSH }

// sessionCredential is used when the server commits what sessions wrote in a checkout. It gives no rights.
type sessionCredential struct{}

func (sessionCredential) holder(context.Context, *db.Queries, time.Time) (holding, error) {
	return holding{}, ErrSignedOut
}

func (sessionCredential) door() model.Door { return model.DoorSession }

// HashToken returns the form in which a token is stored. It needs no salt and no stretching, because a token is 128 random
// bits.
func HashToken(token string) db.TokenHash {
	sum := sha256.Sum256([]byte(token))
	return db.TokenHash(hex.EncodeToString(sum[:]))
}

// WebCredential is the token in a browser's cookie.
type WebCredential string

func (c WebCredential) holder(ctx context.Context, q *db.Queries, at time.Time) (holding, error) {
	id, err := q.LoginHolder(ctx, HashToken(string(c)), db.BrowserSession, at)
	return holding{account: id, lapses: true}, err
}

func (WebCredential) door() model.Door { return model.DoorWeb }

// AccountCredential lets the operator act as an account. It needs no proof, because the operator can open the data directory.
type AccountCredential model.AccountID

func (c AccountCredential) holder(context.Context, *db.Queries, time.Time) (holding, error) {
	return holding{account: model.AccountID(c)}, nil
}

func (AccountCredential) door() model.Door { return model.DoorAdmin }
