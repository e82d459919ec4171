package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"skillgate/internal/text/plainjson"
)

// oneOrMore reads a text, or a list of texts.
func oneOrMore(decode func(any) error) (texts []string, err error) {
	var value any
	if err := decode(&value); err != nil || value == nil {
		return nil, err
	}
	written := make([]asWritten, 1)
	if _, isList := value.([]any); isList {
		err = decode(&written)
	} else {
		err = decode(&written[0])
	}
	for _, text := range written {
		texts = append(texts, string(text))
	}
	return texts, err
}

// asWritten is a text that keeps the digits of 007 or 1.10, and gains no line end from a block.
type asWritten string

// UnmarshalYAML implements yaml.InterfaceUnmarshaler.
func (t *asWritten) UnmarshalYAML(decode func(any) error) error {
	var node ast.Node
	if err := decode(&node); err != nil {
		return err
	}
	switch node := node.(type) {
	case *ast.IntegerNode, *ast.FloatNode:
		*t = asWritten(node.GetToken().Value)
	case *ast.LiteralNode:
		*t = asWritten(strings.TrimSuffix(node.Value.Value, "\n"))
	default:
		return decode((*string)(t))
	}
	return nil
}

// UnmarshalYAML implements yaml.InterfaceUnmarshaler. It refuses a key without a value, which would check nothing.
func (e *Expect) UnmarshalYAML(decode func(any) error) error {
	type plain Expect
	var values map[string]any
	if err := cmp.Or(decode((*plain)(e)), decode(&values)); err != nil {
		return err
	}
	for _, key := range sortedKeys(values) {
		if hasNull(values[key]) {
			return fmt.Errorf("expect: %s has no value; one that starts with # or ! needs quotes", key)
		}
	}
	return nil
}

// hasNull reports whether a YAML value, or one within it, is missing.
func hasNull(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, hasNull)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasNull)
	}
	return value == nil
}

// checkTags refuses !word without quotes, which YAML takes for a tag and drops.
func checkTags(tokens token.Tokens) error {
	for _, t := range tokens {
		if t.Type == token.TagType && !strings.HasPrefix(t.Value, "!!") {
			return fmt.Errorf("line %d: a value that starts with ! needs quotes, as in '!word'", t.Position.Line)
		}
	}
	return nil
}

// UnmarshalYAML implements yaml.InterfaceUnmarshaler.
func (j *JSON) UnmarshalYAML(decode func(any) error) (err error) {
	var value any
	if err = decode(&value); err == nil {
		*j, err = plainjson.Marshal(value)
	}
	return err
}

// MarshalYAML implements yaml.InterfaceMarshaler. It keeps the order of keys.
func (j JSON) MarshalYAML() (value any, err error) {
	if yaml.UnmarshalWithOptions(j, &value, yaml.UseOrderedMap()) != nil { // YAML lacks a few of JSON's escapes
		err = json.Unmarshal(j, &value)
	}
	return value, err
}

// UnmarshalYAML implements yaml.InterfaceUnmarshaler.
func (n *ToolNames) UnmarshalYAML(decode func(any) error) error {
	names, err := oneOrMore(decode)
	switch *n = strings.FieldsFunc(strings.Join(names, ","), func(r rune) bool { return r == ',' }); {
	case slices.Equal(*n, ToolNames{"true"}):
		*n = ToolNames{"*"}
	case slices.Equal(*n, ToolNames{"false"}):
		*n = nil
	}
	return err
}

// UnmarshalYAML implements yaml.InterfaceUnmarshaler.
func (p *Patterns) UnmarshalYAML(decode func(any) error) error {
	sources, err := oneOrMore(decode)
	if err == nil {
		*p, err = compilePatterns(sources...)
	}
	return err
}

// UnmarshalYAML implements yaml.InterfaceUnmarshaler.
func (a *Attachments) UnmarshalYAML(decode func(any) error) error {
	var texts map[string]string
	if decode(&texts) == nil {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			*a = append(*a, Attachment{Name: name, Content: []byte(texts[name])})
		}
		return nil
	}
	paths, err := oneOrMore(decode)
	for _, path := range paths {
		*a = append(*a, Attachment{Name: path, isPath: true})
	}
	return err
}

// MarshalYAML implements yaml.InterfaceMarshaler. Only names are written.
func (a Attachment) MarshalYAML() (any, error) { return a.Name, nil }
