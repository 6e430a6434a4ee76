package peers

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// marks are this node's own. Leases are kept here only on one machine, because in a cluster they outlast their node.
type marks struct {
	mu     sync.Mutex
	counts map[Name]int
	leases map[Name]time.Time
}

// Mark tells every node that this one is at work on name, until unmark or the node's death. Several may mark one name. While the
// node is cut off from the database, the others see none of its marks.
func (p *Peers) Mark(name Name) (unmark func()) {
	p.marks.add(name, 1)
	p.others.publish(name)
	return sync.OnceFunc(func() {
		p.marks.add(name, -1)
		p.others.publish(name)
	})
}

// Lease marks name for a time, whatever becomes of this node. It replaces the name's earlier lease. A restart of one
// machine ends all leases.
func (p *Peers) Lease(ctx context.Context, name Name, length time.Duration) error {
	if p.Shared() {
		return p.others.lease(ctx, name, length)
	}
	m, now := &p.marks, time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.leases == nil {
		m.leases = map[Name]time.Time{}
	}
	m.leases[name] = now.Add(length)
	maps.DeleteFunc(m.leases, func(_ Name, until time.Time) bool { return !until.After(now) })
	return nil
}

// Marked returns those of names that have a mark or a lease. It takes at most one query.
func (p *Peers) Marked(ctx context.Context, names ...Name) (map[Name]bool, error) {
	found := map[Name]bool{}
	var unknown []Name
	for _, name := range names {
		if p.marks.has(name) {
			found[name] = true
		} else {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return found, nil
	}
	elsewhere, err := p.others.marked(ctx, unknown)
	for _, name := range elsewhere {
		found[name] = true
	}
	return found, err
}

func (m *marks) add(name Name, count int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counts == nil {
		m.counts = map[Name]int{}
	}
	if m.counts[name] += count; m.counts[name] == 0 {
		delete(m.counts, name)
	}
}

func (m *marks) has(name Name) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.counts[name] > 0 || time.Now().Before(m.leases[name])
}

func (m *marks) all() []Name {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.AppendSeq([]Name{}, maps.Keys(m.counts))
}
