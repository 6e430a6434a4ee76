package clustertest

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"
	"sync"
	"testing"
)

// Run lets a program that is no test use this package. It calls use, and then the cleanups, and returns their failures.
func Run(ctx context.Context, use func(testing.TB)) error {
	p := &program{ctx: ctx}
	p.call(func() { use(p) })
	for _, cleanup := range slices.Backward(p.cleanups) {
		p.call(cleanup)
	}
	return p.failure
}

// A program has the methods of a test that this package and testenv call. The others panic.
type program struct {
	testing.TB
	ctx context.Context

	mu       sync.Mutex // guards the rest
	cleanups []func()
	failure  error
}

// call gives f a goroutine that Fatal can end.
func (p *program) call(f func()) {
	var group sync.WaitGroup
	group.Go(f)
	group.Wait()
}

func (p *program) Cleanup(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, f)
}

func (p *program) Errorf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failure = errors.Join(p.failure, fmt.Errorf(format, args...))
}

func (p *program) Failed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure != nil
}

func (p *program) Fatalf(format string, args ...any) {
	p.Errorf(format, args...)
	runtime.Goexit()
}

func (p *program) Fatal(args ...any)                { p.Fatalf("%s", fmt.Sprint(args...)) }
func (p *program) Skipf(format string, args ...any) { p.Fatalf(format, args...) }
func (p *program) Logf(format string, args ...any)  { log.Printf(format, args...) }
func (p *program) Helper()                          {}
func (p *program) Context() context.Context         { return p.ctx }
func (p *program) TempDir() string                  { return scratchFor(p) }
