package upkeep

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "mend/internal/testing/testenv"
)

func TestJobRunsOnceAfterAPauseAndIsNotPutOffForEver(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		queue, start, ran := newLulls[string](10*time.Second, time.Minute), time.Now(), make(chan string, 10)
		go queue.drain(t.Context(), func(job string) { ran <- fmt.Sprint(job, " at ", time.Since(start)) })
		for i := range 10 {
			if queue.touch("busy"); i < 2 {
				queue.touch("brief")
			}
			time.Sleep(7 * time.Second)
		}
		time.Sleep(time.Hour)
		Equal(t, len(ran), 3)
		Equal(t, <-ran, "brief at 17s")
		Equal(t, <-ran, "busy at 1m0s")
		Equal(t, <-ran, "busy at 1m13s")
	})
}
