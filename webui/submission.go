package webui

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"mend/internal/model"
	"mend/internal/service"
)

const (
	// repeatGrace is how long work goes on for a browser that has hung up. On a double click or a reload, a browser hangs up
	// on the first request just before it sends the second.
	repeatGrace = 2 * time.Second
	// A request that works on a form, or waits for one, says so every beat. One that has been silent for maxSilence is lost.
	beat       = repeatGrace / 2
	maxSilence = 10 * beat
	// answerPoll is how often a repeat looks for the first request's answer.
	answerPoll = 50 * time.Millisecond
)

var errFirstRequestLost = model.Unavailable.Errorf("this form was sent before, and the server stopped before it answered").
	WithHint("reload the page to see whether it took effect")

// A submission is all the requests that sent one form with the same values. The first does the work, and repeats get its answer.
// They may reach different nodes, so they meet only in the door's notes.
type submission struct {
	door    *door
	key     string
	expires time.Time
}

// A submissionState is the note of a submission.
type submissionState struct {
	// Answer is nil while the first request works, as it still did at WorkingAt.
	Answer    *answer
	WorkingAt time.Time
}

// An answer is a redirect, and the cookies that were set with it.
type answer struct {
	Location string
	Cookies  []string
	// Refused is set if nothing was done, so that the same form may be tried again.
	Refused bool
}

func (s submission) note(state submissionState) service.DoorNote {
	value, _ := json.Marshal(state) // it has nothing that JSON cannot hold
	return service.DoorNote{Key: s.key, Value: value, Lifetime: time.Until(s.expires)}
}

func readSubmission(note []byte) (state submissionState, found bool) {
	found = json.Unmarshal(note, &state) == nil
	return state, found
}

// waitingKey names the note that is there while a repeat waits.
func (s submission) waitingKey() string { return s.key + " waiting" }

// begin reports whether this request is the first, and if so records that it works on the form.
func (s submission) begin(ctx context.Context) (first bool, err error) {
	err = s.door.notes.Forms.PutIf(ctx, s.note(submissionState{WorkingAt: time.Now()}), func(present []byte) bool {
		state, found := readSubmission(present)
		first = !found || state.Answer != nil && state.Answer.Refused
		return first
	})
	return first, err
}

// work tells repeats that the first request is alive, until end gives them its answer. It calls abandon once no browser has
// waited for repeatGrace.
func (s submission) work(browser context.Context, abandon func()) (end func(answer)) {
	ctx, forms := context.WithoutCancel(browser), s.door.notes.Forms
	ended := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for tick, seen := time.Tick(beat), time.Now(); ; {
			select {
			case <-ended:
				return
			case <-tick:
			}
			if browser.Err() == nil {
				seen = time.Now()
			} else if waiting, _ := forms.Get(ctx, s.waitingKey()); waiting == nil && time.Since(seen) > repeatGrace+beat/2 {
				abandon()
			}
			_ = forms.Put(ctx, s.note(submissionState{WorkingAt: time.Now()})) // the next beat tries again
		}
	})
	return func(given answer) {
		close(ended)
		beating.Wait()
		if err := forms.Put(ctx, s.note(submissionState{Answer: &given})); err != nil {
			s.door.log.WarnContext(ctx, "the answer to a form was not kept", "error", err.Error())
		}
	}
}

// await returns the first request's answer, and keeps that request going meanwhile.
func (s submission) await(browser context.Context) (answer, error) {
	forms := s.door.notes.Forms
	var said time.Time
	for tick := time.Tick(answerPoll); ; {
		note, err := forms.Get(browser, s.key)
		if err != nil {
			return answer{}, err
		}
		state, _ := readSubmission(note)
		switch {
		case state.Answer != nil:
			return *state.Answer, nil
		case time.Since(state.WorkingAt) > maxSilence:
			return answer{}, errFirstRequestLost
		case time.Since(said) > beat:
			if err := forms.Put(browser, service.DoorNote{Key: s.waitingKey(), Value: []byte{1}, Lifetime: repeatGrace + beat}); err != nil {
				return answer{}, err
			}
			said = time.Now()
		}
		select {
		case <-tick:
		case <-browser.Done():
			return answer{}, model.Unavailable.Errorf("the form was sent before, and that has not finished")
		}
	}
}
