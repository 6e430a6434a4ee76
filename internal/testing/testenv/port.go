package testenv

import (
	"errors"
	"math/rand/v2"
	"net"
	"runtime"
	"strconv"
	"sync"
	"syscall"
)

// Tests take ports from below the range that the kernel hands out. A port from that range could go to
// any connection on the machine while its server restarts.
const firstPort, blockSize, blockCount = 10000, 50, 400

// A process reserves each block of ports that it uses, by holding the UDP port of the block's first number until it ends.
var ports struct {
	sync.Mutex
	reservations []net.PacketConn
	next, left   int
}

// FreeAddr returns an address of 127.0.0.1, as HOST:PORT, at which nothing listens. No other test is given the same.
func FreeAddr() (string, error) {
	ports.Lock()
	defer ports.Unlock()
	for ports.left > 0 || reserveBlock() {
		addr := loopback(ports.next)
		ports.next, ports.left = ports.next+1, ports.left-1
		if canListen(addr) {
			return addr, nil
		}
	}
	return "", errors.New("no port is free")
}

func canListen(addr string) bool {
	// A child that another test started meanwhile would hold the port until it runs its program.
	// Elsewhere than on Linux, Listen takes this lock itself, and taking it twice can hang.
	if runtime.GOOS == "linux" {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	listener, err := net.Listen("tcp", addr)
	return err == nil && listener.Close() == nil
}

func reserveBlock() bool {
	for _, block := range rand.Perm(blockCount) {
		first := firstPort + block*blockSize
		if conn, err := net.ListenPacket("udp", loopback(first)); err == nil {
			ports.reservations, ports.next, ports.left = append(ports.reservations, conn), first, blockSize
			return true
		}
	}
	return false
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
