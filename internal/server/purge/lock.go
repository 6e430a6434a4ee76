package purge

import "mend/internal/server/peers"

// Dropping returns the lock of all work that drops objects, or that needs none to be dropped: purges, collections, checks and backups.
func Dropping(nodes *peers.Peers) peers.Lock { return nodes.Lock("dropping") }
