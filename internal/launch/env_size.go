package launch

import (
	"runtime"
	"syscall"

	"mend/internal/model"
)

const (
	// perWord is a word's pointer and final NUL, which the kernel counts too.
	perWord = 9
	// wrapperRoom is kept for bubblewrap's arguments.
	wrapperRoom = 32 << 10
)

// execLimit is the most that the kernel takes of arguments and environment together.
func execLimit() model.Size {
	var stack syscall.Rlimit
	if runtime.GOOS != "linux" || syscall.Getrlimit(syscall.RLIMIT_STACK, &stack) != nil {
		return 1 << 20
	}
	return model.Size(max(min(stack.Cur/4, 6<<20), 128<<10))
}

// checkEnvironmentSize explains what would otherwise fail as "argument list too long".
func checkEnvironmentSize(project model.Name, words []string) error {
	size := model.Size(wrapperRoom)
	for _, word := range words {
		size += model.Size(len(word) + perWord)
	}
	if limit := execLimit(); size > limit {
		return model.OverLimit.Errorf("the command and its environment come to %s, and this machine starts no program with over %s", size, limit).
			WithHint("move large values into files: mend env list %s", project)
	}
	return nil
}
