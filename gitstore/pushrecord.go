package gitstore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/htmlindex"

	"mend/gitstore/object"
	"mend/internal/model"
)

// A Pusher is what the server knows of a git push, as opposed to what its commits say.
type Pusher struct {
	Author string    `json:"author"`
	Email  string    `json:"email"`
	Time   time.Time `json:"time"`
	// Trailers are read as the last paragraph of each commit's message, so that the commit's own cannot pass for the server's.
	Trailers string `json:"trailers"`
}

// A pushRecord is one file of the repository. It is on the disk before the branch moves, so no pushed commit is ever read without it.
type pushRecord struct {
	Pusher
	Commits []object.ID `json:"commits"`
}

// pushRecords holds a repository's records in memory, from the first time that one is needed.
type pushRecords struct {
	mu sync.Mutex // guards the fields below
	// byCommit is nil until the files have been read. A push that failed can leave a record, so the latest one counts.
	byCommit map[object.ID]*Pusher
	// last is the number that names the latest file.
	last int
}

func (r *Repo) pushesDir() string { return filepath.Join(r.dir, "mend-pushes") }

func (r *Repo) pushFile(number int) string {
	return filepath.Join(r.pushesDir(), fmt.Sprintf("%010d", number))
}

func (p *pushRecord) encode() ([]byte, error) { return json.Marshal(p) }

// eachPushFile visits the files of the records, oldest first.
func (r *Repo) eachPushFile(visit func(number int, content []byte) error) error {
	entries, err := os.ReadDir(r.pushesDir())
	if ignoreMissing(err) != nil {
		return err
	}
	for _, entry := range entries {
		number, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue // not a record, but a file such as .DS_Store
		}
		content, err := os.ReadFile(filepath.Join(r.pushesDir(), entry.Name()))
		if err == nil {
			err = visit(number, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readPushFiles returns the records, oldest first, once it has checked that each can be read.
func (r *Repo) readPushFiles() (records [][]byte, err error) {
	r.pushes.mu.Lock()
	defer r.pushes.mu.Unlock()
	if err := r.loadPushes(); err != nil {
		return nil, err
	}
	err = r.eachPushFile(func(_ int, content []byte) error {
		records = append(records, content)
		return nil
	})
	return records, err
}

// loadPushes reads the records, unless that has been done. The caller holds r.pushes.mu.
func (r *Repo) loadPushes() error {
	if r.pushes.byCommit != nil {
		return nil
	}
	byCommit := map[object.ID]*Pusher{}
	err := r.eachPushFile(func(number int, content []byte) error { return r.learnPush(byCommit, number, content) })
	if err == nil {
		r.pushes.byCommit = byCommit
	}
	return err
}

// learnPush adds the commits of the latest record to byCommit. The caller holds r.pushes.mu.
func (r *Repo) learnPush(byCommit map[object.ID]*Pusher, number int, content []byte) error {
	var record pushRecord
	if err := json.Unmarshal(content, &record); err != nil {
		return newReader(r).damaged("%s/%s is malformed", filepath.Base(r.pushesDir()), filepath.Base(r.pushFile(number)))
	}
	pusher := record.Pusher
	for _, id := range record.Commits {
		byCommit[id] = &pusher
	}
	r.pushes.last = number
	return nil
}

// recordPush returns once the record of a push is on the disk. The caller holds the repository's lock.
func (r *Repo) recordPush(record *pushRecord) error {
	d, staged := r.store.disk, filepath.Join(r.store.staging(), "push-"+string(r.id))
	content, err := record.encode()
	if err != nil {
		return err
	}
	defer os.Remove(staged)
	// moveBranch syncs the name of the directory.
	if err := errors.Join(os.MkdirAll(r.pushesDir(), dirMode), writeSynced(d, staged, content)); err != nil {
		return err
	}
	if err := r.addPushRecord(staged, content); err != nil {
		return err
	}
	return syncDir(d, r.pushesDir())
}

func (r *Repo) addPushRecord(staged string, content []byte) error {
	r.pushes.mu.Lock()
	defer r.pushes.mu.Unlock()
	if err := r.loadPushes(); err != nil {
		return err
	}
	if err := r.store.disk.Rename(staged, r.pushFile(r.pushes.last+1)); err != nil {
		return err
	}
	return r.learnPush(r.pushes.byCommit, r.pushes.last+1, content)
}

// attribute returns a commit as the server knows it. Every commit that a Reader returns has been through here, so no caller can
// believe a pushed commit's author, date or trailers by mistake, or print its control characters.
func (r *Reader) attribute(id object.ID, c object.Commit) (object.Commit, error) {
	repo := r.partWith(id).repo
	repo.pushes.mu.Lock()
	err := repo.loadPushes()
	by := repo.pushes.byCommit[id]
	repo.pushes.mu.Unlock()
	if r.ownPush != nil && slices.Contains(r.ownPush.Commits, id) {
		by = &r.ownPush.Pusher
	}
	if by == nil {
		return c, err
	}
	c.Claimed = &object.Claim{Author: model.Shorten(model.Escape(decode(c.Author+" <"+c.Email+">", c.Encoding)), model.MaxLineLength)}
	if c.Time.After(time.Unix(0, 0)) && c.Time.Year() <= 9999 { // JSON holds no later year
		c.Claimed.Time = c.Time
	}
	c.Author, c.Email, c.Time = by.Author, by.Email, by.Time
	c.Message = cmp.Or(printableMessage(decode(c.Message, c.Encoding)), "(no message)") + "\n\n" + by.Trailers
	return c, nil
}

// decode converts text to UTF-8. It leaves the text as it is if the encoding is unknown.
func decode(text, encoding string) string {
	if from, err := htmlindex.Get(encoding); err == nil {
		if decoded, err := from.NewDecoder().String(text); err == nil {
			return decoded
		}
	}
	return text
}

// printableMessage escapes the lines of a message that a terminal would not show as they are, and cuts a long one short.
func printableMessage(message string) string {
	lines := strings.Split(strings.TrimSpace(message), "\n")
	for i, line := range lines {
		lines[i] = model.Escape(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
	}
	return model.Shorten(strings.Join(lines, "\n"), model.MaxMessageSize)
}
