//go:build !linux

package gitstore

import "os"

// startWriteback does nothing here: only Linux takes such a hint.
func startWriteback(*os.File, int64, int64) {}
