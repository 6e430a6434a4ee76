// Package bucket keeps objects under a prefix of an S3 bucket.
//
// Begin with [Open]. A request that stalls is cut short, a failure that may pass is tried again a few times, and what
// remains is a [model.Unavailable] error that names no address and no key, so a client may see it.
package bucket

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"mend/internal/model"
)

const (
	// defaultTimeout is how long a request may go without moving a byte.
	defaultTimeout = 4 * time.Second
	amazonEndpoint = "https://s3.amazonaws.com"
	defaultRegion  = "us-east-1"
)

var optionNames = []string{"endpoint", "region", "public-endpoint", "timeout", "credentials"}

// A Bucket is a prefix of an S3 bucket. Keys are relative to that prefix. It is safe for concurrent use.
type Bucket struct {
	client minio.Core
	// public signs links, for the address at which clients reach the bucket.
	public *minio.Client
	name   string
	// prefix is empty, or ends with a slash.
	prefix   string
	timeout  time.Duration
	requests atomic.Int64
}

// Open reads a URL of the form s3://BUCKET/PREFIX?endpoint=URL, and takes the AWS_ variables from getenv. It makes no request.
func Open(rawURL string, getenv func(string) string) (*Bucket, error) {
	b, options, err := parse(strings.TrimSpace(rawURL))
	if err != nil {
		return nil, err
	}
	variable := func(name string) string { return strings.TrimSpace(getenv(name)) }
	keys, err := chooseCredentials(options.Get("credentials"), variable)
	if err != nil {
		return nil, err
	}
	endpoint := cmp.Or(options.Get("endpoint"), variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"), amazonEndpoint)
	region := cmp.Or(options.Get("region"), variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"))
	if b.client.Client, err = b.newClient("endpoint", endpoint, region, keys); err != nil {
		return nil, err
	}
	b.public = b.client.Client
	if public := options.Get("public-endpoint"); public != "" {
		b.public, err = b.newClient("public-endpoint", public, region, keys)
	}
	return b, err
}

// parse quotes no part of the URL in an error but an option's name, since a mistyped URL may hold a key anywhere.
func parse(rawURL string) (*Bucket, url.Values, error) {
	invalid := func(format string, args ...any) (*Bucket, url.Values, error) {
		return nil, nil, model.Invalid.Errorf("the bucket's URL "+format, args...).WithHint("write it as s3://BUCKET/PREFIX?endpoint=https://HOST")
	}
	u, err := url.Parse(rawURL)
	switch {
	case err != nil || u.Fragment != "":
		return invalid("is not a valid URL")
	case u.Scheme != "s3":
		return invalid("does not start with s3://")
	case u.User != nil:
		return invalid("holds a key, which belongs in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case u.Port() != "" || s3utils.CheckValidBucketName(u.Host) != nil:
		return invalid("has no valid bucket name after s3://")
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return invalid("has options that cannot be read")
	}
	for name := range options {
		if !slices.Contains(optionNames, name) {
			return invalid("has the unknown option %.20q; the options are %s", name, model.And(optionNames))
		}
	}
	b := &Bucket{name: u.Host, timeout: defaultTimeout}
	for part := range strings.SplitSeq(u.Path, "/") {
		if part == "." || part == ".." {
			return invalid("has . or .. in its prefix")
		} else if part != "" {
			b.prefix += part + "/"
		}
	}
	if options.Has("timeout") {
		if b.timeout, err = time.ParseDuration(options.Get("timeout")); err != nil || b.timeout <= 0 {
			return invalid("has a timeout that is not a length of time, such as 10s")
		}
	}
	return b, options, nil
}

// chooseCredentials asks the cloud's metadata service only if the operator says so.
func chooseCredentials(choice string, variable func(string) string) (*credentials.Credentials, error) {
	id, secret := variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY")
	switch {
	case choice == "instance":
		return credentials.New(&credentials.IAM{Client: &http.Client{Timeout: defaultTimeout}}), nil
	case choice != "":
		return nil, model.Invalid.Errorf("the only value of the bucket's credentials option is instance")
	case id == "" || secret == "":
		return nil, model.Invalid.Errorf("the bucket needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY").
			WithHint("set them, or add credentials=instance to its URL to use this machine's role")
	}
	return credentials.NewStaticV4(id, secret, variable("AWS_SESSION_TOKEN")), nil
}

func (b *Bucket) newClient(option, endpoint, region string, keys *credentials.Credentials) (*minio.Client, error) {
	invalid := model.Invalid.Errorf("the bucket's %s is not of the form https://HOST or http://HOST:PORT", option)
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return nil, invalid
	}
	// Amazon is asked for a bucket's region. Most other stores have none.
	if !s3utils.IsAmazonEndpoint(*u) {
		region = cmp.Or(region, defaultRegion)
	}
	secure := u.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	client, err := minio.New(u.Host, &minio.Options{
		Creds: keys, Secure: secure, Region: region,
		Transport:  &stallGuard{next: transport, timeout: b.timeout, requests: &b.requests},
		MaxRetries: 1, // one attempt: Bucket.retry makes the others
	})
	if err != nil {
		return nil, invalid
	}
	return client, nil
}

// String returns the bucket's URL without its options.
func (b *Bucket) String() string { return strings.TrimSuffix("s3://"+b.name+"/"+b.prefix, "/") }

// Requests returns how many HTTP requests have been made to the bucket.
func (b *Bucket) Requests() int64 { return b.requests.Load() }
