package unpack

import (
	"os"
	"path"
	"strings"

	"mend/internal/model"
)

// maxHops is more links than Linux or macOS follow in one path, so a longer chain leads nowhere.
const maxHops = 64

type link struct {
	path   model.Path
	target string
}

// makeLinks creates every link before it judges any, because one can change where another leads.
func makeLinks(root *os.Root, links []link) error {
	for _, l := range links {
		if err := root.Symlink(l.target, string(l.path)); err != nil {
			return explainClash(root, l.path, err)
		}
	}
	for _, l := range links {
		if escapes(root, l.path) {
			return damaged("the link %q leads outside it", l.path)
		}
	}
	return nil
}

// escapes follows a path as the kernel would, but takes a missing name for a directory that may yet be made.
func escapes(root *os.Root, start model.Path) bool {
	var at model.Path
	rest := strings.Split(string(start), "/")
	for hops := 0; len(rest) > 0 && hops <= maxHops; {
		name := rest[0]
		rest = rest[1:]
		switch name {
		case "", ".":
		case "..":
			if at == "" {
				return true
			}
			at = at.Dir()
		default:
			target, err := root.Readlink(string(at.Join(name)))
			if err != nil {
				at = at.Join(name)
				continue
			}
			if path.IsAbs(target) {
				return true
			}
			rest = append(strings.Split(target, "/"), rest...)
			hops++
		}
	}
	return false
}
