// Package supervisor stays as the parent of a session's command. It passes on signals and the exit
// status, stands in for the server inside the session, and tells the server how the launch is going.
// Nothing that the server does or fails to do ends or stalls the command.
package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"mend/internal/agent/supervisor/enter"
	"mend/internal/agent/terminal/ptyrelay"
	"mend/internal/model"
)

// The statuses that a shell gives.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128
)

// A Command is a program to run on this process's standard streams.
type Command struct {
	// Path is what Find returned for Args[0].
	Path      string
	Args, Env []string
	Dir       string
	// Wrapper, if any, is a program that passes on no signals, such as bubblewrap. Its words must lead to
	// a call of Enter with the words that follow them.
	Wrapper []string
	// Filter, if any, gets between the user's terminal and the command, in Run. It needs Self: the words,
	// from a program's path on, that lead to a call of Enter with the words that follow them.
	Filter ptyrelay.Filter
	Self   []string
	// Started, if set, is told the id of the process that lasts as long as the command.
	Started func(pid int)
}

// A StartError is a command that could not be run.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string {
	if e.Status() == statusNotFound {
		return fmt.Sprintf("%s: command not found", e.Program)
	}
	return fmt.Sprintf("cannot run %s: %v", e.Program, e.Err)
}

func (e *StartError) Unwrap() error { return e.Err }

// Status is what a shell would exit with.
func (e *StartError) Status() int {
	if errors.Is(e.Err, exec.ErrNotFound) || errors.Is(e.Err, fs.ErrNotExist) {
		return statusNotFound
	}
	return statusCannotRun
}

// Find returns the file that a shell in dir would run for program.
func Find(program, dir string) (string, error) {
	name := program
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", &StartError{program, errors.Unwrap(err)}
	}
	return path, nil
}

// Catch starts to collect those of the signals that this process was not told to ignore, as by nohup.
// A command inherits the ignoring only of a signal that is not caught.
func Catch(signals ...os.Signal) <-chan os.Signal {
	caught := make(chan os.Signal, 16)
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	return caught
}

// SignalStatus is the exit status of a process that s ended.
func SignalStatus(s syscall.Signal) int { return statusSignalled + int(s) }

// CatchForwarded collects the signals that a command should get. They stay caught after its end, so that
// a second signal cannot stop the end from being recorded.
func CatchForwarded() <-chan os.Signal {
	return Catch(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
}

// Run runs the command to its end, passes it the signals, and returns its status.
func (c Command) Run(signals <-chan os.Signal) (int, error) {
	if c.Filter != nil && ptyrelay.Possible() {
		// A machine that is out of terminals can still run the command.
		if terminal, err := ptyrelay.Open(c.Filter); err == nil {
			defer terminal.Close()
			return c.runRelayed(terminal, signals)
		}
	}
	cmd := c.onOwnStreams()
	target, err := c.start(cmd)
	if err != nil {
		return 0, &StartError{c.Args[0], err}
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			if !fromKeyboard(s) {
				_ = target.Signal(s) // it may have just ended
			}
		case err := <-ended:
			return outcome(cmd, err)
		}
	}
}

func (c Command) onOwnStreams() *exec.Cmd {
	return &exec.Cmd{Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
}

// outcome takes what cmd.Wait returned.
func outcome(cmd *exec.Cmd, err error) (int, error) {
	if cmd.ProcessState == nil {
		return 0, err
	}
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	return shellStatus(status), nil
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return SignalStatus(status.Signal())
	}
	return status.ExitStatus()
}

// fromKeyboard reports whether the terminal has most likely sent s to the command as well. Agents take a
// second Ctrl-C for an order to quit.
func fromKeyboard(s os.Signal) bool {
	if s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}

// start returns the process to which signals go. A wrapper gets a process group of its own, where no
// Ctrl-C can end it, and Enter brings the command back into ours.
func (c Command) start(cmd *exec.Cmd) (started *os.Process, _ error) {
	defer func() {
		if started != nil && c.Started != nil {
			c.Started(started.Pid)
		}
	}()
	if len(c.Wrapper) == 0 {
		err := cmd.Start()
		return cmd.Process, err
	}
	var err error
	if cmd.Path, err = exec.LookPath(c.Wrapper[0]); err != nil {
		return nil, err
	}
	report, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer report.Close()
	cmd.Args = slices.Concat(c.Wrapper, []string{strconv.Itoa(syscall.Getpgrp()), c.Path}, c.Args)
	cmd.ExtraFiles = append([]*os.File{reporter}, cmd.ExtraFiles...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err = cmd.Start()
	_ = reporter.Close() // nothing was written through this copy
	if err != nil {
		return nil, err
	}
	var pid int
	if _, err := fmt.Fscanln(report, &pid); err != nil {
		return nil, errors.Join(fmt.Errorf("%s did not start it", c.Wrapper[0]), cmd.Wait())
	}
	return os.FindProcess(pid)
}

// Enter is the inner end of a Wrapper: it joins the supervisor's process group, reports its process id
// and becomes the command. For a command with a Filter it becomes its keeper. It returns only on failure.
func Enter(words []string) error {
	if len(words) < 3 {
		return model.Invalid.Errorf("only mend session run may call this")
	}
	if words[0] == keepWord && len(words) > 3 {
		return keep(words[1], words[2], words[3:])
	}
	if err := enter.Join(words[0]); err != nil {
		return fmt.Errorf("join the supervisor's process group: %w", err)
	}
	return &StartError{words[2], enter.Become(words[1], words[2:])}
}
