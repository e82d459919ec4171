package openapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"skillgate/internal/text/plaintext"
)

const (
	maxOperationText = 1000 // characters
	formType         = "application/x-www-form-urlencoded"
	multipartType    = "multipart/form-data"
)

func (d *document) operation(e entry) (Operation, error) {
	o := Operation{ID: e.id, Method: e.method, Path: e.path, Description: e.describe()}
	o.Path, _, _ = strings.Cut(o.Path, "#") // some descriptions tell operations at one path apart by a fragment
	parameters, err := d.parameters(e)
	if err != nil {
		return o, err
	}
	var fields []parameterObject
	body := bodyObject{Content: map[string]mediaObject{}}
	consumes := firstFilled(e.Consumes, d.root.Consumes, []string{"application/json"})
	for _, p := range parameters {
		switch p.In {
		case "path", "query", "header", "cookie":
			o.Parameters = append(o.Parameters, d.parameter(p))
		case "formData":
			fields = append(fields, p)
		case "body":
			body.Description, body.Required = p.Description, p.Required
			for _, mediaType := range consumes {
				body.Content[mediaType] = mediaObject{Schema: p.Schema}
			}
		}
	}
	o.matchPath()
	if err := d.follow(e.RequestBody, &body); err != nil {
		return o, err
	}
	if o.Method != http.MethodGet && o.Method != http.MethodHead {
		o.Body = cmp.Or(d.body(body), d.form(fields, consumes))
	}
	d.noteAnswers(e, &o)
	return o, nil
}

func firstFilled(lists ...[]string) []string {
	if i := slices.IndexFunc(lists, func(list []string) bool { return len(list) > 0 }); i >= 0 {
		return lists[i]
	}
	return nil
}

func (e entry) describe() string {
	summary, description := plaintext.OneLine(e.Summary), plaintext.OneLine(e.Description)
	if !strings.HasPrefix(description, strings.TrimSuffix(summary, ".")) {
		description = strings.TrimSpace(strings.TrimSuffix(summary, ".") + ". " + description)
	}
	if e.Deprecated {
		description = "Deprecated. " + description
	}
	return plaintext.Clip(description, maxOperationText)
}

// parameters lets an operation's own replace those of its path.
func (d *document) parameters(e entry) (all []parameterObject, err error) {
	for _, text := range slices.Concat(e.shared, e.Parameters) {
		var p parameterObject
		if err := d.follow(text, &p); err != nil {
			return nil, err
		}
		if p.Schema == nil && len(p.Content) == 0 {
			if err := d.follow(text, &p.Schema); err != nil {
				return nil, err
			}
		}
		if p.Name != "" {
			all = append(slices.DeleteFunc(all, func(former parameterObject) bool { return former.Name == p.Name && former.In == p.In }), p)
		}
	}
	return all, nil
}

func (d *document) parameter(p parameterObject) Parameter {
	read := Parameter{Name: p.Name, In: p.In, Required: p.Required || p.In == "path", Style: "simple"}
	if p.In == "query" || p.In == "cookie" {
		read.Style = "form"
	}
	if d.root.Swagger != "" {
		read.Style = cmp.Or(map[string]string{"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}[p.CollectionFormat], read.Style)
		read.Explode = p.CollectionFormat == "multi"
	} else {
		read.Style = cmp.Or(p.Style, read.Style)
		read.Explode = *cmp.Or(p.Explode, new(read.Style == "form"))
	}
	for _, mediaType := range slices.Sorted(maps.Keys(p.Content)) {
		p.Schema, read.AsJSON = p.Content[mediaType].Schema, IsJSON(mediaType)
	}
	read.Schema = d.simplify(p.Schema, p.Description, maxParameterBytes, false)
	if read.Schema.isAny() && !read.AsJSON {
		read.Schema.Type = "string"
	}
	return read
}

// matchPath leaves one parameter for each placeholder in the path, whether or not it was declared.
func (o *Operation) matchPath() {
	o.Parameters = slices.DeleteFunc(o.Parameters, func(p Parameter) bool { return p.In == "path" && !strings.Contains(o.Path, "{"+p.Name+"}") })
	for _, rest := range strings.Split(o.Path, "{")[1:] {
		name, _, closed := strings.Cut(rest, "}")
		if closed && !slices.ContainsFunc(o.Parameters, func(p Parameter) bool { return p.In == "path" && p.Name == name }) {
			o.Parameters = append(o.Parameters, Parameter{Name: name, In: "path", Required: true, Style: "simple", Schema: &Schema{Type: "string"}})
		}
	}
}

// IsJSON reports whether a media type is JSON, of any kind.
func IsJSON(mediaType string) bool {
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	return strings.HasSuffix(strings.TrimSpace(mediaType), "/json") || strings.HasSuffix(strings.TrimSpace(mediaType), "+json")
}

func (d *document) encodingOf(mediaType string, media mediaObject) Encoding {
	plain, _, _ := mime.ParseMediaType(mediaType)
	schema := func() *Schema { return d.simplify(media.Schema, "", maxParameterBytes, true) }
	switch {
	case IsJSON(plain), plain == "*/*" && !schema().File:
		return JSON
	case plain == formType:
		return Form
	case plain == multipartType:
		return Multipart
	case (strings.HasPrefix(plain, "text/") || strings.HasSuffix(plain, "xml") || strings.HasSuffix(plain, "yaml")) && !schema().File:
		return Text
	}
	return File
}

func (d *document) body(written bodyObject) (best *Body) {
	var media mediaObject
	for _, mediaType := range slices.Sorted(maps.Keys(written.Content)) {
		if encoding := d.encodingOf(mediaType, written.Content[mediaType]); best == nil || encoding < best.Encoding || mediaType == "application/json" {
			best, media = &Body{MediaType: mediaType, Encoding: encoding, Required: written.Required, Separators: map[string]string{}}, written.Content[mediaType]
		}
	}
	if best == nil {
		return nil
	}
	if strings.Contains(best.MediaType, "*") {
		best.MediaType = map[Encoding]string{JSON: "application/json", Text: "text/plain"}[best.Encoding] // a file's own is used
	}
	switch description := plaintext.Excerpt(written.Description, maxSchemaText); best.Encoding {
	case File:
		best.Schema = fileSchema(description)
	case Text:
		best.Schema = &Schema{Type: "string", Description: strings.TrimSpace(description + " (as " + best.MediaType + ")")}
	default:
		best.Schema = d.simplify(media.Schema, written.Description, maxBodyBytes, best.Encoding == Multipart)
	}
	for name, encoding := range media.Encoding {
		if encoding.Explode != nil && !*encoding.Explode {
			best.Separators[name] = ","
		}
	}
	return best
}

// form makes a body of Swagger's formData parameters, if there are any.
func (d *document) form(fields []parameterObject, consumes []string) *Body {
	if len(fields) == 0 {
		return nil
	}
	body := &Body{MediaType: formType, Encoding: Form, Schema: &Schema{Type: "object", Properties: map[string]*Schema{}}, Separators: map[string]string{}}
	multipart := slices.Contains(consumes, multipartType) && !slices.Contains(consumes, formType)
	for _, field := range fields {
		schema := d.simplify(field.Schema, field.Description, maxParameterBytes, true)
		body.Schema.Properties[field.Name], multipart = schema, multipart || schema.File
		if field.Required {
			body.Required, body.Schema.Required = true, append(body.Schema.Required, field.Name)
		}
		if p := d.parameter(field); !p.Explode {
			body.Separators[field.Name] = p.Separator()
		}
	}
	if multipart {
		body.MediaType, body.Encoding = multipartType, Multipart
	}
	return body
}

// Separator is what stands between a list's items when they are sent as one value.
func (p Parameter) Separator() string {
	return cmp.Or(map[string]string{"spaceDelimited": " ", "tabDelimited": "\t", "pipeDelimited": "|"}[p.Style], ",")
}

func (d *document) noteAnswers(e entry, o *Operation) {
	mediaTypes, headers := firstFilled(e.Produces, d.root.Produces), map[string]json.RawMessage{}
	for status, text := range e.Responses {
		var response responseObject
		if strings.HasPrefix(status, "2") && d.follow(text, &response) == nil {
			mediaTypes = slices.AppendSeq(slices.Clip(mediaTypes), maps.Keys(response.Content))
			maps.Copy(headers, response.Headers)
		}
	}
	o.AnswersJSON, o.AnswerHeaders = slices.ContainsFunc(mediaTypes, IsJSON), slices.Sorted(maps.Keys(headers))
}
