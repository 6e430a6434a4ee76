package db

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	. "mend/internal/testing/testenv"
)

// A link is a network between a node and PostgreSQL that can fail.
type link struct {
	url string
	// frozen is locked while nothing passes. To PostgreSQL, that looks like a node that is paused.
	frozen sync.RWMutex
	// losesCommits has the answer to a COMMIT dropped, and the connection with it.
	losesCommits atomic.Bool
}

func newLink(t *testing.T, databaseURL string) *link {
	address, listener := Must(url.Parse(databaseURL))(t), Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { Check(t, listener.Close()) })
	server := address.Host
	address.Host = listener.Addr().String()
	l := &link{url: address.String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				return
			}
			go l.carry(far, near, func([]byte) bool { return false })
			go l.carry(near, far, func(answer []byte) bool { return l.losesCommits.Load() && bytes.Contains(answer, []byte("COMMIT\x00")) })
		}
	}()
	return l
}

func (l *link) carry(to, from net.Conn, drops func([]byte) bool) {
	defer to.Close()
	for buffer := make([]byte, 1<<16); ; {
		n, err := from.Read(buffer)
		l.frozen.RLock()
		l.frozen.RUnlock() //nolint:staticcheck // it only waits
		if err != nil || drops(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
