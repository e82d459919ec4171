package capabilities

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/internal/text/plainjson"
)

// Anthropic and Bedrock refuse a whole request if one argument's name has such a sign or is too long.
// They do not check the names within an argument.
var unportableSigns = regexp.MustCompile(`[^a-zA-Z0-9_.-]+`)

const maxArgumentName = 64

// renamedArguments maps the names that a model is offered to a tool's own, where they differ.
type renamedArguments map[string]string

// renameUnportable gives each argument a name that all providers take, such as filter_name for filter[name].
// The description keeps the real one, which may be all that tells time< from time>.
func renameUnportable(offered *jsonschema.Schema) renamedArguments {
	renamed := renamedArguments{}
	offered.Required = slices.Clone(offered.Required) // the schema for validation shares it
	for _, own := range slices.Sorted(maps.Keys(offered.Properties)) {
		if own != "" && len(own) <= maxArgumentName && !unportableSigns.MatchString(own) {
			continue
		}
		stem := cmp.Or(strings.Trim(unportableSigns.ReplaceAllString(own, "_"), "_"), "argument")
		name := stem[:min(len(stem), maxArgumentName)]
		for n := 2; offered.Properties[name] != nil; n++ {
			suffix := fmt.Sprint("_", n)
			name = stem[:min(len(stem), maxArgumentName-len(suffix))] + suffix
		}
		argument := cmp.Or(offered.Properties[own], &jsonschema.Schema{})
		argument.Description = strings.TrimSpace("(" + own + ") " + argument.Description)
		delete(offered.Properties, own)
		offered.Properties[name], renamed[name] = argument, own
		if i := slices.Index(offered.Required, own); i >= 0 {
			offered.Required[i] = name
		}
	}
	return renamed
}

// restore gives arguments the tool's own names, under which they are taken too. It leaves alone what is no object.
func (r renamedArguments) restore(arguments json.RawMessage) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if len(r) == 0 || json.Unmarshal(arguments, &given) != nil {
		return arguments, nil //nolint:nilerr // the schema's check refuses it
	}
	for name, own := range r {
		if given[name] == nil {
			continue
		}
		if given[own] != nil {
			return nil, fmt.Errorf("%s and %s are one argument: give only %[1]s", name, own)
		}
		given[own] = given[name]
		delete(given, name)
	}
	return plainjson.Marshal(given)
}
