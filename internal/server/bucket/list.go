package bucket

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

// parallelDeletes is how many requests one deletion has in flight.
const parallelDeletes = 8

// An Object is an entry of a listing.
type Object struct {
	Key  string
	Size int64
	// Modified is by the bucket's clock.
	Modified time.Time
}

// List returns the objects whose keys start with prefix.
func (b *Bucket) List(ctx context.Context, prefix string) (objects []Object, err error) {
	var found []minio.ObjectInfo
	err = b.retry(ctx, func() (err error) {
		found, err = b.list(ctx, minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true})
		return err
	})
	for _, info := range found {
		objects = append(objects, b.describe(info))
	}
	return objects, err
}

func (b *Bucket) describe(info minio.ObjectInfo) Object {
	return Object{Key: strings.TrimPrefix(info.Key, b.prefix), Size: info.Size, Modified: info.LastModified}
}

func (b *Bucket) list(ctx context.Context, options minio.ListObjectsOptions) (found []minio.ObjectInfo, _ error) {
	for info := range b.client.ListObjectsIter(ctx, b.name, options) {
		if info.Err != nil {
			return nil, info.Err
		}
		found = append(found, info)
	}
	return found, ctx.Err() // a cancelled listing ends as a whole one does
}

// Delete removes every version of the objects with these keys. A key that has none is no error.
func (b *Bucket) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if err := b.deleteVersions(ctx, key, func(o Object) bool { return o.Key == key }); err != nil {
			return err
		}
	}
	return nil
}

// DeleteAll removes every version of every object whose key starts with prefix, and the parts of unfinished uploads.
func (b *Bucket) DeleteAll(ctx context.Context, prefix string) error {
	return b.DeleteIf(ctx, prefix, func(Object) bool { return true })
}

// DeleteIf is DeleteAll for the versions and unfinished uploads that doomed picks. It calls doomed for one at a time.
func (b *Bucket) DeleteIf(ctx context.Context, prefix string, doomed func(Object) bool) error {
	// Uploads go first, so that one which finishes meanwhile is found as an object.
	if err := b.abortUploads(ctx, prefix, doomed); err != nil {
		return err
	}
	return b.deleteVersions(ctx, prefix, doomed)
}

// deleteVersions names each version, because a bucket with versioning keeps the bytes of an object that is deleted by its key.
func (b *Bucket) deleteVersions(ctx context.Context, prefix string, doomed func(Object) bool) error {
	var versions []minio.ObjectInfo
	err := b.retry(ctx, func() (err error) {
		options := minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true, WithVersions: true}
		if versions, err = b.list(ctx, options); isNotImplemented(err) {
			options.WithVersions = false
			versions, err = b.list(ctx, options)
		}
		return err
	})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDeletes)
	for _, version := range versions {
		if doomed(b.describe(version)) {
			group.Go(func() error {
				return b.retry(ctx, func() error {
					return unlessGone(b.client.RemoveObject(ctx, b.name, version.Key, minio.RemoveObjectOptions{VersionID: version.VersionID}))
				})
			})
		}
	}
	return group.Wait()
}

// abortUploads lists the uploads of the whole bucket, because MinIO takes a prefix for one exact key.
func (b *Bucket) abortUploads(ctx context.Context, prefix string, doomed func(Object) bool) error {
	return b.retry(ctx, func() error {
		ctx, stop := context.WithCancel(ctx)
		uploads := b.client.ListIncompleteUploads(ctx, b.name, "", true)
		defer func() {
			stop()
			for range uploads { // the library's goroutine ends only once its channel is drained
			}
		}()
		for upload := range uploads {
			if isNotImplemented(upload.Err) {
				return nil
			} else if upload.Err != nil {
				return upload.Err
			}
			key, ours := strings.CutPrefix(upload.Key, b.prefix)
			if ours && strings.HasPrefix(key, prefix) && doomed(Object{Key: key, Modified: upload.Initiated}) {
				if err := unlessGone(b.client.AbortMultipartUpload(ctx, b.name, upload.Key, upload.UploadID)); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	})
}

func isNotImplemented(err error) bool {
	reply, _ := errors.AsType[minio.ErrorResponse](err)
	return reply.StatusCode == http.StatusNotImplemented
}

func unlessGone(err error) error {
	switch minio.ToErrorResponse(err).Code {
	case minio.NoSuchKey, minio.NoSuchVersion, minio.NoSuchUpload:
		return nil
	}
	return err
}
