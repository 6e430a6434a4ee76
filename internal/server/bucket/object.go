package bucket

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/url"
	"time"

	"github.com/minio/minio-go/v7"
)

// largestPut is the most that S3 takes in one request. Only a larger object goes in parts, since parts can be left behind.
const largestPut = 5 << 30

// Put stores size bytes of content under key, whole or not at all. After an error the object may be there all the same.
func (b *Bucket) Put(ctx context.Context, key string, content io.ReaderAt, size int64) error {
	if size > largestPut {
		return b.retry(ctx, func() error {
			_, err := b.client.Client.PutObject(ctx, b.name, b.prefix+key, io.NewSectionReader(content, 0, size), size, minio.PutObjectOptions{SendContentMd5: true})
			return err
		})
	}
	// MD5 is the one checksum that every store checks on arrival.
	sum := md5.New()
	if _, err := io.CopyN(sum, io.NewSectionReader(content, 0, size), size); err != nil {
		return fmt.Errorf("read what is to be uploaded: %w", err)
	}
	digest := base64.StdEncoding.EncodeToString(sum.Sum(nil))
	return b.retry(ctx, func() error {
		_, err := b.client.PutObject(ctx, b.name, b.prefix+key, io.NewSectionReader(content, 0, size), size, digest, "", minio.PutObjectOptions{DisableContentSha256: true})
		return err
	})
}

// PutBytes is Put for a small object.
func (b *Bucket) PutBytes(ctx context.Context, key string, content []byte) error {
	return b.Put(ctx, key, bytes.NewReader(content), int64(len(content)))
}

// Get writes the whole of an object to w, or returns an error, which is [ErrMissing] if there is no such object.
// A download that is cut short goes on from where it stopped.
func (b *Bucket) Get(ctx context.Context, key string, w io.Writer) error {
	out := &countingWriter{to: w}
	var first minio.ObjectInfo
	return b.retry(ctx, func() error {
		var options minio.GetObjectOptions
		resumed := out.written > 0
		if resumed {
			if err := errors.Join(options.SetRange(out.written, 0), options.SetMatchETag(first.ETag)); err != nil {
				return err
			}
		}
		body, info, _, err := b.client.GetObject(ctx, b.name, b.prefix+key, options)
		if err != nil {
			return err
		}
		defer body.Close()
		if !resumed {
			first = info
		} else if info.Size != first.Size-out.written {
			return io.ErrUnexpectedEOF // the range was ignored
		}
		if _, err = io.Copy(out, body); err == nil && out.written < first.Size {
			return io.ErrUnexpectedEOF
		}
		return err
	})
}

// GetBytes is Get for a small object.
func (b *Bucket) GetBytes(ctx context.Context, key string) ([]byte, error) {
	var content bytes.Buffer
	if err := b.Get(ctx, key, &content); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

type countingWriter struct {
	to      io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	if c.written += int64(n); err != nil {
		return n, localError{err}
	}
	return n, nil
}

// Presign returns a URL from which anyone can download an object, as a file called filename, until lifetime has passed.
func (b *Bucket) Presign(ctx context.Context, key, filename string, lifetime time.Duration) (link string, err error) {
	headers := url.Values{"response-content-disposition": {mime.FormatMediaType("attachment", map[string]string{"filename": filename})}}
	err = b.retry(ctx, func() error {
		signed, err := b.public.PresignedGetObject(ctx, b.name, b.prefix+key, lifetime, headers)
		if err == nil {
			link = signed.String()
		}
		return err
	})
	return link, err
}

// Ping returns an error unless the bucket exists and its prefix can be listed.
func (b *Bucket) Ping(ctx context.Context) error {
	_, err := b.List(ctx, "ping/")
	return err
}

// Create makes the bucket, unless it exists.
func (b *Bucket) Create(ctx context.Context) error {
	return b.retry(ctx, func() error {
		err := b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{})
		if minio.ToErrorResponse(err).Code == minio.BucketAlreadyOwnedByYou {
			return nil
		}
		return err
	})
}
