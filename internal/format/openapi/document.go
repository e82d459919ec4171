package openapi

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"skillgate/internal/text/plainjson"
)

// maxReferenceChain is how many references may lead from one to the next.
const maxReferenceChain = 16

// document is a description as JSON. Its parts are decoded when they are needed.
type document struct {
	text json.RawMessage
	root struct {
		OpenAPI, Swagger scalar
		Servers          []struct {
			URL       string
			Variables map[string]struct{ Default scalar }
		}
		Paths map[string]json.RawMessage
		// These are Swagger's.
		BasePath           string
		Consumes, Produces []string
	}
	// members and schemas hold what references have led to, by their pointers.
	members map[string]map[string]json.RawMessage
	schemas map[string]*schemaObject
}

type operationObject struct {
	OperationID          scalar
	Summary, Description string
	Tags                 []string
	Deprecated           bool
	Parameters           []json.RawMessage
	RequestBody          json.RawMessage
	Responses            map[string]json.RawMessage
	// These are Swagger's.
	Consumes, Produces []string
}

type parameterObject struct {
	Name, In, Description string
	Required              bool
	Schema                *schemaObject
	Content               map[string]mediaObject
	Style                 string
	Explode               *bool
	// CollectionFormat is Swagger's, where a parameter is also its own schema.
	CollectionFormat string
}

type bodyObject struct {
	Description string
	Required    bool
	Content     map[string]mediaObject
}

type mediaObject struct {
	Schema   *schemaObject
	Encoding map[string]struct{ Explode *bool }
}

type responseObject struct {
	Content, Headers map[string]json.RawMessage
}

type schemaObject struct {
	Ref                        string `json:"$ref"`
	Type                       words
	Format, Title, Description string
	Pattern                    string
	ContentMediaType           string
	Enum                       []json.RawMessage
	Const, Default             json.RawMessage
	Minimum, Maximum           json.RawMessage
	Nullable, ReadOnly         bool
	SwaggerNullable            bool `json:"x-nullable"`
	Properties                 map[string]*schemaObject
	Required                   []string
	AdditionalProperties       *schemaObject
	Items                      *schemaObject
	AllOf, AnyOf, OneOf        []*schemaObject
}

// scalar is a text that may have been written as a number.
type scalar string

func (s *scalar) UnmarshalJSON(value []byte) error {
	if json.Unmarshal(value, (*string)(s)) != nil {
		*s = scalar(value)
	}
	return nil
}

// words is a word or a list of them.
type words []string

func (w *words) UnmarshalJSON(value []byte) error {
	var one string
	if json.Unmarshal(value, &one) == nil {
		*w = words{one}
	} else {
		decodeLeniently(value, (*[]string)(w))
	}
	return nil
}

// decodeLeniently leaves out each member of a wrong type, and decodes all others.
func decodeLeniently(text json.RawMessage, into any) { _ = json.Unmarshal(text, into) }

// follow decodes an object, or what it refers to.
func (d *document) follow(text json.RawMessage, into any) error {
	for range maxReferenceChain {
		var reference struct {
			Ref string `json:"$ref"`
		}
		if decodeLeniently(text, &reference); reference.Ref == "" {
			decodeLeniently(text, into)
			return nil
		}
		if text = d.find(reference.Ref); text == nil {
			return fmt.Errorf("%.100q is not in this file, and no other is read", reference.Ref)
		}
	}
	return fmt.Errorf("more than %d references lead from one to the next", maxReferenceChain)
}

// find returns what a reference like "#/components/schemas/Order" points at, or nil.
func (d *document) find(reference string) json.RawMessage {
	pointer, local := strings.CutPrefix(reference, "#/")
	if !local {
		return nil
	}
	text, at := d.text, "#"
	for step := range strings.SplitSeq(pointer, "/") {
		members, known := d.members[at]
		if !known {
			members = membersOf(text)
			d.members[at] = members
		}
		at += "/" + step
		if unescaped, err := url.PathUnescape(step); err == nil {
			step = unescaped
		}
		text = members[plainjson.PointedName(step)]
	}
	return text
}

// membersOf returns an object's members, or a list's by their indexes.
func membersOf(text json.RawMessage) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	var list []json.RawMessage
	if json.Unmarshal(text, &list) != nil {
		decodeLeniently(text, &members)
	}
	for i, item := range list {
		members[strconv.Itoa(i)] = item
	}
	return members
}

// schemaAt returns the schema that a reference points at, or nil.
func (d *document) schemaAt(reference string) *schemaObject {
	schema, known := d.schemas[reference]
	if !known {
		decodeLeniently(d.find(reference), &schema)
		d.schemas[reference] = schema
	}
	return schema
}
