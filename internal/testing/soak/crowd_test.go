package soak

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"mend/internal/model"
	. "mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
	"mend/sshd"
)

func (s *server) cloneURL(folder string) string {
	return fmt.Sprintf("ssh://%s@%s/folders/%s.git", Org, s.address, folder)
}

// git runs stock git, which signs in as the owner.
func (s *server) git(t *testing.T, dir string, args ...string) ([]byte, error) {
	git := exec.Command(Need(t, "git"), args...)
	git.Dir, git.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_SSH_COMMAND=" + Need(t, "ssh") + ` -F /dev/null -i "$HOME/owner" -o IdentitiesOnly=yes -o IdentityAgent=none ` +
			"-o UserKnownHostsFile=/dev/null -o GlobalKnownHostsFile=/dev/null -o StrictHostKeyChecking=no",
	}
	out, err := git.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("git %s: %w\n%s", args[0], err, out)
	}
	return out, err
}

func untar(archive io.Reader) (Files, error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	for files, in := (Files{}), tar.NewReader(unzipped); ; {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(in)
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg {
			files[model.Path(header.Name)] = string(content)
		}
	}
}

// whole checks that both files of each pusher are from the same push.
func whole(files Files) error {
	for path, content := range files {
		for _, dir := range []model.Path{"left", "right"} {
			if twin := dir.Join(path.Base()); files[twin] != content {
				return fmt.Errorf("torn: %s holds %q, and %s %q", path, content, twin, files[twin])
			}
		}
	}
	return nil
}

func TestCrowdOfPushersLosesNoUpdateAndTearsNoPlan(t *testing.T) {
	const pushers = 32
	Need(t, "ssh")
	s, rounds := serve(t, t.TempDir()), scale(3, 40)
	u := s.as(t, s.owner)
	Must(u.fill("docs", Files{}))(t)
	u.project(t, "docs")

	var done atomic.Bool
	var readers, writers sync.WaitGroup
	meanwhile := func(work func() error) {
		readers.Go(func() {
			for last := false; !last; {
				last = done.Load()
				if err := work(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	meanwhile(func() error {
		files, err := u.launchFiles("docs")
		return errors.Join(err, whole(files))
	})
	meanwhile(func() error {
		return Err(s.git(t, t.TempDir(), "clone", "-c", "transfer.fsckObjects=true", "--bare", s.cloneURL("docs"), "."))
	})
	collected := 0
	meanwhile(func() error {
		// Stock gc gives up when a pack that it has listed is merged away. It must do no harm either way.
		if _, err := s.git(t, s.repo("docs"), "gc", "--quiet"); err == nil {
			collected++
		} else {
			t.Log(err)
		}
		return nil
	})
	want := Files{}
	for i := range pushers {
		pusher, left, right := s.as(t, s.owner), model.Path(fmt.Sprint("left/", i)), model.Path(fmt.Sprint("right/", i))
		want[left], want[right] = fmt.Sprint(i, rounds-1), fmt.Sprint(i, rounds-1)
		writers.Go(func() {
			for round := range rounds {
				content := fmt.Sprint(i, round)
				if _, err := pusher.push(wire.PushRequest{SourceRef: Folder("docs")}, Edit(left, content), Edit(right, content)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	done.Store(true)
	readers.Wait()
	Equal(t, collected > 0, true)
	Equal(t, maps.Equal(u.list(t, Folder("docs")), listingOf(want)), true)
	Equal(t, Git(t, s.repo("docs"), "rev-list", "--count", "main"), strconv.Itoa(1+pushers*rounds))
	s.check()
}

// smallFiles is 400 files of 2 KiB, which compress by half.
func smallFiles() Files {
	files, r := Files{}, random(0)
	for i := range 400 {
		files[model.Path(fmt.Sprintf("d%d/f%d", i%20, i))] = strings.Repeat(noise(r, 1<<10), 2)
	}
	return files
}

// launchAnew launches over a connection of its own, and holds the archive to its hash.
func launchAnew(u user) error {
	defer u.Close()
	sum := sha256.New()
	source, err := u.launch("docs", sum)
	if err == nil && hex.EncodeToString(sum.Sum(nil)) != source.SHA256 {
		err = errors.New("the archive is not the one promised")
	}
	return err
}

func TestLaunchesAtOnceBuildANewTreeOnce(t *testing.T) {
	s := serve(t, t.TempDir())
	u := s.as(t, s.owner)
	Must(u.fill("docs", smallFiles()))(t)
	u.project(t, "docs")
	var launches errgroup.Group
	var connected sync.WaitGroup
	connected.Add(200)
	for range 200 {
		launcher := s.as(t, s.owner)
		launches.Go(func() error {
			_, err := call(launcher, wire.Whoami, wire.None{})
			connected.Done()
			connected.Wait()
			return errors.Join(err, launchAnew(launcher))
		})
	}
	Check(t, launches.Wait())
	Equal(t, len(s.logged("archive built")), 1)
	Equal(t, len(Must(call(u, wire.ListSessions, wire.SessionFilter{}))(t)), 200)
}

// BenchmarkLaunches has the clients and the server in one process, so that one profile shows both.
func BenchmarkLaunches(b *testing.B) {
	s, hostKey := Start(b), NewKey(b)
	listener := Must(new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0"))(b)
	server, served := sshd.New(s.Service, hostKey, s.Config.Log), make(chan error)
	go func() { served <- server.Serve(listener) }()
	b.Cleanup(func() {
		server.Shutdown(b.Context())
		Check(b, <-served)
	})
	d := door{listener.Addr().String(), ssh.FingerprintSHA256(hostKey.PublicKey())}
	s.Fill("docs", smallFiles())
	d.as(b, s.Owner.Key).project(b, "docs")
	Check(b, launchAnew(d.as(b, s.Owner.Key)))
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for u := d.as(b, s.Owner.Key); pb.Next(); {
			if err := launchAnew(u); err != nil {
				b.Error(err)
			}
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "launches/s")
}
