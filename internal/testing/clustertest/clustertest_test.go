package clustertest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"mend/internal/testing/testenv"
)

func TestEachDatabaseIsItsOwn(t *testing.T) {
	t.Parallel()
	first, second := NewDatabase(t), NewDatabase(t)
	Query(t, first, "CREATE TABLE words (word text); INSERT INTO words VALUES ('B'), ('a')")
	testenv.Equal(t, Query(t, first, "SELECT min(word) FROM words")[0][0], "a")
	testenv.Equal(t, Query(t, second, "SELECT to_regclass('words') IS NULL")[0][0], "t")
}

func TestPostgresKeepsItsRowsThroughARestartAndACrash(t *testing.T) {
	t.Parallel()
	server := StartPostgres(t)
	database := server.NewDatabase(t)
	Query(t, database, "CREATE TABLE kept AS SELECT 1")
	server.Restart(t)
	Query(t, database, "INSERT INTO kept VALUES (2)")
	server.Crash()
	if _, err := query(database, "SELECT 1"); err == nil {
		t.Error("a server that has crashed still answers")
	}
	server.Start(t)
	testenv.Equal(t, Query(t, database, "SELECT count(*) FROM kept")[0][0], "2")
}

func TestServersEndWithAKilledTest(t *testing.T) {
	t.Parallel()
	if os.Getenv("CLUSTERTEST_VICTIM") != "" {
		server := StartMinIO(t)
		fmt.Println(server.addr, server.process.cmd.Dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	testenv.Need(t, "minio")
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "CLUSTERTEST_VICTIM=1")
	defer testenv.Must(victim.StdinPipe())(t).Close()
	output := bufio.NewReader(testenv.Must(victim.StdoutPipe())(t))
	testenv.Check(t, victim.Start())
	addr, dir, _ := strings.Cut(strings.TrimSpace(testenv.Must(output.ReadString('\n'))(t)), " ")
	testenv.Must(os.Stat(dir))(t)
	testenv.Check(t, victim.Process.Kill())
	_ = victim.Wait()
	if !testenv.Eventually(func() bool { return errors.Is(testenv.Err(os.Stat(dir)), os.ErrNotExist) }) {
		t.Errorf("%s is still there", dir)
	}
	if conn, err := net.Dial("tcp", addr); err == nil {
		t.Errorf("the server still listens (%v)", conn.Close())
	}
}

func TestBucketProxyFaults(t *testing.T) {
	t.Parallel()
	proxy := NewBucketProxy(t, NewBucket(t))
	client := testenv.Must(minio.NewCore(strings.TrimPrefix(proxy.Endpoint, "http://"), &minio.Options{
		Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: Region, MaxRetries: 1,
	}))(t)
	put := func(key string) error {
		return testenv.Err(client.PutObject(t.Context(), proxy.Name, proxy.Prefix+"/"+key, strings.NewReader("12345678"), 8, "", "", minio.PutObjectOptions{}))
	}
	open := func(ctx context.Context) (io.ReadCloser, error) {
		body, _, _, err := client.GetObject(ctx, proxy.Name, proxy.Prefix+"/whole", minio.GetObjectOptions{})
		return body, err
	}

	testenv.Equal(t, len(proxy.During(func() { testenv.Check(t, put("whole")) })), 1)
	proxy.FailNext(1, http.MethodPut, Refuse)
	testenv.Equal(t, minio.ToErrorResponse(put("refused")).StatusCode, http.StatusServiceUnavailable)
	testenv.Check(t, put("whole"))
	proxy.FailAll(LoseAnswer)
	if put("lost") == nil {
		t.Error("an answer that was to be lost arrived")
	}
	testenv.Equal(t, fmt.Sprintf("%s", proxy.Objects(t)), "map[lost:12345678 whole:12345678]")

	proxy.FailAll(CutBody)
	content, err := io.ReadAll(testenv.Must(open(t.Context()))(t))
	testenv.Equal(t, fmt.Sprintf("%s, %v", content, err), "1234, unexpected EOF")

	proxy.FailAll(Stall)
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	testenv.Equal(t, errors.Is(testenv.Err(open(impatient)), context.DeadlineExceeded), true)

	proxy.FailAll(StallBody)
	body := testenv.Must(open(t.Context()))(t)
	testenv.Must(io.ReadFull(body, make([]byte, 4)))(t)
	proxy.Heal()
	testenv.Equal(t, string(testenv.Must(io.ReadAll(body))(t)), "5678")
}
