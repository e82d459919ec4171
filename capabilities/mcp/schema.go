package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/internal/text/plainjson"
)

const (
	maxSchemaBytes = 64 << 10
	maxSchemaSteps = 50_000
)

// object is a JSON object of a server's schema, as the SDK decoded it.
type object = map[string]any

// usableSchema returns a tool's schema in a form that providers accept and that
// is safe to validate against, or says why there is none.
func usableSchema(theirs any) (*jsonschema.Schema, error) {
	encoded, err := json.Marshal(theirs)
	if err != nil || len(encoded) > maxSchemaBytes {
		return nil, fmt.Errorf("it is larger than %d bytes", maxSchemaBytes)
	}
	m := mender{root: object{"type": "object", "properties": object{}}}
	var copied object // theirs may belong to the SDK's cache
	if json.Unmarshal(encoded, &copied) != nil {
		return nil, errors.New("it is not an object")
	}
	maps.Copy(m.root, copied)
	delete(m.root, "$schema") // some providers refuse it
	if m.root["type"] != "object" {
		return nil, errors.New("its type is not object")
	}
	if !m.mend(m.root) {
		return nil, errors.New("its references go round in a circle or lead outside it")
	}
	encoded, _ = json.Marshal(m.root) // it was decoded from JSON
	schema := new(jsonschema.Schema)
	return schema, json.Unmarshal(encoded, schema)
}

type mender struct {
	root  object
	steps int
}

// mend repairs node and all within it, and reports whether validation would end.
func (m *mender) mend(node any) bool {
	if schema, ok := node.(object); ok {
		if _, ok := schema["$id"].(string); ok {
			delete(schema, "$id") // so that every reference starts at the root
		}
		if schema["type"] == "array" && schema["items"] == nil {
			schema["items"] = object{"description": "any value"} // some providers insist on items
		}
		if !m.ends(schema) {
			return false
		}
	}
	return !slices.ContainsFunc(children(node), func(child any) bool { return !m.mend(child) })
}

// ends follows the keywords that apply further schemas to the same value. A
// circle among them would overflow the validator's stack, and end the process.
func (m *mender) ends(node any) bool {
	schema, ok := node.(object)
	if !ok {
		return true
	}
	next := []any{schema["not"], schema["if"], schema["then"], schema["else"]}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"} {
		next = append(next, children(schema[keyword])...)
	}
	for _, keyword := range []string{"$ref", "$dynamicRef"} {
		if ref, ok := schema[keyword].(string); ok {
			target := m.find(ref)
			if target == nil {
				return false
			}
			next = append(next, target)
		}
	}
	m.steps++
	return m.steps <= maxSchemaSteps && !slices.ContainsFunc(next, func(node any) bool { return !m.ends(node) })
}

// find returns what a reference like "#/$defs/item" points at, or nil.
func (m *mender) find(ref string) any {
	ref, _ = url.PathUnescape(ref)
	path := strings.Split(ref, "/")
	if path[0] != "#" {
		return nil
	}
	var node any = m.root
	for _, step := range path[1:] {
		list, _ := node.([]any)
		members, _ := node.(object)
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list) {
			node = list[i]
		} else {
			node = members[plainjson.PointedName(step)]
		}
	}
	return node
}

func children(node any) []any {
	if members, ok := node.(object); ok {
		return slices.Collect(maps.Values(members))
	}
	list, _ := node.([]any)
	return list
}
