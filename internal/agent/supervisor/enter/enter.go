// Package enter turns this program into a session's command, inside bubblewrap.
//
// It tries that while it is initialized, because initializing the rest of the program takes longer than all else that the
// step does. Go initializes a package once its imports are ready, so this one must import next to nothing, and not os.
package enter

import (
	"slices"
	"strconv"
	"syscall"
)

// Words are the arguments that lead to this step. A process group, a program's path and its arguments follow them.
var Words = []string{"session", "enter", "--"}

// ReportFD is where the first of a command's ExtraFiles arrives.
const ReportFD = 3

// joined is set once the supervisor has been told.
var joined bool

// A failure is left for the program proper, which meets it again and can explain it.
func init() {
	args, n := arguments(), 1+len(Words)
	if len(args) >= n+3 && slices.Equal(args[1:n], Words) && Join(args[n]) == nil {
		_ = Become(args[n+1], args[n+2:])
	}
}

// arguments returns what os.Args will hold, or nothing on a system that does not show it.
func arguments() (args []string) {
	fd, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }() // it was only read
	var word []byte
	for chunk := make([]byte, 4096); ; {
		n, err := syscall.Read(fd, chunk)
		if err != nil {
			return nil
		} else if n == 0 {
			return args
		}
		for _, b := range chunk[:n] {
			if b == 0 {
				args, word = append(args, string(word)), word[:0]
			} else {
				word = append(word, b)
			}
		}
	}
}

// Join puts this process in the supervisor's process group, and reports its id. Once that is done, it does nothing.
func Join(group string) error {
	if joined {
		return nil
	}
	id, err := strconv.Atoi(group)
	if err != nil {
		return err
	}
	if err := syscall.Setpgid(0, id); err != nil {
		return err
	}
	if _, err := syscall.Write(ReportFD, []byte(strconv.Itoa(syscall.Getpid())+"\n")); err != nil {
		return err
	}
	joined = true
	return syscall.Close(ReportFD)
}

// Become replaces this process with a program. It returns only on failure.
func Become(path string, args []string) error { return syscall.Exec(path, args, syscall.Environ()) }
