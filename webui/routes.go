package webui

// access is what a visitor must show before a route is served. What they may then do is the service's decision.
type access int

const (
	signedIn access = iota
	// byToken routes have a sign-in or invite token in their path, and are rate limited.
	byToken
	public
)

const maxFormSize = 64 << 10

// A handler answers a visit, or returns the error to show in place of an answer.
type handler func(*visit) error

type route struct {
	pattern string
	access  access
	serve   handler
	// maxBody is by default maxFormSize.
	maxBody int64
}

func (d *door) routes() []route {
	return []route{
		{"GET /healthz", public, health, 0},
		{"GET /static/{file}", public, staticFile, 0},
		{"GET /archives/{key}", public, d.signedArchive, 0},
	}
}

// Patterns returns the mux pattern of every route.
func Patterns() (patterns []string) {
	for _, route := range new(door).routes() {
		patterns = append(patterns, route.pattern)
	}
	return patterns
}
