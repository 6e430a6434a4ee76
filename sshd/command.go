package sshd

import (
	"context"
	"fmt"

	"mend/internal/model"
)

// serveCommand answers whoever asks for a shell or a command.
func (s *Server) serveCommand(_ context.Context, v visit) error {
	err := model.Invalid.Errorf("this is a Mend server, which has no shell").WithHint("mend login HOST:PORT")
	fmt.Fprintf(v.Stderr(), "mend: %s\nhint: %s\n", err.Message, err.Hint)
	return err
}
