// Package soak holds only tests: those that put a whole server, or a cluster, through crashes, power cuts, full disks,
// crowds and clients that lie. docs/testing.md says how to run them.
package soak
