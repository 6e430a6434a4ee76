package clustertest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"mend/internal/testing/testenv"
)

// CountStatements is the setting that Postgres.Work needs.
const CountStatements = "shared_preload_libraries=pg_stat_statements"

// Work is what a PostgreSQL server has done since it started.
type Work struct {
	// Commits counts the transactions that nodes began and committed, and ExclusiveLocks those that kept all others waiting.
	Statements, Commits, ExclusiveLocks int64
	// LogBytes is the length of the write-ahead log, and RowBytes the size of one database's tables with their indexes.
	LogBytes, RowBytes int64
}

// Since returns the work that was done after an earlier reading.
func (w Work) Since(earlier Work) Work {
	return Work{
		w.Statements - earlier.Statements, w.Commits - earlier.Commits, w.ExclusiveLocks - earlier.ExclusiveLocks,
		w.LogBytes - earlier.LogBytes, w.RowBytes - earlier.RowBytes,
	}
}

// Work reads the server's counters.
func (p *Postgres) Work(t testing.TB, databaseURL string) Work {
	t.Helper()
	number := func(text string) int64 { return testenv.Must(strconv.ParseInt(text, 10, 64))(t) }
	// The lock of a part of the database is taken with the same function, after a shared lock.
	counts := Query(t, p.SuperuserURL(), `CREATE EXTENSION IF NOT EXISTS pg_stat_statements;
		SELECT coalesce(sum(calls), 0), coalesce(sum(calls) FILTER (WHERE query = 'COMMIT'), 0),
			coalesce(sum(calls) FILTER (WHERE query LIKE 'SELECT pg_advisory_xact_lock(%'), 0) -
			coalesce(sum(calls) FILTER (WHERE query LIKE 'SELECT pg_advisory_xact_lock_shared(%'), 0),
			pg_current_wal_insert_lsn() - '0/0'
		FROM pg_stat_statements WHERE userid = 'mend'::regrole`)[0]
	size := Query(t, databaseURL, "SELECT sum(pg_relation_size(oid)) FROM pg_class WHERE relnamespace IN ('public'::regnamespace, 'pg_toast'::regnamespace)")[0][0]
	return Work{number(counts[0]), number(counts[1]), number(counts[2]), number(counts[3]), number(size)}
}

// CPUTime adds up the server's first process and its children, living or not. It needs Linux.
func (p *Postgres) CPUTime(t testing.TB) (used time.Duration) {
	t.Helper()
	const tick = 10 * time.Millisecond
	// These are places in /proc/PID/stat, counted from the end of the program's name.
	const parent, firstTime, lastTime = 1, 11, 14
	first := strconv.Itoa(p.process.cmd.Process.Pid)
	for _, file := range testenv.Must(filepath.Glob("/proc/[0-9]*/stat"))(t) {
		stat, err := os.ReadFile(file)
		if err != nil {
			continue // the process has ended
		}
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= lastTime || string(fields[parent]) != first && file != fmt.Sprintf("/proc/%s/stat", first) {
			continue
		}
		for _, ticks := range fields[firstTime : lastTime+1] {
			used += time.Duration(testenv.Must(strconv.Atoi(string(ticks)))(t)) * tick
		}
	}
	return used
}
