package model

import (
	"path"
	"strings"
	"unicode/utf8"
)

// A Path names a file or directory in a source: relative, separated by slashes, and made of names that
// Git and a terminal can hold. The empty Path is the root.
type Path string

// ParsePath reads a path as a person types it, forgiving "./", doubled slashes and a slash at the end.
func ParsePath(text string) (Path, error) {
	var kept []string
	for name := range strings.SplitSeq(text, "/") {
		if name != "" && name != "." {
			kept = append(kept, name)
		}
	}
	if len(kept) == 0 {
		return "", nil
	}
	p := Path(strings.Join(kept, "/"))
	return p, p.Check()
}

// UnmarshalText is ParsePath.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}

// Check reports why p cannot name an entry of a source. Unlike ParsePath, it accepts only a clean path.
func (p Path) Check() error {
	if err := p.CheckLimits(); err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(p), "/") {
		if !SafeName(name) {
			return Invalid.Errorf("path %q holds the name %q, which Git or a terminal cannot hold safely", p, name)
		}
	}
	return nil
}

// CheckLimits reports whether p is too long or too deep.
func (p Path) CheckLimits() error {
	if len(p) > MaxPathBytes {
		return OverLimit.Errorf("path %q is over the limit of %s", Shorten(string(p), 80), Count(MaxPathBytes, "byte"))
	}
	if strings.Count(string(p), "/") >= MaxPathDepth {
		return OverLimit.Errorf("path %q is deeper than the limit of %d levels", Shorten(string(p), 80), MaxPathDepth)
	}
	return nil
}

// Join returns the path of name in the directory p.
func (p Path) Join(name string) Path {
	if p == "" {
		return Path(name)
	}
	return p + "/" + Path(name)
}

// Dir returns the directory that holds p.
func (p Path) Dir() Path { return p[:max(strings.LastIndexByte(string(p), '/'), 0)] }

// Top returns the first name in p.
func (p Path) Top() Path {
	top, _, _ := strings.Cut(string(p), "/")
	return Path(top)
}

// Within reports whether p is dir, or lies under it.
func (p Path) Within(dir Path) bool {
	rest, ok := strings.CutPrefix(string(p), string(dir))
	return ok && (dir == "" || rest == "" || rest[0] == '/')
}

// Base returns the last name in p.
func (p Path) Base() string { return path.Base(string(p)) }

// SafeName reports whether a tree may hold an entry of this name.
func SafeName(name string) bool {
	if name == "" || name == "." || name == ".." || len(name) > MaxSegmentBytes || strings.Contains(name, "/") || !Printable(name) {
		return false
	}
	// Windows treats a backslash as a separator, so git fsck refuses .git in any part between backslashes.
	for part := range strings.SplitSeq(name, `\`) {
		if meansDotGit(part) {
			return false
		}
	}
	return true
}

// meansDotGit reports whether NTFS or HFS+ would open .git for this name.
func meansDotGit(name string) bool {
	if name == "" || name[0] < utf8.RuneSelf && name[0] != '.' && name[0] != 'g' && name[0] != 'G' {
		return false
	}
	name, _, _ = strings.Cut(name, ":")
	name = strings.TrimRight(strings.Map(dropIgnorable, name), ". ")
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}

// dropIgnorable removes the code points that HFS+ ignores when it compares names.
func dropIgnorable(r rune) rune {
	if '\u200c' <= r && r <= '\u200f' || '\u202a' <= r && r <= '\u202e' || '\u206a' <= r && r <= '\u206f' || r == '\ufeff' {
		return -1
	}
	return r
}
