// Package webui serves the web pages. It calls only the service, which checks all rights.
// Begin at routes.go, which lists every page and form.
package webui

import (
	"cmp"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"mend/internal/model"
	"mend/internal/service"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type door struct {
	service  *service.Service
	log      *slog.Logger
	origins  *http.CrossOriginProtection
	notes    service.DoorNotes
	attempts attempts
	limits   signInLimits
	// secure is set if people reach the site over TLS, through a proxy.
	secure bool
}

// New returns the handler of every route.
func New(svc *service.Service, log *slog.Logger) http.Handler {
	d := &door{service: svc, log: log, origins: http.NewCrossOriginProtection(), notes: svc.DoorNotes(), attempts: attempts{svc.DoorNotes()}, limits: newSignInLimits()}
	if public, err := url.Parse(svc.Site().URL); err == nil {
		d.secure = public.Scheme == "https"
		// Trust the public origin by name. By default Origin is compared with the Host header, which a proxy may rewrite.
		if err := d.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host); err != nil {
			log.Warn("the public URL names no origin", "error", err.Error())
		}
	}
	mux := http.NewServeMux()
	for _, route := range allRoutes() {
		mux.Handle(route.pattern, d.handler(route))
	}
	mux.Handle("/", d.handler(route{"/", signedIn, notFound, 0}))
	return mux
}

func (d *door) handler(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		// With no-referrer a browser sends "Origin: null", and over plain HTTP our own forms would be refused.
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, cmp.Or(route.maxBody, maxFormSize))

		began, v := time.Now(), &visit{w: w, r: r, door: d, newCookies: map[string]string{}}
		v.loadResult()
		err := d.admit(v, route)
		if err != nil && !v.failed {
			v.fail(err)
		}
		d.service.Observe(model.DoorWeb, route.pattern, began, err)
		// The log has the pattern and never the URL, which may hold a token.
		if route.access != public || err != nil {
			d.log.DebugContext(r.Context(), "web request", "route", route.pattern, "org", v.who.Org, "account", v.who.Name,
				"failure", model.KindOf(err), "ms", time.Since(began).Milliseconds())
		}
	}
}

// admit checks the request's origin, and its sign-in or rate limit, and then serves the route.
func (d *door) admit(v *visit, route route) error {
	if d.origins.Check(v.r) != nil {
		return model.Forbidden.Errorf("this form was sent from another site, so nothing was done")
	}
	switch route.access {
	case public:
	case byToken:
		if !d.attempts.allow(v.r) {
			v.w.Header().Set("Retry-After", "60")
			return errTooManyAttempts
		}
		if v.r.Method == http.MethodGet && v.cookie(browserCookie) == "" {
			v.setCookie(browserCookie, rand.Text(), browserLifetime)
		}
	case signedIn:
		if v.cookie(sessionCookie) == "" {
			return v.turnAway()
		}
		credential := v.credential()
		var err error
		ctx, cancel := d.service.WhileValid(v.ctx(), credential)
		defer cancel()
		if v.who, err = d.service.Identify(v.ctx(), credential); model.KindOf(err) == model.Forbidden {
			return v.turnAway()
		} else if err != nil {
			return err
		}
		defer func(r *http.Request) { v.r = r }(v.r)
		v.r = v.r.WithContext(ctx)
	}
	if err := v.r.ParseForm(); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return err
		}
		return model.Invalid.Errorf("the address or the form is malformed")
	}
	switch {
	case v.result.page != nil && route.access != public:
		v.sendPage(v.result)
		return nil
	case v.stamp() != "":
		return d.serveOnce(v, route)
	}
	return route.serve(v)
}

func notFound(*visit) error { return model.NotFound.Errorf("there is no page at this address") }

func status(kind model.ErrorKind) int {
	switch kind {
	case model.Invalid:
		return http.StatusBadRequest
	case model.NotFound:
		return http.StatusNotFound
	case model.Forbidden:
		return http.StatusForbidden
	case model.Conflict:
		return http.StatusConflict
	case model.OverLimit:
		return http.StatusRequestEntityTooLarge
	case model.Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
