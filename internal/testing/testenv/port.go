package testenv

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// Tests take ports from below the range that the kernel hands out. A port from that range could go to
// any connection on the machine while its server restarts.
const firstPort, portCount = 10000, 20000

// portsTaken keeps one process from using a port twice, and portOffset keeps two processes apart.
var (
	portsTaken atomic.Int64
	portOffset = rand.Int64N(portCount)
)

// FreeAddr returns an address of 127.0.0.1, as HOST:PORT, at which nothing listens.
func FreeAddr() (string, error) {
	for range portCount {
		addr := "127.0.0.1:" + strconv.FormatInt(firstPort+(portOffset+portsTaken.Add(1))%portCount, 10)
		if listener, err := net.Listen("tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", errors.New("no port is free")
}
