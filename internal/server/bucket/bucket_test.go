package bucket_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"mend/internal/model"
	"mend/internal/server/bucket"
	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

func fakeKeys(name string) string {
	return map[string]string{"AWS_ACCESS_KEY_ID": clustertest.AccessKey, "AWS_SECRET_ACCESS_KEY": clustertest.SecretKey, "AWS_REGION": clustertest.Region}[name]
}

func behindProxy(t *testing.T, options string) (*bucket.Bucket, *clustertest.BucketProxy) {
	proxy := clustertest.NewBucketProxy(t, clustertest.NewBucket(t))
	return Must(bucket.Open(proxy.URL()+options, fakeKeys))(t), proxy
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func wantError(t *testing.T, err error, kind model.ErrorKind, text string) {
	t.Helper()
	if model.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v (%s), want %q (%s)", err, model.KindOf(err), text, kind)
	}
}

func TestObjectsStayUnderThePrefix(t *testing.T) {
	t.Parallel()
	b, proxy := behindProxy(t, "")
	ctx := t.Context()
	for key, content := range map[string]string{"a/1": "one", "a/10": "", "ab/é +1": "three"} {
		Check(t, b.PutBytes(ctx, key, []byte(content)))
		Equal(t, string(Must(b.GetBytes(ctx, key))(t)), content)
	}
	listed := Must(b.List(ctx, "a/"))(t)
	Equal(t, fmt.Sprintln(len(listed), listed[0].Key, listed[0].Size), "2 a/1 3\n")

	Check(t, b.Delete(ctx, "a/1", "never-there"))
	Equal(t, strings.Join(proxy.Keys(t), ","), "a/10,ab/é +1")
	_, err := b.GetBytes(ctx, "a/1")
	Equal(t, errors.Is(err, bucket.ErrMissing), true)
	Check(t, b.DeleteAll(ctx, "a/"))
	Equal(t, strings.Join(proxy.Keys(t), ","), "ab/é +1")
	Equal(t, b.Requests(), int64(len(proxy.Requests())))
}

func TestAFaultThatPassesIsNotNoticed(t *testing.T) {
	t.Parallel()
	content := noise(1 << 20)
	for name, fault := range map[string]clustertest.Fault{
		"stall": clustertest.Stall, "stalled body": clustertest.StallBody, "503": clustertest.Refuse, "cut body": clustertest.CutBody, "lost answer": clustertest.LoseAnswer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, proxy := behindProxy(t, "&timeout=2s")
			proxy.FailNext(1, http.MethodPut, fault)
			Check(t, b.PutBytes(t.Context(), "key", content))
			proxy.FailNext(1, http.MethodGet, fault)
			Equal(t, bytes.Equal(Must(b.GetBytes(t.Context(), "key"))(t), content), true)
			proxy.FailNext(1, http.MethodGet, fault)
			Equal(t, len(Must(b.List(t.Context(), ""))(t)), 1)
			proxy.FailNext(1, http.MethodDelete, fault)
			Check(t, b.DeleteAll(t.Context(), ""))
			Equal(t, len(proxy.Keys(t)), 0)
		})
	}
}

func TestAFaultThatLastsIsAnOutage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		fault    clustertest.Fault
		timeout  string
		says     string
		requests int
	}{
		{clustertest.Stall, "300ms", "it did not answer for 300ms", 2},
		{clustertest.StallBody, "300ms", "it did not answer for 300ms", 2},
		{clustertest.Refuse, "1m", "it answered 503 SlowDown", 4},
		{clustertest.CutBody, "1m", "its answer was cut short", 4},
	} {
		t.Run(c.says, func(t *testing.T) {
			t.Parallel()
			b, proxy := behindProxy(t, "")
			Check(t, b.PutBytes(t.Context(), "key", noise(1<<16)))
			b = Must(bucket.Open(proxy.URL()+"&timeout="+c.timeout, fakeKeys))(t)
			proxy.FailAll(c.fault)
			wantError(t, b.Get(t.Context(), "key", io.Discard), model.Unavailable, c.says)
			Equal(t, b.Requests(), int64(c.requests))
			_, err := b.List(t.Context(), "")
			wantError(t, err, model.Unavailable, "the server's bucket is unavailable")
			wantError(t, b.DeleteAll(t.Context(), ""), model.Unavailable, "the server's bucket is unavailable")
		})
	}
}

func TestAWrongSetupIsNotTakenForAMissingObject(t *testing.T) {
	t.Parallel()
	place := clustertest.NewBucket(t)
	b := Must(bucket.Open(place.URL(), func(name string) string { return strings.Replace(fakeKeys(name), "secret", "wrong", 1) }))(t)
	wantError(t, b.Ping(t.Context()), model.Unavailable, "403 SignatureDoesNotMatch")
	Equal(t, b.Requests(), 1)

	place.Name = "no-such-bucket"
	_, err := Must(bucket.Open(place.URL(), fakeKeys))(t).GetBytes(t.Context(), "key")
	wantError(t, err, model.Unavailable, "404 NoSuchBucket")
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestTheCallersFailuresAreNotTheBuckets(t *testing.T) {
	t.Parallel()
	b, _ := behindProxy(t, "")
	Check(t, b.PutBytes(t.Context(), "key", []byte("content")))
	err := b.Get(t.Context(), "key", writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC }))
	Equal(t, errors.Is(err, syscall.ENOSPC), true)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = b.List(ctx, "")
	Equal(t, errors.Is(err, context.Canceled), true)
	Equal(t, errors.Is(b.DeleteAll(ctx, ""), context.Canceled), true)
}

func TestDeletingLeavesNoVersionAndNoUnfinishedUpload(t *testing.T) {
	t.Parallel()
	place, ctx := clustertest.NewBucket(t), t.Context()
	place.Name = "versioned-" + place.Prefix
	b, core := Must(bucket.Open(place.URL(), fakeKeys))(t), minio.Core{Client: place.Client}
	Check(t, b.Create(ctx))
	Check(t, core.EnableVersioning(ctx, place.Name))
	for _, key := range []string{"gone/a", "gone/a", "gone/hidden", "kept/a"} {
		Check(t, b.PutBytes(ctx, key, []byte("content")))
	}
	Check(t, core.RemoveObject(ctx, place.Name, place.Prefix+"/gone/hidden", minio.RemoveObjectOptions{}))
	for _, key := range []string{"/gone/parts", "/kept/parts"} {
		Must(core.NewMultipartUpload(ctx, place.Name, place.Prefix+key, minio.PutObjectOptions{}))(t)
	}

	Check(t, b.DeleteAll(ctx, "gone/"))
	var left []string
	for version := range place.Client.ListObjectsIter(ctx, place.Name, minio.ListObjectsOptions{Recursive: true, WithVersions: true}) {
		left = append(left, strings.TrimPrefix(version.Key, place.Prefix))
	}
	for upload := range core.ListIncompleteUploads(ctx, place.Name, "", true) {
		left = append(left, strings.TrimPrefix(upload.Key, place.Prefix))
	}
	Equal(t, strings.Join(left, " "), "/kept/a /kept/parts")
}

func TestALinkLeadsToThePublicEndpoint(t *testing.T) {
	t.Parallel()
	place := clustertest.NewBucket(t)
	public := clustertest.NewBucketProxy(t, place)
	b := Must(bucket.Open(place.URL()+"&public-endpoint="+public.Endpoint, fakeKeys))(t)
	Check(t, b.PutBytes(t.Context(), "key", []byte("content")))
	reply, err := http.Get(Must(b.Presign(t.Context(), "key", "docs.tar.gz", time.Minute))(t))
	Check(t, err)
	defer reply.Body.Close()
	Equal(t, string(Must(io.ReadAll(reply.Body))(t)), "content")
	Equal(t, reply.Header.Get("Content-Disposition"), "attachment; filename=docs.tar.gz")
	Equal(t, len(public.Requests()), 1)
	Equal(t, b.Requests(), 1)
}

// Open makes no request, so none of these addresses is reached.
func TestAURLIsReadOrRefusedWithoutShowingAKey(t *testing.T) {
	t.Parallel()
	const endpoint = "?endpoint=http://127.0.0.1:1"
	for url, want := range map[string]string{"s3://mend": "s3://mend", "s3://mend/": "s3://mend", " S3://mend//a/b/": "s3://mend/a/b"} {
		Equal(t, Must(bucket.Open(url+endpoint+"/\r\n", fakeKeys))(t).String(), want)
	}
	for url, says := range map[string]string{
		"mend/prefix":                                      "does not start with s3://",
		"s3://id:hunter2@mend":                             "holds a key",
		"s3://id:hunter2/x@mend":                           "is not a valid URL",
		"s3:///prefix":                                     "no valid bucket name",
		"s3://mend/a/../b":                                 "has . or ..",
		"s3://mend?secret=hunter2":                         `unknown option "secret"`,
		"s3://mend?timeout=4":                              "not a length of time",
		"s3://mend?credentials=hunter2":                    "is instance",
		"s3://mend?endpoint=127.0.0.1:1":                   "endpoint is not of the form",
		"s3://mend?endpoint=http://id:hunter2@127.0.0.1:1": "endpoint is not of the form",
	} {
		_, err := bucket.Open(url, fakeKeys)
		wantError(t, err, model.Invalid, says)
		Equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
	_, err := bucket.Open("s3://mend"+endpoint, func(string) string { return "" })
	wantError(t, err, model.Invalid, "needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
}
