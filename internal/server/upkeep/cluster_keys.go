package upkeep

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"golang.org/x/crypto/ssh"

	"mend/internal/model"
	"mend/internal/server/datadir"
	"mend/internal/server/db"
)

// OpenClusterKeys returns the keys in dir if they are those of the cluster that has this database. The first node to start
// decides which those are, and makes any that dir lacks if the database is new.
func OpenClusterKeys(ctx context.Context, database *db.DB, dir datadir.KeyDir) (datadir.Keys, error) {
	recorded, err := database.ClusterKeys(ctx)
	if err != nil {
		return nil, err
	}
	if len(recorded) > 0 {
		return requireClusterKeys(ctx, database.Queries, dir)
	}
	if orgs, err := database.ListOrgs(ctx); err != nil {
		return nil, err
	} else if len(orgs) == 0 {
		if err := dir.Fill(); err != nil {
			return nil, model.Invalid.Errorf("cannot make the cluster's keys in %s: %v", dir, err).WithHint("give --keys a directory that the first start can write")
		}
	}
	keys, err := requireClusterKeys(ctx, database.Queries, dir)
	if err != nil {
		return nil, err
	}
	if err := database.Write(ctx, func(q *db.Queries) error { return recordKeys(ctx, q, keys) }); err != nil {
		return nil, err
	}
	// Another node may have recorded its own first.
	return requireClusterKeys(ctx, database.Queries, dir)
}

func requireClusterKeys(ctx context.Context, q *db.Queries, dir datadir.KeyDir) (datadir.Keys, error) {
	keys, faults, err := judgeKeys(ctx, dir, q)
	if err == nil && len(faults) > 0 {
		err = model.Damaged.Errorf("%s", dir.DescribeFaults(faults...)).
			WithHint("every node needs the same keys: copy them from another node or a backup; if they are lost for good, stop every node and run mend admin reset-keys")
	}
	return keys, err
}

// recordKeys records the digests of keys, except where one is recorded already.
func recordKeys(ctx context.Context, q *db.Queries, keys datadir.Keys) error {
	for name, content := range keys {
		if err := q.InsertClusterKey(ctx, string(name), keyDigest(name, content)); err != nil {
			return err
		}
	}
	return nil
}

// keyDigest identifies a well-formed key. A host key's file may be saved in several ways, so its public half is used.
func keyDigest(name datadir.KeyName, content []byte) string {
	if name == datadir.SSHHostKey {
		if signer, err := ssh.ParsePrivateKey(content); err == nil {
			return ssh.FingerprintSHA256(signer.PublicKey())
		}
	}
	digest := sha256.Sum256(append([]byte("mend key digest\n"), content...))
	return hex.EncodeToString(digest[:])
}

// foreignKeys returns a fault for each of keys that differs from the cluster's. One machine records no keys, and so has none.
func foreignKeys(ctx context.Context, q *db.Queries, keys datadir.Keys) (faults []datadir.KeyFault, _ error) {
	recorded, err := q.ClusterKeys(ctx)
	for _, row := range recorded {
		if name := datadir.KeyName(row.File); keys[name] != nil && keyDigest(name, keys[name]) != row.Digest {
			faults = append(faults, datadir.KeyFault{Name: name, Reason: "is not this cluster's key"})
		}
	}
	return faults, err
}

// rerecordKeys makes the keys in dir the cluster's. It does nothing on one machine.
func rerecordKeys(ctx context.Context, q *db.Queries, dir datadir.KeyDir) error {
	if recorded, err := q.ClusterKeys(ctx); err != nil || len(recorded) == 0 {
		return err
	}
	keys, _, err := dir.Read()
	if err != nil {
		return err
	}
	if err := q.DeleteClusterKeys(ctx); err != nil {
		return err
	}
	return recordKeys(ctx, q, keys)
}
