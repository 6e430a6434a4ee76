package supervisor

import (
	"os"
	"slices"
	"strconv"

	"mend/internal/agent/supervisor/enter"
	"mend/internal/agent/terminal/ptyrelay"
)

// keepWord starts the words of Enter that are for keep.
const keepWord = "keep"

// runRelayed starts a keeper in the command's place. It runs inside the wrapper, because only a parent learns that a process has stopped.
func (c Command) runRelayed(terminal *ptyrelay.Relay, signals <-chan os.Signal) (int, error) {
	socket := enter.ReportFD
	if len(c.Wrapper) > 0 {
		socket++
	}
	keeper := c
	keeper.Path, keeper.Args = c.Self[0], slices.Concat(c.Self, []string{keepWord, strconv.Itoa(socket), c.Path}, c.Args)
	cmd := keeper.onOwnStreams()
	terminal.Connect(cmd)
	if _, err := keeper.start(cmd); err != nil {
		return 0, &StartError{c.Args[0], err}
	}
	terminal.Serve(signals)
	return outcome(cmd, cmd.Wait())
}

// keep ends this process as the command ends, as if it had become the command.
func keep(socket, path string, args []string) error {
	fd, err := strconv.Atoi(socket)
	if err != nil {
		return err
	}
	status, err := ptyrelay.Keep(fd, path, args, CatchForwarded())
	if err != nil {
		return &StartError{args[0], err}
	}
	os.Exit(shellStatus(status))
	return nil
}
