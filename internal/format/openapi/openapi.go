// Package openapi reads the operations of an OpenAPI 3 or Swagger 2 description. It is lenient, since
// few published ones are valid, and it follows references only within the one document.
package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/goccy/go-yaml"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/charset"
)

// The limits on a description.
const (
	MaxBytes      = 32 << 20
	maxOperations = 5000
)

// Job is Read in a child process.
var Job = child.Job[Request, Spec]{
	Name: "openapi", MemoryMB: 1024, Timeout: time.Minute,
	Do: func(request Request, _ child.Parent) (Spec, error) { return readSpec(request) },
}

// Request is a description, in JSON or YAML, and what is wanted of it.
type Request struct {
	Text []byte
	// Only, unless empty, picks operations by their ids or tags, or by globs of either.
	Only []string
}

// Spec is what a description says.
type Spec struct {
	// BasePath is the path of the first server's address, without a last slash.
	BasePath   string
	Operations []Operation
	// Tags counts the picked operations under each tag.
	Tags map[string]int
	// Problems name the operations that were left out, and the entries of Only that pick nothing.
	Problems []string
}

// Operation is one method at one path.
type Operation struct {
	// ID is unique. It is the operationId, or else made of the method and the path.
	ID, Method, Path string
	Description      string
	Parameters       []Parameter
	// Body is nil if it takes none.
	Body *Body
	// AnswersJSON is set if JSON is among its answers' media types.
	AnswersJSON bool
	// AnswerHeaders are those that its answers are said to have.
	AnswerHeaders []string
}

// Parameter is a value in a request's path, query, header or cookie.
type Parameter struct {
	Name, In string
	Required bool
	Schema   *Schema
	// Style and Explode are OpenAPI 3's, with their defaults filled in. Swagger's tsv is tabDelimited.
	Style   string
	Explode bool
	// AsJSON sends the value as JSON text, whatever the style.
	AsJSON bool
}

// Body is a request's body in the one media type that is used.
type Body struct {
	MediaType string
	Encoding  Encoding
	Required  bool
	Schema    *Schema
	// Separators has, for each field of a form whose list is sent as one value, what is between its items.
	Separators map[string]string
}

// Encoding is how a body is written. Of several that an operation takes, the first here is used.
type Encoding int

// The encodings.
const (
	JSON Encoding = iota
	Form
	Multipart
	// Text is a string that is sent as it is, and File the path of a file that is.
	Text
	File
)

// readSpec returns the operations, sorted by path and method.
func readSpec(request Request) (Spec, error) {
	d, err := parse(request.Text)
	if err != nil {
		return Spec{}, err
	}
	spec := Spec{BasePath: d.basePath(), Tags: map[string]int{}}
	entries, unused := d.entries(&spec), slices.Clone(request.Only)
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		unused = slices.DeleteFunc(unused, e.matches)
		return len(request.Only) > 0 && !slices.ContainsFunc(request.Only, e.matches)
	})
	if len(entries) > maxOperations {
		return Spec{}, fmt.Errorf("it has %d operations, and the limit is %d: pick some with the operations setting", len(entries), maxOperations)
	}
	for _, pattern := range unused {
		spec.Problems = append(spec.Problems, fmt.Sprintf("no operation has the id or tag %q", pattern))
	}
	for _, e := range entries {
		operation, err := d.operation(e)
		if err != nil {
			spec.Problems = append(spec.Problems, fmt.Sprintf("%s is left out: %v", e.id, err))
			continue
		}
		spec.Operations = append(spec.Operations, operation)
		for _, tag := range e.Tags {
			spec.Tags[tag]++
		}
	}
	if len(spec.Operations) == 0 {
		return Spec{}, errors.New(strings.Join(append([]string{"it gives no operations"}, spec.Problems[:min(len(spec.Problems), 3)]...), "; "))
	}
	return spec, nil
}

func parse(text []byte) (*document, error) {
	decoded, _ := charset.Decode(bytes.NewReader(text), "") // UTF-8 is a known encoding
	text, err := io.ReadAll(decoded)
	if err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		var tree any
		err := yaml.UnmarshalWithOptions(text, &tree, yaml.AllowDuplicateMapKey())
		if err != nil {
			return nil, fmt.Errorf("it is neither JSON nor YAML: %s", yaml.FormatError(err, false, false))
		}
		if text, err = json.Marshal(tree); err != nil {
			return nil, fmt.Errorf("its YAML holds what JSON cannot: %w", err)
		}
	}
	d := &document{text: text, members: map[string]map[string]json.RawMessage{}, schemas: map[string]*schemaObject{}}
	decodeLeniently(text, &d.root)
	if !strings.HasPrefix(string(d.root.OpenAPI), "3") && !strings.HasPrefix(string(d.root.Swagger), "2") {
		return nil, errors.New("it is not OpenAPI 3 or Swagger 2: give the JSON or YAML itself, and not a page that shows it")
	}
	return d, nil
}

func (d *document) basePath() string {
	base := d.root.BasePath
	if len(d.root.Servers) > 0 {
		server := d.root.Servers[0]
		base = server.URL
		for name, variable := range server.Variables {
			base = strings.ReplaceAll(base, "{"+name+"}", string(variable.Default))
		}
		if _, rest, hasHost := strings.Cut(base, "//"); hasHost {
			_, base, _ = strings.Cut(rest, "/")
		}
	}
	base, err := url.PathUnescape(base)
	if err != nil || strings.Contains(base, "{") {
		return ""
	}
	return strings.TrimSuffix(path.Clean("/"+base), "/")
}

// entry is an operation as it is written.
type entry struct {
	operationObject
	id, method, path string
	// shared are the parameters of its path.
	shared []json.RawMessage
}

// entries gives ids without regard to what is picked, so that picking renames nothing.
func (d *document) entries(spec *Spec) (all []entry) {
	uses := map[string]int{}
	for _, template := range slices.Sorted(maps.Keys(d.root.Paths)) {
		var item map[string]json.RawMessage
		if !strings.HasPrefix(template, "/") {
			continue // an extension
		} else if err := d.follow(d.root.Paths[template], &item); err != nil {
			spec.Problems = append(spec.Problems, fmt.Sprintf("%s is left out: %v", template, err))
		}
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions} {
			written, has := item[strings.ToLower(method)]
			if !has {
				continue
			}
			e := entry{method: method, path: template}
			if err := d.follow(written, &e.operationObject); err != nil {
				spec.Problems = append(spec.Problems, fmt.Sprintf("%s %s is left out: %v", method, template, err))
				continue
			}
			decodeLeniently(item["parameters"], &e.shared)
			e.id = strings.TrimSpace(string(e.OperationID))
			uses[e.id]++
			all = append(all, e)
		}
	}
	for i, e := range all {
		if e.id != "" && uses[e.id] == 1 {
			continue
		}
		words := strings.FieldsFunc(strings.ReplaceAll(e.path, "{", "/by/"), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		id := strings.Join(append([]string{strings.ToLower(e.method)}, words...), "_")
		for all[i].id = id; uses[all[i].id] > 0; uses[id]++ {
			all[i].id = fmt.Sprintf("%s_%d", id, uses[id]+1)
		}
		uses[all[i].id]++
	}
	return all
}

// matches lets * pass the slash in an id such as issues/create.
func (e entry) matches(pattern string) bool {
	flat := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	return slices.ContainsFunc(append([]string{e.id, cmp.Or(string(e.OperationID), e.id)}, e.Tags...), func(name string) bool {
		matched, _ := path.Match(flat(pattern), flat(name)) // a malformed pattern matches only itself
		return matched || name == pattern
	})
}
