package openapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"skillgate/internal/text/plaintext"
)

const (
	// A schema that would be larger than about these sizes is described less deeply.
	maxBodyBytes      = 16 << 10
	maxParameterBytes = 4 << 10
	bytesPerSchema    = 40

	maxSchemaDepth = 8
	maxSchemaSteps = 20_000
	maxSchemaText  = 300 // characters
	maxEnum        = 100
)

// Schema is the part of JSON Schema that every model server takes, without references. It never refuses
// a value that the original allows: what it cannot express is in words, or left for the API to check.
type Schema struct {
	// Type is empty for any value, and for a choice.
	Type        string
	Nullable    bool
	Description string
	Enum        []json.RawMessage
	Properties  map[string]*Schema
	Required    []string
	// Values describes an object's members that have no names of their own.
	Values *Schema
	Items  *Schema
	AnyOf  []*Schema
	// File marks a string that is the path of a file to send.
	File bool

	// readOnly marks a member that only the server writes.
	readOnly bool
}

func (s *Schema) isAny() bool { return s.Type == "" && s.AnyOf == nil && s.Enum == nil }

func fileSchema(description string) *Schema {
	return &Schema{Type: "string", File: true, Description: strings.TrimSpace(description + " (the path of a file in this chat)")}
}

// simplifier is one try at a schema, down to a depth.
type simplifier struct {
	document *document
	// files is set where binary strings are sent as files.
	files bool
	// open holds the references that are being expanded. One that comes again is left undescribed.
	open                 []string
	bytesLeft, stepsLeft int
}

// simplify describes a schema as deeply as fits in about limit bytes. A description, if given, replaces its own.
func (d *document) simplify(written *schemaObject, description string, limit int, files bool) *Schema {
	outer := &schemaObject{Description: description, AllOf: []*schemaObject{written}}
	for depth := maxSchemaDepth; ; depth-- {
		s := simplifier{document: d, files: files, bytesLeft: limit, stepsLeft: maxSchemaSteps}
		if depth <= 1 { // the outermost members are worth much more room
			s.bytesLeft *= 4
		}
		if schema := s.convert(outer, depth); depth == 0 || s.bytesLeft >= 0 && s.stepsLeft >= 0 {
			return schema
		}
	}
}

// flatten merges a schema with what it refers to and with its allOf. Of two values for one keyword the first stays.
func (s *simplifier) flatten(into, written *schemaObject) {
	if s.stepsLeft--; written == nil || s.stepsLeft < 0 {
		return
	}
	for _, text := range [][2]*string{
		{&into.Format, &written.Format}, {&into.Title, &written.Title}, {&into.Description, &written.Description},
		{&into.Pattern, &written.Pattern}, {&into.ContentMediaType, &written.ContentMediaType},
	} {
		*text[0] = cmp.Or(*text[0], *text[1])
	}
	keepFirst(&into.Type, written.Type)
	keepFirst(&into.Enum, written.Enum)
	keepFirst(&into.Const, written.Const)
	keepFirst(&into.Default, written.Default)
	keepFirst(&into.Minimum, written.Minimum)
	keepFirst(&into.Maximum, written.Maximum)
	keepFirst(&into.AnyOf, written.AnyOf)
	keepFirst(&into.AnyOf, written.OneOf)
	into.Nullable = into.Nullable || written.Nullable || written.SwaggerNullable
	into.ReadOnly = into.ReadOnly || written.ReadOnly
	into.Items, into.AdditionalProperties = cmp.Or(into.Items, written.Items), cmp.Or(into.AdditionalProperties, written.AdditionalProperties)
	into.Required = append(into.Required, written.Required...)
	for name, property := range written.Properties {
		into.Properties[name] = &schemaObject{AllOf: []*schemaObject{into.Properties[name], property}}
	}
	if reference := written.Ref; reference != "" && !slices.Contains(s.open, reference) {
		s.open = append(s.open, reference)
		s.flatten(into, s.document.schemaAt(reference))
	} else if again := s.document.schemaAt(reference); again != nil {
		keepFirst(&into.Type, again.Type)
		into.Nullable = into.Nullable || again.Nullable
	}
	for _, part := range written.AllOf {
		s.flatten(into, part)
	}
}

func keepFirst[S ~[]E, E any](into *S, other S) {
	if len(*into) == 0 {
		*into = other
	}
}

func (s *simplifier) convert(written *schemaObject, depth int) *Schema {
	defer func(outer int) { s.open = s.open[:outer] }(len(s.open))
	flat := &schemaObject{Properties: map[string]*schemaObject{}}
	s.flatten(flat, written)
	if s.files && (flat.Format == "binary" || slices.Contains(flat.Type, "file") || flat.ContentMediaType == "application/octet-stream") {
		return fileSchema(plaintext.Excerpt(flat.Description, maxSchemaText))
	}
	schema := &Schema{Type: flat.plainType(), Nullable: flat.Nullable || slices.Contains(flat.Type, "null"), Description: flat.describe(), readOnly: flat.ReadOnly}
	schema.setEnum(flat)
	s.bytesLeft -= bytesPerSchema + len(schema.Description)
	for _, value := range schema.Enum {
		s.bytesLeft -= len(value)
	}
	if depth == 0 || s.bytesLeft < 0 {
		return schema
	}
	switch {
	case len(flat.AnyOf) > 0 && (schema.Type == "" || schema.Type == "object" && len(flat.Properties) == 0):
		s.addChoices(schema, flat.AnyOf, depth)
	case schema.Type == "array":
		schema.Items = s.convert(flat.Items, depth-1)
	case schema.Type == "object":
		s.addMembers(schema, flat, depth)
	}
	return schema
}

func (s *simplifier) addMembers(schema *Schema, flat *schemaObject, depth int) {
	schema.Properties = map[string]*Schema{}
	for _, name := range slices.Sorted(maps.Keys(flat.Properties)) {
		if member := s.convert(flat.Properties[name], depth-1); !member.readOnly {
			schema.Properties[name] = member
			s.bytesLeft -= len(name)
			if slices.Contains(flat.Required, name) {
				schema.Required = append(schema.Required, name)
			}
		}
	}
	// Beside members of its own, a choice adds those of each alternative. One that two of them have may be anything.
	own := maps.Clone(schema.Properties)
	for _, choice := range flat.AnyOf {
		for name, member := range s.convert(choice, depth-1).Properties {
			if former := schema.Properties[name]; former == nil {
				schema.Properties[name] = member
			} else if own[name] == nil {
				schema.Properties[name] = &Schema{Description: former.Description}
			}
		}
	}
	if flat.AdditionalProperties != nil && len(flat.Properties)+len(flat.AnyOf) == 0 {
		if values := s.convert(flat.AdditionalProperties, depth-1); !values.isAny() {
			schema.Values = values
		}
	}
}

// addChoices reads "this or null" as this, and a choice that takes anything as no choice. A choice costs no depth.
func (s *simplifier) addChoices(schema *Schema, choices []*schemaObject, depth int) {
	var alternatives []*Schema
	for _, choice := range choices {
		if choice != nil && slices.Equal(choice.Type, words{"null"}) {
			schema.Nullable = true
			continue
		}
		alternative := s.convert(choice, depth)
		if alternative.isAny() {
			return
		}
		schema.Nullable, alternatives = schema.Nullable || alternative.Nullable, append(alternatives, alternative)
	}
	if len(alternatives) == 1 {
		only := *alternatives[0]
		only.Description, only.Nullable, only.readOnly = cmp.Or(schema.Description, only.Description), schema.Nullable, schema.readOnly
		*schema = only
	} else if len(alternatives) > 1 {
		schema.Type, schema.AnyOf = "", alternatives
	}
}

// plainType is empty where several are allowed, or the name is none of JSON's.
func (o *schemaObject) plainType() string {
	types := slices.DeleteFunc(slices.Clone(o.Type), func(name string) bool { return name == "null" })
	switch {
	case len(types) == 0 && len(o.Properties) > 0:
		return "object"
	case len(types) == 0 && o.Items != nil:
		return "array"
	case len(types) == 1 && slices.Contains([]string{"string", "integer", "number", "boolean", "array", "object"}, types[0]):
		return types[0]
	}
	return ""
}

// describe puts into words the keywords that some model servers refuse, or cannot make a grammar of.
func (o *schemaObject) describe() string {
	var notes []string
	if slices.Contains([]string{"int32", "int64", "float", "double"}, o.Format) {
		o.Format = ""
	}
	for _, note := range [][2]string{
		{"", o.Format}, {"pattern ", o.Pattern}, {"at least ", string(o.Minimum)}, {"at most ", string(o.Maximum)}, {"default ", string(o.Default)},
	} {
		if note[1] != "" && note[1] != "null" && len(note[1]) <= maxSchemaText/3 {
			notes = append(notes, note[0]+note[1])
		}
	}
	text := plaintext.Excerpt(cmp.Or(o.Description, o.Title), maxSchemaText)
	if notes == nil {
		return text
	}
	return strings.TrimSpace(text + " (" + strings.Join(notes, "; ") + ")")
}

// setEnum keeps a short list of strings or numbers, if they are of the schema's type.
func (s *Schema) setEnum(flat *schemaObject) {
	values := flat.Enum
	if flat.Const != nil {
		values = []json.RawMessage{flat.Const}
	}
	var kept []json.RawMessage
	kind := s.Type
	for _, value := range values {
		if string(value) == "null" {
			s.Nullable = true
			continue
		}
		isString, isNumber := value[0] == '"', value[0] == '-' || '0' <= value[0] && value[0] <= '9'
		if isString {
			kind = cmp.Or(kind, "string")
		}
		if fits := isString && kind == "string" || isNumber && (kind == "integer" || kind == "number"); !fits {
			return
		}
		kept = append(kept, value)
	}
	if s.Type = kind; len(kept) <= maxEnum {
		s.Enum = kept
	}
}
