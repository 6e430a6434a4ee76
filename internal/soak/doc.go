// Package soak holds only tests: those that put a whole server through crashes, full disks, crowds and
// clients that lie. docs/testing.md says how to run them.
package soak
