package postgres

import (
	"context"
	"fmt"
	"hash/crc32"
)

// The advisory locks are named by two numbers, which PostgreSQL keeps apart from locks that are named by one.
const (
	// writeLock is the lock of the whole database.
	writeLock = "1835363940, 0"
	// partLocks is the first number of each part's lock.
	partLocks = 1835363941
)

type partKey struct{}

// ForPart returns a context whose write transactions lock only the named part of the database. They still exclude those that
// lock the whole. It is a context because database/sql passes nothing else to a driver. Other drivers ignore it.
func ForPart(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, partKey{}, name)
}

// takeWriteLock returns the statements that wait for a transaction's turn.
func takeWriteLock(ctx context.Context) string {
	name, ok := ctx.Value(partKey{}).(string)
	if !ok {
		return "SELECT pg_advisory_xact_lock(" + writeLock + ")"
	}
	// Two parts with one checksum only take turns.
	return fmt.Sprintf("SELECT pg_advisory_xact_lock_shared(%s); SELECT pg_advisory_xact_lock(%d, %d)", writeLock, partLocks, crc32.ChecksumIEEE([]byte(name))>>1)
}
