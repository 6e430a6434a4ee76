package webui

import "net/url"

// A tone says whether a notice is good or bad news. It is also the notice's CSS class.
type tone string

const (
	toneSuccess tone = "ok"
	toneWarning tone = "warn"
	toneFailure tone = "bad"
)

// A notice tells what a form did. It is shown in full above the next page.
type notice struct {
	Tone  tone
	Text  string
	Parts []noticePart
}

// A noticePart is a further paragraph of a notice, and the paths that it is about.
type noticePart struct {
	Text  string
	Paths []string
}

// flash leaves good news for the page that redirect leads to.
func (v *visit) flash(text string) { v.nextNotice = &notice{Tone: toneSuccess, Text: text} }

// report ends a form: it redirects to path, where n is shown.
func (v *visit) report(path string, n notice) error {
	v.nextNotice = &n
	return v.redirect(path)
}

// noticeURL returns an address of the page at path that shows n to this browser, also after a reload.
func (v *visit) noticeURL(path string, n notice) string {
	return withResult(path, v.keep(result{notice: &n}))
}

// carryNotice returns the address to redirect to, so that the page at path shows nextNotice.
func (v *visit) carryNotice(path string) string {
	switch n := v.nextNotice; {
	case n == nil:
		return path
	case v.stamp() == "" && n.Tone == toneSuccess && len(n.Parts) == 0:
		// A program that posts without a stamp may compare the address that it is sent to.
		v.setCookie(flashCookie, v.keep(result{notice: n}), flashLifetime)
		return path
	default:
		return v.noticeURL(path, *n)
	}
}

// takeNotice returns the notice to show above this page, or nil.
func (v *visit) takeNotice() *notice {
	id := v.cookie(flashCookie)
	if id == "" {
		return v.result.notice
	}
	v.setCookie(flashCookie, "", 0)
	return v.findResult(id).notice
}

// filterKey is the query field in which a page keeps the text that its list is filtered by.
const filterKey = "q"

// keepFilter adds the filter of the form's page to path, if path leads back to that page.
func (v *visit) keepFilter(path string) string {
	from := v.formPage()
	to, err := url.Parse(path)
	filter := from.Query().Get(filterKey)
	if err != nil || v.stamp() == "" || filter == "" || to.Path != from.Path || to.Query().Has(filterKey) {
		return path
	}
	return setQuery(to, filterKey, filter)
}
