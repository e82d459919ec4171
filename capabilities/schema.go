package capabilities

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// schema describes a tool's arguments to the model, and checks them.
type schema struct {
	encoded json.RawMessage
	// resolved is nil for a server's schema that the validator cannot follow,
	// such as one with a lookahead in a pattern. The server then checks alone.
	resolved func() *jsonschema.Resolved
}

func newSchema(tool Tool) (*schema, error) {
	root := jsonschema.Schema{Type: "object"}
	if tool.Schema != nil {
		root = *tool.Schema
	}
	offered := cmp.Or(tool.OfferedSchema, &root).CloneSchemas()
	if tool.typed {
		omitAdditionalProperties(offered)
	}
	describeEmpty(offered)
	encoded, err := json.Marshal(offered)
	if err != nil {
		return nil, err
	}
	return &schema{encoded: encoded, resolved: sync.OnceValue(func() *jsonschema.Resolved {
		// The validator refuses everything under a draft that it does not know by its exact address.
		if root.Schema != "" && !strings.Contains(root.Schema, "/draft-0") {
			root.Schema = ""
		} else if root.Schema != "" {
			root.Schema = "http://json-schema.org/draft-07/schema#"
		}
		resolved, err := root.Resolve(nil)
		if err != nil {
			slog.Warn("a tool's arguments cannot be checked against its schema", "tool", tool.Name, "error", err)
			return nil
		}
		return resolved
	})}, nil
}

// omitAdditionalProperties removes "additionalProperties":false from each object, to save tokens in every request. Validation still refuses an
// unknown argument.
func omitAdditionalProperties(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if more := schema.AdditionalProperties; more != nil && more.Not != nil {
		schema.AdditionalProperties = nil
	}
	omitAdditionalProperties(schema.Items)
	for _, property := range schema.Properties {
		omitAdditionalProperties(property)
	}
}

// describeEmpty gives a description to each schema within that says nothing. The
// encoder would write it as true, which llama.cpp and Ollama refuse.
func describeEmpty(schema *jsonschema.Schema) {
	within := slices.Concat([]*jsonschema.Schema{schema.Items}, schema.ItemsArray, schema.PrefixItems, schema.AnyOf, schema.OneOf, schema.AllOf)
	for _, named := range []map[string]*jsonschema.Schema{schema.Properties, schema.PatternProperties, schema.Defs, schema.Definitions} {
		within = slices.AppendSeq(within, maps.Values(named))
	}
	for _, inner := range within {
		if inner == nil {
			continue
		}
		if reflect.ValueOf(*inner).IsZero() {
			inner.Description = "any value"
		}
		describeEmpty(inner)
	}
	if schema.AdditionalProperties != nil { // true is its usual form, and is taken everywhere
		describeEmpty(schema.AdditionalProperties)
	}
}

// check validates a call's arguments and returns those for the tool. None at all
// are {}. Arguments that fail are mended where the schema leaves no doubt.
func (s *schema) check(text string) (json.RawMessage, error) {
	arguments := json.RawMessage(cmp.Or(strings.TrimSpace(text), "{}"))
	var object map[string]any
	if json.Unmarshal(arguments, &object) != nil || object == nil {
		return nil, errors.New("they must be one JSON object")
	}
	resolved := s.resolved()
	if resolved == nil || resolved.Validate(object) == nil {
		return arguments, nil
	}
	root := resolved.Schema()
	return withoutNulls(coercer{root}.coerce(arguments, root, 0), resolved)
}

// withoutNulls validates arguments. Many models write null for an optional one, so it
// is left out unless the schema takes null there, where it may mean "clear this".
func withoutNulls(arguments json.RawMessage, resolved *jsonschema.Resolved) (json.RawMessage, error) {
	var object map[string]any
	var kept map[string]json.RawMessage // as written, so that no number loses digits
	if err := cmp.Or(json.Unmarshal(arguments, &object), json.Unmarshal(arguments, &kept)); err != nil {
		return nil, err
	}
	root := resolved.Schema()
	maps.DeleteFunc(object, func(name string, value any) bool { return value == nil && !slices.Contains(root.Required, name) })
	if err := resolved.Validate(object); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	for name := range root.Properties {
		if _, has := object[name]; !has && kept[name] != nil {
			if object[name] = nil; resolved.Validate(object) != nil {
				delete(object, name)
			}
		}
	}
	maps.DeleteFunc(kept, func(name string, _ json.RawMessage) bool { _, has := object[name]; return !has })
	return json.Marshal(kept)
}
