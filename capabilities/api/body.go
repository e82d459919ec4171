package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"path"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/format/openapi"
)

// maxBodyBytes bounds a request's body and an answer's.
const maxBodyBytes = 32 << 20

var errBodyTooLarge = fmt.Errorf("the body would be larger than %d MiB", maxBodyBytes>>20)

// body encodes the body argument, which may be nil.
func (o *operation) body(caller agent.Caller, value json.RawMessage) (content []byte, contentType string, err error) {
	if o.Body == nil || value == nil {
		return nil, "", nil
	}
	switch o.Body.Encoding {
	case openapi.JSON:
		return []byte(compact(value)), o.Body.MediaType, nil
	case openapi.Text:
		return []byte(textOf(value)), o.Body.MediaType, nil
	case openapi.File:
		content, contentType, err = o.readFile(caller, textOf(value))
		return content, cmp.Or(o.Body.MediaType, contentType), err
	}
	fields := membersOf(value)
	if fields == nil {
		return nil, "", errors.New("body is a form, so it must be an object")
	}
	for name, separator := range o.Body.Separators {
		if listOf(fields[name]) != nil && !isFile(o.Body.Schema, name) {
			fields[name], _ = json.Marshal(strings.Join(itemsOf(openapi.Parameter{}, fields[name]), separator)) // a string always encodes
		}
	}
	if o.Body.Encoding == openapi.Multipart {
		return o.multipart(caller, fields)
	}
	form := url.Values{}
	for name, field := range fields {
		addNested(form, name, field)
	}
	return []byte(form.Encode()), o.Body.MediaType, nil
}

func (o *operation) multipart(caller agent.Caller, fields map[string]json.RawMessage) ([]byte, string, error) {
	var content bytes.Buffer
	parts := multipart.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		items := listOf(fields[name])
		if items == nil && !isNull(fields[name]) {
			items = []json.RawMessage{fields[name]}
		}
		for _, item := range items {
			if err := o.addPart(parts, caller, name, item); err != nil {
				return nil, "", err
			} else if content.Len() > maxBodyBytes {
				return nil, "", errBodyTooLarge
			}
		}
	}
	err := parts.Close()
	return content.Bytes(), parts.FormDataContentType(), err
}

func (o *operation) addPart(parts *multipart.Writer, caller agent.Caller, name string, value json.RawMessage) error {
	if !isFile(o.Body.Schema, name) {
		return parts.WriteField(name, textOf(value))
	}
	content, contentType, err := o.readFile(caller, textOf(value))
	if err != nil {
		return err
	}
	part, err := parts.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(name, path.Base(textOf(value)))}, "Content-Type": {contentType},
	})
	if err == nil {
		_, err = part.Write(content)
	}
	return err
}

// isFile reports whether a form's field takes a file, or a list of them.
func isFile(form *openapi.Schema, field string) bool {
	var holdsFile func(*openapi.Schema) bool
	holdsFile = func(s *openapi.Schema) bool {
		return s != nil && (s.File || holdsFile(s.Items) || slices.ContainsFunc(s.AnyOf, holdsFile))
	}
	return holdsFile(form.Properties[field]) || slices.ContainsFunc(form.AnyOf, func(choice *openapi.Schema) bool { return isFile(choice, field) })
}

// readFile reads one of the chat's files, with the caller's rights.
func (o *operation) readFile(caller agent.Caller, name string) (content []byte, contentType string, err error) {
	file, err := o.source.sandbox.ForCaller(caller).Open(name)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	defer file.Close()
	if file.Size() > maxBodyBytes {
		return nil, "", errBodyTooLarge
	}
	content, err = io.ReadAll(file)
	return content, cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(content)), err
}
