package doornotes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/netip"
	"sync/atomic"
	"time"

	"mend/internal/model"
	"mend/internal/server/crypt"
	"mend/internal/server/db"
)

// A node trims a shelf when trimInterval has passed, or when it has added a part in trimParts of the shelf's bytes.
const (
	trimInterval = time.Minute
	trimParts    = 8
)

// InDatabase returns notes that all nodes share. The database gets only the digest of a key, and the encrypted value.
func InDatabase(database *db.DB, cipher crypt.Cipher) Notes {
	return Notes{
		Results:  &databaseShelf{database: database, cipher: cipher, name: "results", room: resultsCapacity},
		Forms:    &databaseShelf{database: database, cipher: cipher, name: "forms", room: formsCapacity},
		Attempts: &databaseAttempts{database: database, here: newMemoryAttempts()},
	}
}

type databaseShelf struct {
	database *db.DB
	cipher   crypt.Cipher
	name     string
	room     capacity
	trims    pace
	// added counts the bytes that this node has stored since it last trimmed the shelf.
	added atomic.Int64
}

func labelOf(key string) string {
	digest := sha256.Sum256([]byte(key))
	return hex.EncodeToString(digest[:])
}

func (s *databaseShelf) row(key string) crypt.Row { return crypt.Row{"door_notes", s.name, key} }

func (s *databaseShelf) Get(ctx context.Context, key string) ([]byte, error) {
	return s.value(ctx, s.database.Queries, key)
}

func (s *databaseShelf) value(ctx context.Context, q *db.Queries, key string) ([]byte, error) {
	sealed, err := q.DoorNote(ctx, s.name, labelOf(key), time.Now().UTC())
	if db.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	value, _ := s.cipher.Decrypt(s.row(key), sealed) // a note from before the key was replaced counts as none
	return value, nil
}

func (s *databaseShelf) Put(ctx context.Context, note Note) error {
	return s.database.Write(ctx, func(q *db.Queries) error { return s.put(ctx, q, note) })
}

func (s *databaseShelf) PutIf(ctx context.Context, note Note, wanted func([]byte) bool) error {
	return s.database.Write(ctx, func(q *db.Queries) error {
		present, err := s.value(ctx, q, note.Key)
		if err != nil || !wanted(present) {
			return err
		}
		return s.put(ctx, q, note)
	})
}

func (s *databaseShelf) put(ctx context.Context, q *db.Queries, note Note) error {
	if s.added.Add(int64(len(note.Value))) > int64(s.room.bytes/trimParts) || s.trims.due() {
		s.added.Store(0)
		if err := s.trim(ctx, q); err != nil {
			return err
		}
	}
	return q.PutDoorNote(ctx, db.PutDoorNoteParams{
		Shelf: s.name, Label: labelOf(note.Key), Owner: string(note.Org),
		Sealed: s.cipher.Encrypt(s.row(note.Key), note.Value), ExpiresAt: time.Now().UTC().Add(note.Lifetime),
	})
}

// trim deletes the notes that have expired, and then those nearest to it until the rest fit.
func (s *databaseShelf) trim(ctx context.Context, q *db.Queries) error {
	notes, err := q.DoorNoteSizes(ctx, s.name, int64(s.room.notes)+1)
	if err != nil {
		return err
	}
	until, bytes := time.Now().UTC(), int64(0)
	for i, note := range notes {
		if bytes += note.Size; (i == s.room.notes || bytes > int64(s.room.bytes)) && note.ExpiresAt.After(until) {
			until = note.ExpiresAt
			break
		}
	}
	return q.DeleteDoorNotesUntil(ctx, s.name, until)
}

func (s *databaseShelf) Forget(ctx context.Context, org model.Name) error {
	return s.database.Write(ctx, func(q *db.Queries) error { return q.DeleteDoorNotesOf(ctx, s.name, string(org)) })
}

type databaseAttempts struct {
	database *db.DB
	// here keeps the limit on this node while the database cannot be written.
	here  *memoryAttempts
	trims pace
}

func (a *databaseAttempts) Allow(ctx context.Context, client netip.Addr) bool {
	// A refusal only reads, so that a flood from one client does not hold up everyone's changes.
	_, allowed, err := spendStored(ctx, a.database.Queries, client)
	if err == nil && allowed {
		err = a.database.Write(ctx, func(q *db.Queries) (err error) {
			var restedAt time.Time
			if restedAt, allowed, err = spendStored(ctx, q, client); err != nil || !allowed {
				return err
			}
			if a.trims.due() {
				if err := q.DeleteRestedClients(ctx, time.Now().UTC()); err != nil {
					return err
				}
			}
			return q.SetClientRestedAt(ctx, client.String(), restedAt)
		})
	}
	if err != nil {
		return a.here.Allow(ctx, client)
	}
	return allowed
}

func spendStored(ctx context.Context, q *db.Queries, client netip.Addr) (restedAt time.Time, allowed bool, err error) {
	if restedAt, err = q.ClientRestedAt(ctx, client.String()); err != nil && !db.IsMissing(err) {
		return restedAt, false, err
	}
	restedAt, allowed = spendAttempt(restedAt, time.Now())
	return restedAt.UTC(), allowed, nil
}

// A pace is due once in each trimInterval.
type pace struct{ next atomic.Int64 }

func (p *pace) due() bool {
	next, now := p.next.Load(), time.Now()
	return now.UnixNano() >= next && p.next.CompareAndSwap(next, now.Add(trimInterval).UnixNano())
}
