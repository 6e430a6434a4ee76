package webui

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"mend/internal/service"
	"mend/internal/testing/servicetest"
	"mend/internal/testing/testenv"
)

func beginSubmission(t *testing.T, notes service.DoorNotes) submission {
	t.Helper()
	form := submission{door: &door{notes: notes, log: slog.New(slog.DiscardHandler)}, key: t.Name(), expires: time.Now().Add(formRepeat)}
	testenv.Equal(t, testenv.Must(form.begin(t.Context()))(t), true)
	testenv.Equal(t, testenv.Must(form.begin(t.Context()))(t), false)
	return form
}

func TestWorkOnAFormLastsWhileABrowserWaits(t *testing.T) {
	t.Parallel()
	servicetest.OneMachineOnly(t, "a database does not follow the test's clock")
	notes := servicetest.Start(t).DoorNotes()
	synctest.Test(t, func(t *testing.T) {
		form := beginSubmission(t, notes)
		work, abandon := context.WithCancel(t.Context())
		first, hangUp := context.WithCancel(t.Context())
		end := form.work(first, abandon)
		hangUp()
		time.Sleep(repeatGrace)

		repeat, cancel := context.WithTimeout(t.Context(), 3*maxSilence)
		defer cancel()
		_, _ = form.await(repeat)
		testenv.Equal(t, repeat.Err(), context.DeadlineExceeded)
		testenv.Check(t, work.Err())
		time.Sleep(repeatGrace + 2*beat + answerPoll)
		testenv.Equal(t, work.Err(), context.Canceled)

		end(answer{Location: "/done"})
		testenv.Equal(t, testenv.Must(form.await(t.Context()))(t).Location, "/done")
	})
}

func TestAFormWhoseNodeDiedIsNotServedAgain(t *testing.T) {
	t.Parallel()
	servicetest.OneMachineOnly(t, "a database does not follow the test's clock")
	notes := servicetest.Start(t).DoorNotes()
	synctest.Test(t, func(t *testing.T) {
		form := beginSubmission(t, notes)
		testenv.Equal(t, testenv.Err(form.await(t.Context())), error(errFirstRequestLost))
		testenv.Equal(t, testenv.Must(form.begin(t.Context()))(t), false)
	})
}
