package mcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mend/gitstore/object"
	"mend/internal/content/search"
	"mend/internal/model"
)

const (
	resultsPerPage = 100
	// maxSearchOffset bounds a search's memory, because each page finds the earlier results again.
	maxSearchOffset = 10_000
)

func searchTool() *sdk.Tool {
	return readingTool("search", "Search shared context",
		"Find exact text, or a regular expression, in the file names and lines of the team's shared context. Each result is PATH:LINE: TEXT, or a path whose name matches.")
}

type searchArgs struct {
	Text      string `json:"text" jsonschema:"The exact text to find, on one line, or a pattern if regex is true."`
	Path      string `json:"path,omitempty" jsonschema:"Search only this source, directory or file, such as home/docs."`
	MatchCase bool   `json:"match_case,omitempty" jsonschema:"Match upper and lower case exactly."`
	Regex     bool   `json:"regex,omitempty" jsonschema:"Take text as a regular expression (RE2), matched against each line and path."`
	Offset    uint32 `json:"offset,omitempty" jsonschema:"How many results to skip. An answer that is cut short gives the next offset."`
}

func (s *served) search(ctx context.Context, args searchArgs) (answer, error) {
	query := search.Query{Text: model.SearchText(args.Text), MatchCase: args.MatchCase, Limit: int(args.Offset) + resultsPerPage}
	if err := query.Text.Check(); err != nil {
		return answer{}, err
	}
	if args.Regex {
		var err error
		if query.Pattern, err = search.Compile(query.Text, query.MatchCase); err != nil {
			return answer{}, err
		}
	}
	// Some patterns take very long on a long line.
	ctx, cancel := context.WithTimeoutCause(ctx, model.MaxSearchTime, model.OverLimit.Errorf("the search stopped at its limit of %s", model.MaxSearchTime))
	defer cancel()
	if args.Offset > maxSearchOffset {
		return answer{}, model.OverLimit.Errorf("results end at offset %d", maxSearchOffset).WithHint("give a longer text, or a path")
	}
	places, above, err := s.find(args.Path)
	if err != nil {
		return answer{}, err
	}
	var found model.Found
	var lines, remarks []string
	for _, each := range places {
		if _, err = each.stat(); err != nil && !above {
			return answer{}, err
		} else if err == nil {
			s.call.Searched = append(s.call.Searched, model.Path(each.String()))
			err = query.Run(ctx, search.Tree{Store: &files{each, map[object.ID]string{}}}, &found)
		}
		if err != nil {
			remarks = append(remarks, fmt.Sprintf("%s was not searched in full: %s.", each.path, shorten(err.Error())))
		}
		lines, found.Files = append(lines, resultLines(each.path, found.Files)...), nil
		if found.Truncated {
			break
		}
	}
	if found.TooLarge > 0 {
		remarks = append(remarks, fmt.Sprintf("Only the path was searched of %s over %s.", model.Count(found.TooLarge, "file"), model.MaxSearchFileSize))
	}
	if len(lines) == 0 {
		return say("Nothing matches.", strings.Join(remarks, "\n")), nil
	}
	text, next, err := page(lines, int(args.Offset))
	if more := next < len(lines) || found.Truncated; more && next > maxSearchOffset {
		remarks = append(remarks, "There are more results. Narrow the search to see them.")
	} else if more {
		remarks = append(remarks, fmt.Sprintf("There are more results. Narrow the search, or call it again with offset %d.", next))
	}
	return say(text, strings.Join(remarks, "\n")), err
}

func resultLines(source string, found []model.FoundFile) (lines []string) {
	for _, file := range found {
		name := model.Escape(path.Join(source, string(file.Path)))
		if file.NameMatches {
			lines = append(lines, name)
		}
		for _, line := range file.Lines {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", name, line.Number, strings.TrimLeft(line.Text, " \t")))
		}
	}
	return lines
}

// files is a search.Store for what lies at a place. A file's id is made from its name, to save reading it twice.
type files struct {
	place
	// names is filled by Walk, which ends before the first WriteBlob.
	names map[object.ID]string
}

func (f *files) Walk(_ object.ID, _ model.Path, visit func(model.Path, object.Node) error) error {
	return fs.WalkDir(f.root.FS(), f.name, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Of anything but a regular file, only the name is searched.
		node := object.Node{Mode: object.ModeSymlink}
		if entry.IsDir() {
			node.Mode = object.ModeDir
		} else if entry.Type().IsRegular() {
			sum := sha256.Sum256([]byte(name))
			node = object.Node{Mode: object.ModeFile, ID: object.ID(sum[:])}
			f.names[node.ID] = name
		}
		return visit(model.Path(name), node)
	})
}

func (f *files) WriteBlob(w io.Writer, id object.ID) error {
	file, err := f.root.Open(f.names[id])
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
