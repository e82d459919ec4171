package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxValues = 20_000 // counted with aliases spelled out
	maxKeys   = 2000
	maxDepth  = 32
	quoteHint = `put a value that starts with a sign such as * & ! in quotes, as in allow: ["*"]`

	// Web pages and Chinese keyboards put these where YAML wants ASCII.
	lookalikes    = "\u00a0\u3000："
	lookalikeHint = "retype its no-break or full-width spaces and colons as plain ones"
)

type kind int

const (
	empty kind = iota
	scalar
	list
	mapping
)

// node is a value as it was written, before it has a type.
type node struct {
	kind     kind
	place    string // "file:line"
	name     string // its key, in a mapping
	text     string
	typed    any // a scalar that YAML reads as a number or boolean
	children []node
	size     int // the values in it, itself included
}

// tree turns YAML's syntax tree into nodes.
type tree struct {
	path    string
	anchors map[string]node
}

// parse reads YAML. Its errors never quote the source, which may hold secrets.
func parse(path, text string) (node, error) {
	t := tree{path: path, anchors: map[string]node{}}
	tokens := lexer.Tokenize(hideBraces(text))
	if err := t.checkTokens(tokens); err != nil {
		return node{}, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return node{}, t.syntaxError(err, text)
	}
	var root node
	for _, document := range file.Docs {
		if _, directive := document.Body.(*ast.DirectiveNode); directive || document.Body == nil {
			continue
		}
		if root.kind != empty {
			return node{}, t.fault(document.Body.GetToken(), "a second YAML document; remove the --- above it")
		}
		if root, err = t.convert(document.Body, 0); err != nil {
			return node{}, err
		}
	}
	return root, nil
}

// checkTokens refuses sizes on which the parser would be slow.
func (t tree) checkTokens(tokens token.Tokens) error {
	depth, keys := 0, 0
	for i, at := range tokens {
		switch at.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.MappingValueType:
			keys++
		}
		if depth > maxDepth || keys > maxKeys || i > 2*maxValues {
			return t.tooLarge(at)
		}
	}
	return nil
}

func (t tree) convert(source ast.Node, depth int) (n node, err error) {
	at := source.GetToken()
	n = node{place: t.place(at), size: 1}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		if n, err = t.convert(source.Value, depth); err == nil && n.kind == empty {
			return n, t.fault(at, "an anchor without a value; "+quoteHint)
		}
		t.anchors[source.Name.GetToken().Value] = n
	case *ast.AliasNode:
		if n = t.anchors[source.Value.GetToken().Value]; n.kind == empty {
			return n, t.fault(at, "an alias without an anchor; "+quoteHint)
		}
	case *ast.TagNode:
		return n, t.fault(at, "YAML tags are not read; "+quoteHint)
	case *ast.LiteralNode:
		n.kind, n.text = scalar, showBraces(source.Value.Value)
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		n.kind, n.text, n.typed = scalar, at.Value, source.(ast.ScalarNode).GetValue()
	case *ast.SequenceNode:
		n.kind = list
		for _, item := range source.Values {
			if err := t.add(&n, nil, item, depth); err != nil {
				return n, err
			}
		}
	case ast.MapNode:
		n.kind = mapping
		for pairs := source.MapRange(); pairs.Next(); {
			if err := t.add(&n, pairs.Key().GetToken(), pairs.Value(), depth); err != nil {
				return n, err
			}
		}
	default:
		n.kind, n.text = scalar, showBraces(at.Value)
	}
	return n, err
}

// add appends a child to a list or, given a key, to a mapping.
func (t tree) add(parent *node, key *token.Token, value ast.Node, depth int) error {
	if depth > maxDepth || parent.size > maxValues {
		return t.tooLarge(value.GetToken())
	}
	child, err := t.convert(value, depth+1)
	if err != nil {
		return err
	}
	if key != nil {
		if key.Type == token.MergeKeyType {
			return t.fault(key, "merge keys (<<) are not read; write the keys out")
		}
		child.name, child.place = showBraces(key.Value), t.place(key)
	}
	parent.children = append(parent.children, child)
	parent.size += child.size
	return nil
}

func (t tree) syntaxError(err error, text string) error {
	var syntax yaml.Error
	if !errors.As(err, &syntax) || syntax.GetToken() == nil {
		return fmt.Errorf("%s: not valid YAML", t.path)
	}
	at, message := syntax.GetToken(), syntax.GetMessage()
	lines := strings.Split(text, "\n")
	line := lines[min(max(at.Position.Line, 1), len(lines))-1]
	hint := `check the indentation, the space after each colon, and quotes around text that holds ": " or a backslash`
	switch {
	case regexp.MustCompile(`^ *\t`).MatchString(line):
		hint = "indent with spaces, not tabs"
	case strings.ContainsAny(line, lookalikes):
		hint = lookalikeHint
	case strings.HasPrefix(line, "```"):
		hint = "remove the Markdown fence"
	case strings.Contains(message, "'@'"):
		hint = "an id is needed, not an @name; other text that starts with @ goes in quotes"
	case strings.Contains(line, "*") || strings.Contains(message, "anchor"):
		hint = quoteHint
	}
	message = regexp.MustCompile(` ".*"`).ReplaceAllString(message, "")
	return t.fault(at, fmt.Sprintf("not valid YAML (%s); %s", message, hint))
}

func (t tree) tooLarge(at *token.Token) error {
	return t.fault(at, fmt.Sprintf("a config holds at most %d keys and %d values, %d levels deep", maxKeys, maxValues, maxDepth))
}

func (t tree) place(at *token.Token) string { return fmt.Sprintf("%s:%d", t.path, at.Position.Line) }

func (t tree) fault(at *token.Token, message string) error {
	return fmt.Errorf("%s: %s", t.place(at), message)
}

// hideBraces swaps the braces of references for Unicode noncharacters while
// YAML is parsed, since inside [ ] or { } it would take them for a mapping.
func hideBraces(text string) string {
	return regexp.MustCompile(`\$\{([\w:./~-]+)\}`).ReplaceAllString(text, "$$\uFDD0${1}\uFDD1")
}

func showBraces(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\uFDD0", "{"), "\uFDD1", "}")
}
