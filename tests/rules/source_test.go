// Package rules holds what is true of the whole source tree.
package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// source is a Go file that is no test, for any system.
type source struct {
	path, folder string
	syntax       *ast.File
}

func sources(t *testing.T) (all []source) {
	root := os.DirFS("../..")
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		syntax, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		all = append(all, source{name, path.Dir(name), syntax})
		return err
	}))
	require.Greater(t, len(all), 300)
	return all
}

// under reports whether a path is one of the folders, or lies below one.
func under(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

func isCore(folder string) bool {
	return folder == "bots" || folder == "capabilities" || under(folder, "agent", "internal/store")
}

func isFeature(folder string) bool {
	return strings.HasPrefix(folder, "capabilities/") || under(folder, "internal/console")
}

func isPlatform(folder string) bool {
	return strings.HasPrefix(folder, "bots/") || under(folder, "internal/platforms")
}
