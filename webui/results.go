package webui

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mend/internal/service"
)

const (
	// resultKey is the query field that names a result.
	resultKey      = "result"
	resultLifetime = time.Hour
)

// A result is what a form led to: a notice, or a whole page such as a refusal or a preview.
// It has an address of its own, so that a reload shows it again and posts nothing.
type result struct {
	notice *notice
	page   []byte
	status int
}

// A resultHead is the first line of a kept result, in JSON. The page follows it.
type resultHead struct {
	Notice *notice
	Status int
}

// resultNoteKey holds the browser's sign-in, so that no other browser finds the result.
func (v *visit) resultNoteKey(id string) string { return v.cookie(sessionCookie) + "\n" + id }

// keep stores r for this browser, and returns its id, or "" if it cannot be stored.
func (v *visit) keep(r result) string {
	id := rand.Text()
	head, err := json.Marshal(resultHead{r.notice, r.status})
	if err == nil {
		// A form may have ended its own sign-in, and with it the request's context.
		err = v.door.notes.Results.Put(context.WithoutCancel(v.ctx()), service.DoorNote{
			Key: v.resultNoteKey(id), Value: append(append(head, '\n'), r.page...), Org: v.who.Org, Lifetime: resultLifetime,
		})
	}
	if err != nil {
		v.door.log.WarnContext(v.ctx(), "the result of a form was not kept", "route", v.r.Pattern, "error", err.Error())
		return ""
	}
	return id
}

// findResult returns the zero result if id has expired or is another browser's. It does in an outage too, which the page then reports.
func (v *visit) findResult(id string) result {
	if id == "" {
		return result{}
	}
	kept, err := v.door.notes.Results.Get(v.ctx(), v.resultNoteKey(id))
	line, page, _ := bytes.Cut(kept, []byte("\n"))
	var head resultHead
	if err != nil || json.Unmarshal(line, &head) != nil {
		return result{}
	}
	if len(page) == 0 {
		page = nil
	}
	return result{head.Notice, page, head.Status}
}

// loadResult finds the result that the address names, and takes its id out of the address so that no link passes it on.
func (v *visit) loadResult() {
	if query := v.r.URL.Query(); v.r.Method == http.MethodGet && query.Has(resultKey) {
		v.result = v.findResult(query.Get(resultKey))
		query.Del(resultKey)
		v.r = v.r.Clone(v.ctx())
		v.r.URL.RawQuery = query.Encode()
	}
}

// formPage returns the address of the page whose form was posted. If the browser does not tell, it is the form's own.
func (v *visit) formPage() *url.URL {
	for _, address := range []string{v.r.PostForm.Get(pageField), v.r.Referer()} {
		if page := localURL(address); page != nil {
			return page
		}
	}
	return &url.URL{Path: v.r.URL.Path}
}

// localURL returns the path and query of address without any result, or nil if a browser could take them for another site.
func localURL(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Path, "/") || strings.HasPrefix(u.Path, "//") {
		return nil
	}
	query := u.Query()
	query.Del(resultKey)
	return &url.URL{Path: u.Path, RawQuery: query.Encode()}
}

func withResult(path, id string) string {
	u, err := url.Parse(path)
	if err != nil || id == "" {
		return path
	}
	return setQuery(u, resultKey, id)
}

func setQuery(u *url.URL, key, value string) string {
	changed, query := *u, u.Query()
	query.Set(key, value)
	changed.RawQuery = query.Encode()
	return changed.String()
}
