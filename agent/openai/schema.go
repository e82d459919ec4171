package openai

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

const maxCachedSchemas = 4096

// schemas spares each request the parsing of every tool's schema.
var schemas struct {
	sync.Mutex
	portable map[string]mendedSchema
}

// mendedSchema is a tool's schema as it is sent.
type mendedSchema struct {
	encoded json.RawMessage
	names   offeredNames
}

// object is a JSON Schema, which may hold keywords that no struct foresees.
type object = map[string]any

// portableSchema returns a schema that every provider accepts: a plain object
// with plainly named properties at the root, and items on every array. Arguments
// are still validated against the original.
func portableSchema(schema json.RawMessage) mendedSchema {
	schemas.Lock()
	defer schemas.Unlock()
	portable, cached := schemas.portable[string(schema)]
	if !cached {
		if schemas.portable == nil || len(schemas.portable) >= maxCachedSchemas {
			schemas.portable = map[string]mendedSchema{}
		}
		portable = mendSchema(schema)
		schemas.portable[string(schema)] = portable
	}
	return portable
}

// mendSchema keeps the bytes of a schema that needs nothing, and with them its author's order.
func mendSchema(schema json.RawMessage) mendedSchema {
	var root object
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	if !json.Valid(schema) || decoder.Decode(&root) != nil || root == nil {
		return mendedSchema{encoded: json.RawMessage(`{"type":"object","properties":{}}`)}
	}
	before, _ := json.Marshal(root) // what came from JSON goes back into it
	flattenRoot(root)
	names := renameArguments(root)
	addItems(root)
	after, _ := json.Marshal(root)
	if bytes.Equal(before, after) {
		return mendedSchema{encoded: schema}
	}
	return mendedSchema{encoded: after, names: names}
}

// flattenRoot replaces the root's alternatives and reference with all their properties.
func flattenRoot(root object) {
	properties := object{}
	branches := []any{root}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		list, _ := root[keyword].([]any)
		branches = append(branches, list...)
	}
	for _, branch := range slices.Backward(branches) {
		branch, _ := branch.(object)
		for _, source := range []object{referent(root, branch), branch} {
			own, _ := source["properties"].(object)
			maps.Copy(properties, own)
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "enum", "$ref", "$schema"} {
		delete(root, keyword)
	}
	root["type"], root["properties"] = "object", properties
}

// referent returns what a schema's local $ref points at, or nil.
func referent(root, schema object) object {
	ref, _ := schema["$ref"].(string)
	path, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	for name := range strings.SplitSeq(path, "/") {
		root, _ = root[name].(object)
	}
	return root
}

// addItems walks a schema or a list of them.
func addItems(node any) {
	list, _ := node.([]any)
	for _, schema := range list {
		addItems(schema)
	}
	schema, _ := node.(object)
	for keyword, child := range schema {
		switch keyword {
		case "default", "const", "enum", "examples": // values, not schemas
		case "properties", "patternProperties", "$defs", "definitions":
			named, _ := child.(object)
			addItems(slices.Collect(maps.Values(named)))
		default:
			addItems(child)
		}
	}
	types, _ := schema["type"].([]any)
	if items, _ := schema["items"].(object); len(items) > 0 || schema["type"] != "array" && !slices.Contains(types, "array") {
		return
	}
	prefix, _ := schema["prefixItems"].([]any)
	tuple, _ := schema["items"].([]any)
	if members := slices.Concat(prefix, tuple); len(members) > 0 {
		schema["items"] = object{"anyOf": members}
	} else {
		schema["items"] = object{"description": "any value"}
	}
}
