package clustertest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"mend/internal/testing/testenv"
)

// What every test bucket is opened with.
const (
	AccessKey = "fake-access-key"
	SecretKey = "fake-secret-key"
	Region    = "us-east-1"
)

// BucketEnv returns the variables that open a test bucket, as NAME=VALUE. Starting MinIO also sets them in this process.
func BucketEnv() []string {
	return []string{"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_SESSION_TOKEN=", "AWS_REGION=" + Region}
}

const bucketName = "mend"

// A MinIO is an S3 server with one bucket.
type MinIO struct {
	addr     string
	client   *minio.Client
	process  *process
	prefixes atomic.Int64
}

// StartMinIO starts a server for this test alone, on an ordinary disk.
func StartMinIO(t testing.TB) *MinIO {
	t.Helper()
	m := testenv.Must(startMinIO(testenv.Need(t, "minio"), scratchFor(t)))(t)
	t.Cleanup(func() { _ = m.process.end(syscall.SIGKILL) })
	return m
}

func startMinIO(program, dir string) (m *MinIO, err error) {
	for _, variable := range BucketEnv() {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	m = &MinIO{}
	if m.addr, err = testenv.FreeAddr(); err != nil {
		return nil, err
	}
	m.client, err = minio.New(m.addr, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: Region})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, "server", "--quiet", "--address", m.addr, filepath.Join(dir, "data"))
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=/usr/bin:/bin", "HOME=" + dir, "MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_SCANNER_SPEED=slowest",
	}
	m.process, err = startProcess(cmd, filepath.Join(dir, "log"), syscall.SIGKILL, func() bool {
		return answersOK("http://" + m.addr + "/minio/health/cluster")
	})
	if err != nil {
		return nil, err
	}
	return m, m.client.MakeBucket(context.Background(), bucketName, minio.MakeBucketOptions{Region: Region})
}

func answersOK(url string) bool {
	response, err := http.Get(url)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// A Bucket is one test's part of a bucket.
type Bucket struct {
	// Endpoint is like http://127.0.0.1:9000. Prefix has no slash at either end.
	Endpoint, Name, Prefix string
	// Client reaches the server directly, even if Endpoint is a proxy.
	Client *minio.Client
}

// NewBucket returns an empty prefix, which is emptied when the test ends.
func (m *MinIO) NewBucket(t testing.TB) Bucket {
	b := Bucket{Endpoint: "http://" + m.addr, Name: bucketName, Prefix: fmt.Sprint("test", m.prefixes.Add(1)), Client: m.client}
	t.Cleanup(func() {
		ctx := context.Background()
		objects := b.Client.ListObjects(ctx, b.Name, minio.ListObjectsOptions{Prefix: b.Prefix + "/", Recursive: true})
		for failure := range b.Client.RemoveObjects(ctx, b.Name, objects, minio.RemoveObjectsOptions{}) {
			t.Errorf("emptying the bucket: %v", failure.Err)
		}
	})
	return b
}

// URL is the value for mend serve --bucket.
func (b Bucket) URL() string {
	return fmt.Sprintf("s3://%s/%s?endpoint=%s", b.Name, b.Prefix, b.Endpoint)
}

// Keys lists the objects, without the prefix.
func (b Bucket) Keys(t testing.TB) (keys []string) {
	t.Helper()
	for object := range b.Client.ListObjectsIter(context.Background(), b.Name, minio.ListObjectsOptions{Prefix: b.Prefix + "/", Recursive: true}) {
		testenv.Check(t, object.Err)
		keys = append(keys, strings.TrimPrefix(object.Key, b.Prefix+"/"))
	}
	return keys
}

// Objects returns the content of every object, by its key without the prefix.
func (b Bucket) Objects(t testing.TB) map[string][]byte {
	t.Helper()
	objects := map[string][]byte{}
	for _, key := range b.Keys(t) {
		object := testenv.Must(b.Client.GetObject(context.Background(), b.Name, b.Prefix+"/"+key, minio.GetObjectOptions{}))(t)
		content, err := io.ReadAll(object)
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			continue // deleted since it was listed
		}
		testenv.Check(t, errors.Join(err, object.Close()))
		objects[key] = content
	}
	return objects
}
