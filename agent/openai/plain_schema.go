package openai

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"skillgate/agent"
)

// References may form a cycle, so a plain schema is cut off at a depth and a size.
const (
	maxPlainDepth = 6
	maxPlainNodes = 500
)

// plainSchema has only the keywords that every provider knows.
type plainSchema struct {
	Type        string                 `json:"type"`
	Description string                 `json:"description,omitempty"`
	Enum        []string               `json:"enum,omitempty"`
	Items       *plainSchema           `json:"items,omitempty"`
	Properties  map[string]plainSchema `json:"properties,omitzero"`
	Required    []string               `json:"required,omitempty"`
}

// parameters returns the schema to send for a tool.
func parameters(tool agent.ToolSpec) json.RawMessage {
	portable := portableSchema(tool.Schema).encoded
	var root object
	if !tool.Plain || json.Unmarshal(portable, &root) != nil {
		return portable
	}
	plain, _ := json.Marshal((&simplifier{root: root}).simplify(root, 0)) // strings always encode
	return plain
}

type simplifier struct {
	root  object
	nodes int
}

// simplify gives every value one type: the first that its schema allows, or else string.
func (s *simplifier) simplify(node any, depth int) plainSchema {
	s.nodes++
	schema := s.resolve(node)
	plain := plainSchema{Type: typeOf(schema)}
	plain.Description, _ = schema["description"].(string)
	if depth >= maxPlainDepth || s.nodes > maxPlainNodes {
		schema = nil
	}
	switch plain.Type {
	case "string":
		plain.Enum = stringsIn(schema["enum"])
	case "array":
		plain.Items = new(s.simplify(schema["items"], depth+1))
	case "object":
		properties, _ := schema["properties"].(object)
		plain.Properties = map[string]plainSchema{}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			plain.Properties[name] = s.simplify(properties[name], depth+1)
		}
		plain.Required = slices.DeleteFunc(stringsIn(schema["required"]), func(name string) bool { return properties[name] == nil })
	}
	return plain
}

// resolve follows a schema without a type to its reference or its first alternative, and keeps its description.
func (s *simplifier) resolve(node any) object {
	schema, _ := node.(object)
	description := schema["description"]
	for hops := 0; hops < maxPlainDepth && schema["type"] == nil; hops++ {
		next := referent(s.root, schema)
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			branches, _ := schema[keyword].([]any)
			for _, branch := range branches {
				if branch, _ := branch.(object); next == nil && branch["type"] != "null" {
					next = branch
				}
			}
		}
		if next == nil {
			break
		}
		if schema = maps.Clone(next); description != nil {
			schema["description"] = description
		}
	}
	return schema
}

func typeOf(schema object) string {
	one, _ := schema["type"].(string)
	for _, name := range append(stringsIn(schema["type"]), one) {
		if slices.Contains([]string{"string", "number", "integer", "boolean", "array", "object"}, name) {
			return name
		}
	}
	implied := ""
	if schema["properties"] != nil {
		implied = "object"
	} else if schema["items"] != nil {
		implied = "array"
	}
	return cmp.Or(implied, "string")
}

func stringsIn(node any) (texts []string) {
	list, _ := node.([]any)
	for _, item := range list {
		if text, ok := item.(string); ok && text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
