package webui

import (
	"bytes"
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/wire"
)

var (
	errSignedOut       = model.Forbidden.Errorf("you are not signed in").WithCode(model.CodeSignedOut)
	errTooManyAttempts = model.Unavailable.Errorf("too many sign-in attempts").WithHint("wait a minute, and try again")
)

// A visit is one request, and the page that answers it.
type visit struct {
	w    http.ResponseWriter
	r    *http.Request
	door *door
	// who is zero unless the route is for those signed in.
	who service.Actor
	// The layout shows news and failure above the page.
	news    *notice
	failure *model.Error
	// blamed is the name of the field that failure is about, if the handler knows it.
	blamed string
	// nextNotice is for the page that this visit redirects to, and result is what an earlier visit left for this one.
	nextNotice *notice
	result     result
	newCookies map[string]string
	// submitting is set while a stamped form is served for the first time.
	submitting bool
	// failed is set once fail has answered.
	failed bool
	// openProposals is nil until awaitingReview has asked for them.
	openProposals []model.Proposal
}

func (v *visit) ctx() context.Context { return v.r.Context() }

// call runs an operation as the visitor.
func call[Req, Reply any](v *visit, op wire.Op[Req, Reply], req Req) (Reply, error) {
	return service.Call(v.ctx(), v.door.service, v.who, op, req)
}

func (v *visit) query(key string) string { return v.r.URL.Query().Get(key) }

// form returns a posted field without the space around it.
func (v *visit) form(key string) string { return strings.TrimSpace(v.r.PostForm.Get(key)) }

// name returns the {name} in the route's pattern.
func (v *visit) name() (model.Name, error) { return model.ParseName(v.r.PathValue("name")) }

// fields maps the name of each form or query field to the value that it is parsed into.
type fields map[string]encoding.TextUnmarshaler

// parse reads the fields that were filled in, and leaves the others as they are.
func (v *visit) parse(into fields) error {
	for _, key := range slices.Sorted(maps.Keys(into)) {
		if text := strings.TrimSpace(v.r.Form.Get(key)); text != "" {
			if err := into[key].UnmarshalText([]byte(text)); err != nil {
				return v.blame(key, err)
			}
		}
	}
	return nil
}

// render sends a page. It renders into a buffer first, so nothing is sent if rendering fails.
// A page that answers a stamped form is kept and redirected to, so that reloading it posts nothing.
func (v *visit) render(page templ.Component) error {
	v.news = v.takeNotice()
	var body bytes.Buffer
	if err := page.Render(v.ctx(), &body); err != nil {
		return err
	}
	shown := result{page: v.markRefusedField(body.Bytes()), status: statusOf(v.failure)}
	if v.submitting {
		if id := v.keep(shown); id != "" {
			return v.redirect(withResult(v.formPage().String(), id))
		}
	}
	v.sendPage(shown)
	return nil
}

func (v *visit) sendPage(shown result) {
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(shown.status)
	_, _ = v.w.Write(stampForms(shown.page)) // a visitor who has left needs no answer
}

// discardBody reads the rest of the request, because a browser shows no response until it has sent everything.
func (v *visit) discardBody() {
	_, _ = io.Copy(io.Discard, liveBody{v.r.Body, http.NewResponseController(v.w)})
}

func (v *visit) wantsJSON() bool {
	return strings.HasPrefix(v.r.Header.Get("Content-Type"), "application/json") || v.r.Header.Get("Accept") == "application/json"
}

// sendJSON sends value as JSON, with the HTTP status code.
func sendJSON[T any](v *visit, code int, value T) {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(code)
	_ = json.NewEncoder(v.w).Encode(value) // a visitor who has left needs no answer
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, v.carryNotice(v.keepFilter(path)), http.StatusSeeOther)
	return nil
}

// done ends a form that succeeded: it redirects to path, where the formatted message is shown.
func (v *visit) done(path, format string, args ...any) error {
	v.flash(fmt.Sprintf(format, args...))
	return v.redirect(path)
}

// explain returns an error that is safe to show to the visitor, or nil if err is nil.
func (v *visit) explain(err error) *model.Error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return model.OverLimit.Errorf("the request is over %s", model.Size(tooLarge.Limit))
	}
	return v.door.service.Explain(v.ctx(), v.r.Pattern, err)
}

// fail answers with an error page, or with JSON if JSON was sent or asked for.
func (v *visit) fail(err error) {
	v.failure, v.failed = v.explain(err), true
	if v.wantsJSON() {
		sendJSON(v, statusOf(v.failure), v.failure.WithHint("%s", nextStep(model.AdviceOf(v.failure))))
	} else if v.render(errorPage(v)) != nil {
		http.Error(v.w, v.failure.Message, statusOf(v.failure))
	}
}

func statusOf(failure *model.Error) int {
	switch failure {
	case nil:
		return http.StatusOK
	case errSignedOut:
		return http.StatusUnauthorized
	case errTooManyAttempts:
		return http.StatusTooManyRequests
	}
	return status(failure.Kind)
}

// submit returns the handler of a form. It runs action and, if that fails, shows page again with the error and the typed values.
func submit(action, page handler) handler {
	return func(v *visit) error {
		err := action(v)
		if err == nil {
			return nil
		}
		if v.failure = v.explain(err); page(v) != nil {
			return v.explain(err)
		}
		return nil
	}
}

// refused reports whether the page is being shown again for the form that posts to action.
func (v *visit) refused(action string) bool { return v.failure != nil && v.r.URL.Path == action }

// typed returns the submitted value of a field if the form that posts to action was just refused, and otherwise "".
func (v *visit) typed(action, key string) string { return strings.TrimSpace(v.typedText(action, key)) }

// typedText is like typed, but keeps the space around the text.
func (v *visit) typedText(action, key string) string {
	if !v.refused(action) {
		return ""
	}
	return v.r.PostForm.Get(key)
}
