package main

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"mend/internal/model"
)

// A link is the network that a proxy imitates. The zero link is as fast as loopback.
type link struct {
	roundTrip     time.Duration
	bitsPerSecond int64
}

// A proxy passes connections on over a link, and counts the bytes that its clients send and receive.
type proxy struct {
	net.Listener
	link
	sent, received atomic.Int64
}

// startProxy listens on loopback until the caller closes the proxy.
func startProxy(target string, over link) *proxy {
	p := &proxy{Listener: must(net.Listen("tcp", "127.0.0.1:0")), link: over}
	go func() {
		for client, err := p.Accept(); err == nil; client, err = p.Accept() {
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return // the client reports that its connection was closed
	}
	defer server.Close()
	var directions sync.WaitGroup
	directions.Go(func() { p.carry(client, server, &p.sent) })
	directions.Go(func() { p.carry(server, client, &p.received) })
	directions.Wait()
}

// traffic returns the bytes that clients sent and received during work.
func (p *proxy) traffic(work func()) (sent, received model.Size) {
	sentBefore, receivedBefore := p.sent.Load(), p.received.Load()
	work()
	return model.Size(p.sent.Load() - sentBefore), model.Size(p.received.Load() - receivedBefore)
}

// carry reads no faster than the link's rate, and passes each read on half a round trip later without holding up the next.
func (k link) carry(from, to net.Conn, count *atomic.Int64) {
	// Reading this far ahead keeps the link full although a sleep may end late.
	const readAhead = 10 * time.Millisecond
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 128)
	go func() {
		defer close(inFlight)
		var free time.Time // when the link will have carried all that was read
		for {
			data := make([]byte, 32<<10)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			count.Add(int64(n))
			if now := time.Now(); free.Before(now) {
				free = now
			}
			if k.bitsPerSecond > 0 {
				free = free.Add(time.Duration(8*n) * time.Second / time.Duration(k.bitsPerSecond))
			}
			inFlight <- packet{data[:n], free.Add(k.roundTrip / 2)}
			time.Sleep(time.Until(free) - readAhead)
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the command fails if this does
	}
	if tcp, ok := to.(*net.TCPConn); ok {
		_ = tcp.CloseWrite() // the other end may be gone
	}
}

// routeMend sends Mend's commands through a new proxy, until the server stops.
func (l *lab) routeMend(over link) *proxy {
	l.closeRoute()
	l.route = startProxy(l.mendAddress, over)
	return l.route
}

func (l *lab) closeRoute() {
	if l.route != nil {
		check(l.route.Close())
		l.route = nil
	}
}
