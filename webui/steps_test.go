package webui

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mend/internal/model"
	"mend/internal/testing/testenv"
)

var (
	flagInText    = regexp.MustCompile(`(^|\s)--[a-z%]`)
	commandInText = regexp.MustCompile(`\bmend [a-z%]`)
)

// eachText visits the string literals under a node, except for import paths and struct tags.
func eachText(root ast.Node, visit func(text string)) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec, *ast.Field:
			return false
		case *ast.BasicLit:
			if text, err := strconv.Unquote(node.Value); err == nil && node.Kind == token.STRING {
				visit(text)
			}
		}
		return true
	})
}

func TestEveryCodeHasAStepAtEachDoor(t *testing.T) {
	t.Parallel()
	file := testenv.Must(parser.ParseFile(token.NewFileSet(), "../internal/model/codes.go", nil, 0))(t)
	codes := 0
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.CONST {
			eachText(group, func(text string) {
				codes++
				code, fields := model.ErrorCode(text), model.ErrorFields{Kind: model.Folder}
				if hint := code.Hint(fields); hint == "" || strings.Contains(hint, "{") {
					t.Errorf("the terminal's hint for %s is %q", code, hint)
				}
				if _, ok := steps[code]; !ok {
					t.Errorf("the web has no entry for %s", code)
				}
				s := nextStep(model.Advice{Code: code, Fields: fields, Hint: code.Hint(fields)})
				if flagInText.MatchString(s.String()) || commandInText.MatchString(s.text) || strings.Contains(s.String(), "{") {
					t.Errorf("the web's step for %s is %q", code, s)
				}
			})
		}
	}
	testenv.Equal(t, codes, len(steps))
}

func TestTheServerNamesNoCommandOrFlag(t *testing.T) {
	t.Parallel()
	for _, root := range []string{"../internal/server", "../internal/service", "../gitstore", "../plan", "../internal/model", "."} {
		testenv.Check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "upkeep" || entry.Name() == "datadir" || entry.Name() == "backend":
				return fs.SkipDir // only the operator's terminal shows their messages
			case path == "../internal/model/errors.go" || path == "../internal/model/hints.go":
				return nil // they turn codes into the terminal's hints
			case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
				return nil
			}
			ast.Inspect(testenv.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))(t), func(node ast.Node) bool {
				call, ok := node.(*ast.CallExpr)
				if !ok {
					return true
				}
				switch method, _ := call.Fun.(*ast.SelectorExpr); {
				case method == nil:
				case method.Sel.Name == "Hint" && root != ".": // a page may show a command to copy
					t.Errorf("%s makes a terminal's hint; give the error a code", path)
				case method.Sel.Name == "Errorf" || method.Sel.Name == "WithHint" || method.Sel.Name == "New":
					eachText(call, func(text string) {
						if flagInText.MatchString(text) || commandInText.MatchString(text) {
							t.Errorf("%s says %q; give the error a code", path, text)
						}
					})
				}
				return true
			})
			return nil
		}))
	}
}
