package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/text/lazyregexp"
	"skillgate/internal/text/plainjson"
)

// Anthropic and Bedrock refuse a whole request if one argument's name has such a sign or is too long.
// They do not check the names within an argument.
var unportableSigns = lazyregexp.New(`[^a-zA-Z0-9_.-]+`)

const maxArgumentName = 64

// offeredNames maps a tool's own names of arguments to those that a model is offered, where they differ.
type offeredNames map[string]string

// renameArguments gives each property of a flattened root a name that all providers take, such as filter_name for filter[name].
// The description keeps the real one, which may be all that tells time< from time>.
func renameArguments(root object) offeredNames {
	names := offeredNames{}
	properties, _ := root["properties"].(object)
	required, _ := root["required"].([]any)
	for _, own := range slices.Sorted(maps.Keys(properties)) {
		if own != "" && len(own) <= maxArgumentName && !unportableSigns().MatchString(own) {
			continue
		}
		stem := cmp.Or(strings.Trim(unportableSigns().ReplaceAllString(own, "_"), "_"), "argument")
		name := stem[:min(len(stem), maxArgumentName)]
		for n := 2; properties[name] != nil; n++ {
			suffix := fmt.Sprint("_", n)
			name = stem[:min(len(stem), maxArgumentName-len(suffix))] + suffix
		}
		argument, isObject := properties[own].(object)
		if !isObject {
			argument = object{}
		}
		description, _ := argument["description"].(string)
		argument["description"] = strings.TrimSpace("(" + own + ") " + description)
		delete(properties, own)
		properties[name], names[own] = argument, name
		if i := slices.Index(required, any(own)); i >= 0 {
			required[i] = name
		}
	}
	if len(names) > 0 {
		names.repoint(root)
	}
	return names
}

// repoint has the references to renamed arguments follow them.
func (names offeredNames) repoint(node any) {
	const arguments = "#/properties/"
	list, _ := node.([]any)
	schema, _ := node.(object)
	for _, child := range slices.AppendSeq(slices.Clip(list), maps.Values(schema)) {
		names.repoint(child)
	}
	ref, _ := schema["$ref"].(string)
	if path, ok := strings.CutPrefix(ref, arguments); ok {
		step, _, _ := strings.Cut(path, "/")
		own, _ := url.PathUnescape(step) // a malformed step names nothing
		if name := names[plainjson.PointedName(own)]; name != "" {
			schema["$ref"] = arguments + name + path[len(step):]
		}
	}
}

// restoreArgumentNames gives a reply's calls the tools' own names, so that approvals, the store and the tools see only those.
func restoreArgumentNames(calls []agent.ToolCall, tools []agent.ToolSpec) {
	for i, call := range calls {
		tool := slices.IndexFunc(tools, func(tool agent.ToolSpec) bool { return tool.Name == call.Name })
		if tool < 0 {
			continue
		}
		names := portableSchema(tools[tool].Schema).names
		var given map[string]json.RawMessage
		if len(names) == 0 || json.Unmarshal([]byte(call.Arguments), &given) != nil || len(given) == 0 {
			continue
		}
		for own, name := range names {
			if given[name] != nil && given[own] == nil {
				given[own] = given[name]
				delete(given, name)
			}
		}
		arguments, _ := plainjson.Marshal(given) // what came from JSON goes back into it
		calls[i].Arguments = string(arguments)
	}
}
