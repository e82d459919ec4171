package eval

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"

	"skillgate/agent"
	"skillgate/internal/format/charset"
)

const (
	maxCaseBytes       = 8 << 20
	maxAttachmentBytes = 50 << 20
	maxRepeat          = 500
	minContextTokens   = 4000
)

//go:embed cases/*.yaml
var builtInFiles embed.FS

// BuiltIn returns the cases that ship with the program.
func BuiltIn() (all []Case, err error) {
	names, err := fs.Glob(builtInFiles, "cases/*.yaml")
	for _, name := range names {
		text, _ := builtInFiles.ReadFile(name) // it was just listed
		cases, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, c := range cases {
			c.builtIn = true
			all = append(all, c)
		}
	}
	return all, cmp.Or(err, checkCases(all))
}

// Load reads files of cases, and their attachments. A file has one case, a list, or several between "---".
func Load(files ...string) (all []Case, err error) {
	for _, file := range files {
		cases, err := loadFile(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, cases...)
	}
	return all, checkCases(all)
}

func loadFile(file string) ([]Case, error) {
	text, err := readFile(file, maxCaseBytes)
	if err != nil {
		return nil, err
	}
	cases, err := parse(text)
	if len(cases) == 1 {
		cases[0].Name = cmp.Or(cases[0].Name, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	}
	for _, c := range cases {
		for _, step := range c.Steps {
			for i := range step.Attach {
				err = cmp.Or(err, step.Attach[i].read(filepath.Dir(file)))
			}
		}
	}
	return cases, err
}

func (a *Attachment) read(dir string) (err error) {
	if !a.isPath {
		return nil
	}
	file := a.Name
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	if a.Content, err = readFile(file, maxAttachmentBytes); err != nil {
		return fmt.Errorf("attach %s: %w", a.Name, err)
	}
	a.Name, a.isPath = filepath.Base(file), false
	return nil
}

func readFile(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return content, err
}

func parse(text []byte) (all []Case, err error) {
	decoded, _ := charset.Decode(bytes.NewReader(text), "") // UTF-8 is a known encoding
	if text, err = io.ReadAll(decoded); err != nil {
		return nil, err
	}
	tokens := lexer.Tokenize(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if err := checkTags(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, err
	}
	for _, document := range file.Docs {
		if document.Body == nil {
			continue
		}
		cases := make([]Case, 1)
		var into any = &cases[0]
		if document.Body.Type() == ast.SequenceType {
			into = &cases
		}
		if err := yaml.NodeToValue(document.Body, into, yaml.Strict()); err != nil {
			return nil, err
		}
		all = append(all, cases...)
	}
	if len(all) == 0 {
		return nil, errors.New("there is no case in it")
	}
	return all, nil
}

func checkCases(cases []Case) error {
	seen := map[string]bool{}
	for i, c := range cases {
		if c.Name == "" {
			return fmt.Errorf("case %d has no name", i+1)
		}
		if seen[c.Name] {
			return fmt.Errorf("two cases are named %q", c.Name)
		}
		seen[c.Name] = true
		if err := c.check(); err != nil {
			return fmt.Errorf("case %q: %w", c.Name, err)
		}
	}
	return nil
}

func (c Case) check() error {
	if c.Chat != "" {
		if _, err := agent.ParseSessionID(string(c.Chat)); err != nil {
			return fmt.Errorf("chat: %w", err)
		}
	}
	if c.ContextTokens != 0 && c.ContextTokens < minContextTokens {
		return fmt.Errorf("context_tokens must be at least %d", minContextTokens)
	}
	paths := slices.Concat(sortedKeys(c.Files), sortedKeys(c.Skills), sortedKeys(c.Libraries))
	for _, library := range c.Libraries {
		paths = append(paths, sortedKeys(library.Files)...)
	}
	if i := slices.IndexFunc(paths, func(path string) bool { return !filepath.IsLocal(path) }); i >= 0 {
		return fmt.Errorf("%q must be a relative path that stays in its folder", paths[i])
	}
	groups := sortedKeys(c.Services)
	for _, tool := range c.Tools {
		groups = append(groups, tool.Group)
	}
	if i := slices.IndexFunc(groups, func(group string) bool { return !isService(group) }); i >= 0 {
		return fmt.Errorf("the group %q of a tool or service must be mcp_NAME or api_NAME", groups[i])
	}
	for i, step := range c.Steps {
		if err := step.check(); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if !slices.ContainsFunc(c.Steps, func(s Step) bool { return !reflect.ValueOf(s.Expect).IsZero() }) {
		return errors.New("it needs steps, and one of them an expect")
	}
	return nil
}

func (s Step) check() (err error) {
	switch speaks := s.Say != "" || len(s.Attach) > 0; {
	case speaks == (s.Press != ""):
		return errors.New("it needs either say or attach, or else press")
	case s.Repeat < 0 || s.Repeat > maxRepeat || s.Repeat > 0 && len(s.Replies) == 0:
		return fmt.Errorf("repeat goes with replies, and is at most %d", maxRepeat)
	case len(s.Replies) > 0 && s.Replies[len(s.Replies)-1].Say == "":
		return errors.New("the last of replies must be a say")
	}
	e := s.Expect
	for _, glob := range slices.Concat(e.Calls, e.NoCalls, e.Skills, e.NoFiles, sortedKeys(e.Arguments), sortedKeys(e.Files), sortedKeys(e.Sent), sortedKeys(e.Stored)) {
		err = cmp.Or(err, checkGlob(glob))
	}
	return err
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
