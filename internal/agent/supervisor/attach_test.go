package supervisor_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"mend/internal/agent/supervisor"
	"mend/internal/client"
	. "mend/internal/testing/testenv"
)

func TestAttachLeavesASilentNodeSoonAndThenWaitsLonger(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 70*time.Second)
		defer cancel()
		start := time.Now()
		var dials []time.Duration
		supervisor.Attach(ctx, &client.Client{Dial: func(context.Context) (io.ReadWriteCloser, error) {
			dials = append(dials, time.Since(start))
			near, _ := net.Pipe()
			return near, nil
		}}, "launch")
		Equal(t, fmt.Sprint(dials), "[0s 5s 15s 35s 1m5s]")
	})
}
