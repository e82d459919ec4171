package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/capabilities"
	"skillgate/internal/format/openapi"
)

// bodyArgument is the argument that holds a request's body.
const bodyArgument = "body"

// ownHeaders are never a model's to set, whatever a spec says.
var ownHeaders = []string{"Accept", "Accept-Encoding", "Authorization", "Connection", "Content-Length", "Content-Type", "Cookie", "Host", "Transfer-Encoding"}

// operation is one tool.
type operation struct {
	openapi.Operation
	source *source
	// base is base_url, with the spec's path if it has none.
	base *url.URL
	// arguments are the parameters that a model sets, by the names that it uses.
	arguments map[string]openapi.Parameter
}

func (s *source) tools(spec openapi.Spec) (tools []capabilities.Tool) {
	base := *s.base
	base.Path, base.RawPath = cmp.Or(strings.TrimSuffix(base.Path, "/"), spec.BasePath), strings.TrimSuffix(base.RawPath, "/")
	hide := s.secrets().Replacer().Replace
	for _, described := range spec.Operations {
		o := &operation{Operation: described, source: s, base: &base}
		o.nameArguments()
		kind := capabilities.ActsElsewhere
		if o.reads() {
			kind = capabilities.LooksUp
		}
		tools = append(tools, capabilities.Tool{
			Name: s.names.Name(o.ID), Aliases: []string{o.ID, s.names.Prefix + o.ID},
			Description: hide(strings.TrimSpace(o.Description + " (" + o.Method + " " + o.Path + ")")),
			Schema:      o.schema(schemaWriter{hide: hide, nulls: true}), OfferedSchema: o.schema(schemaWriter{hide: hide}),
			ReadOnly: o.reads(), Repeatable: o.reads(),
			Run: o.call,
		}.WithEffect(kind, capabilities.OutsideLinks))
	}
	return tools
}

func (o *operation) reads() bool { return o.Method == http.MethodGet || o.Method == http.MethodHead }

// nameArguments leaves out what the operator has set. A parameter whose name is taken gets its place added, as in id_query.
func (o *operation) nameArguments() {
	o.arguments = map[string]openapi.Parameter{}
	order := []string{"path", "query", "header", "cookie"}
	for _, p := range slices.SortedStableFunc(slices.Values(o.Parameters), func(a, b openapi.Parameter) int {
		return cmp.Compare(slices.Index(order, a.In), slices.Index(order, b.In))
	}) {
		if o.isFixed(p) {
			continue
		}
		name := p.Name
		for o.arguments[name].In != "" || name == bodyArgument && o.Body != nil {
			name += "_" + p.In
		}
		o.arguments[name] = p
	}
}

func (o *operation) isFixed(p openapi.Parameter) bool {
	among := func(names []string, wanted string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
	}
	configured := slices.Collect(maps.Keys(o.source.settings.Headers))
	switch p.In {
	case "header":
		return among(ownHeaders, p.Name) || among(configured, p.Name)
	case "cookie":
		return among(configured, "Cookie")
	}
	return p.In == "query" && o.base.Query().Has(p.Name)
}

// schema refuses unknown arguments: a misspelt filter that was dropped would give a wrong answer.
func (o *operation) schema(w schemaWriter) *jsonschema.Schema {
	root := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	add := func(name string, schema *openapi.Schema, required bool) {
		if root.Properties[name] = w.write(schema); required {
			root.Required = append(root.Required, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.arguments)) {
		add(name, o.arguments[name].Schema, o.arguments[name].Required)
	}
	if o.Body != nil {
		add(bodyArgument, o.Body.Schema, o.Body.Required)
	}
	return root
}

// schemaWriter writes a tool's schema.
type schemaWriter struct {
	hide func(string) string
	// nulls is set for validation. Models are not offered them, since some providers refuse a list of types.
	nulls bool
}

func (w schemaWriter) write(s *openapi.Schema) *jsonschema.Schema {
	if s == nil {
		return &jsonschema.Schema{}
	}
	written := &jsonschema.Schema{Type: s.Type, Description: w.hide(s.Description), Required: s.Required}
	for _, text := range s.Enum {
		var value any
		_ = json.Unmarshal(text, &value) // it was cut from JSON
		written.Enum = append(written.Enum, value)
	}
	if len(s.Properties) > 0 {
		written.Properties = map[string]*jsonschema.Schema{}
	}
	for name, member := range s.Properties {
		written.Properties[name] = w.write(member)
	}
	if s.Values != nil {
		written.AdditionalProperties = w.write(s.Values)
	}
	if s.Type == "array" {
		written.Items = w.write(s.Items)
	}
	for _, choice := range s.AnyOf {
		written.AnyOf = append(written.AnyOf, w.write(choice))
	}
	if w.nulls && s.Nullable {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{written, {Type: "null"}}}
	}
	return written
}
