package webui

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"
)

const (
	// stampField holds a random value that is new for each form on each page that is sent.
	stampField = "_stamp"
	// formRepeat is how long a repeat of a form gets the first one's answer, and signInRepeat is the same for a form that signs in.
	formRepeat   = 7 * 24 * time.Hour
	signInRepeat = time.Minute
)

// stamp returns the stamp of the posted form, or "". A form with files has it in its address, because its body is read as
// a stream. A script that asks for JSON may send one form many times on purpose.
func (v *visit) stamp() string {
	if v.r.Method != http.MethodPost || v.wantsJSON() {
		return ""
	}
	if stamp := v.r.PostForm.Get(stampField); stamp != "" {
		return stamp
	}
	return v.query(stampField)
}

// submissionKey is the same for two requests if one browser sent the same form twice, with the same values.
func (v *visit) submissionKey(route route) string {
	browser := v.cookie(sessionCookie)
	if route.access.signsIn() {
		browser = v.cookie(browserCookie) // the first request changes the session
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", browser, v.r.URL.RequestURI(), v.r.PostForm.Encode())))
}

// serveOnce serves a stamped form, unless it is a repeat. A repeat waits for the first request, and gets the same answer.
func (d *door) serveOnce(v *visit, route route) error {
	browser := v.ctx()
	ctx, stop := context.WithCancel(context.WithoutCancel(browser))
	defer stop()
	if route.access == signedIn {
		var cancel context.CancelFunc
		ctx, cancel = d.service.WhileValid(ctx, v.credential())
		defer cancel()
	}
	form := submission{door: d, key: v.submissionKey(route), expires: time.Now().Add(formRepeat)}
	if route.access.signsIn() {
		form.expires = time.Now().Add(signInRepeat)
	}
	for {
		if first, err := form.begin(ctx); err != nil {
			return err
		} else if first {
			break
		}
		first, err := form.await(browser)
		if err != nil {
			return err
		}
		// A double click cuts off the first request's files, so the second must be read in its place.
		if !first.Refused || v.r.PostForm.Has(stampField) {
			v.repeat(first)
			return nil
		}
	}

	w := &patientWriter{ResponseWriter: v.w}
	v.w, v.r, v.submitting = w, v.r.WithContext(ctx), true
	mine := answer{Location: v.formPage().String(), Refused: true} // stays if the handler panics
	end := form.work(browser, stop)
	defer func() { end(mine) }()
	err := route.serve(v)
	if err != nil {
		v.fail(err)
	}
	mine = answer{w.Header().Get("Location"), w.Header().Values("Set-Cookie"), v.failure != nil}
	if mine.Location == "" {
		mine.Location = v.afterStream()
	}
	return err
}

// afterStream returns where a repeat goes if the first request was answered with a page of progress.
func (v *visit) afterStream() string {
	n := notice{Tone: toneSuccess, Text: "That is done already."}
	if v.failure != nil {
		n = notice{Tone: toneFailure, Text: sentence(v.failure.Message)}
	} else if v.nextNotice != nil {
		n = *v.nextNotice
	}
	return v.noticeURL(v.formPage().String(), n)
}

func (v *visit) repeat(first answer) {
	v.discardBody()
	for _, cookie := range first.Cookies {
		v.w.Header().Add("Set-Cookie", cookie)
	}
	http.Redirect(v.w, v.r, first.Location, http.StatusSeeOther)
}

// A patientWriter hides that the browser has hung up, so that a handler which streams its page goes on for a repeat.
// The handler's context ends if none comes.
type patientWriter struct{ http.ResponseWriter }

func (w *patientWriter) Write(p []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(p)
	return len(p), nil
}

func (w *patientWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

func (w *patientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
