package backend

import "mend/internal/server/datadir"

// A Cluster names what the nodes of a cluster share.
type Cluster struct {
	// DatabaseURL and BucketURL may hold passwords, so they are never printed.
	DatabaseURL string
	BucketURL   string
	Keys        datadir.KeyDir
	// DirectDownloads lets executors download archives from the bucket itself.
	DirectDownloads bool
}
