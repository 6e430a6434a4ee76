package treecache

import (
	"errors"
	"os"
	"path/filepath"

	"mend/internal/content/unpack"
	"mend/internal/model"
)

func (e entry) listingFile() string { return filepath.Join(string(e), "listing") }

// writeListing does not sync: a listing that a power loss damages costs one download.
func (e entry) writeListing(listing *unpack.Listing) error {
	next := e.listingFile() + "." + model.NewID[string]()
	err := os.WriteFile(next, listing.Encode(), 0o600)
	if err == nil {
		err = os.Rename(next, e.listingFile())
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(next))
	}
	return nil
}

// local returns the entry's tree with its listing, or unpack.ErrAltered.
func (e entry) local() (unpack.Local, error) {
	data, err := os.ReadFile(e.listingFile())
	if err != nil {
		return unpack.Local{}, unpack.ErrAltered
	}
	listing, err := unpack.ParseListing(data)
	if err != nil || Name(listing.Tree.String()) != e.name() {
		return unpack.Local{}, unpack.ErrAltered
	}
	return unpack.Local{Dir: e.tree(), Listing: listing}, nil
}

// unchanged reports whether the tree is as it was written.
func (e entry) unchanged(saved manifest) bool {
	if saved.Stamp != "" {
		return saved.Stamp.Matches(e.tree())
	}
	local, err := e.local()
	if err != nil {
		return false
	}
	renewed, err := local.Check()
	if err == nil && renewed {
		_ = e.writeListing(local.Listing) // at worst the next check reads those files again
	}
	return err == nil
}
