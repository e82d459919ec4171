package eval

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/goccy/go-yaml"

	"skillgate/internal/text/plainjson"
)

// oneOrMore reads a text, or a list of texts.
func oneOrMore(decode func(any) error) (texts []string, err error) {
	var value any
	if err := decode(&value); err != nil || value == nil {
		return nil, err
	}
	if _, isList := value.([]any); isList {
		return texts, decode(&texts)
	}
	texts = make([]string, 1)
	return texts, decode(&texts[0])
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
func (n *ToolNames) UnmarshalYAML(decode func(any) error) (err error) {
	switch *n, err = oneOrMore(decode); {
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
