package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/internal/format/charset"
	"skillgate/internal/format/openapi"
	"skillgate/internal/remote"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

const (
	// maxResultBytes is the longest result. A longer body is saved.
	maxResultBytes = 64 << 10
	maxHeaderRunes = 1000
)

// shownHeaders say where the rest of a list is, what was made, or when to ask again.
var shownHeaders = []string{"Link", "Location", "Content-Range", "Retry-After", "X-Total", "X-Total-Count", "X-Total-Pages", "X-Next-Page"}

type result struct {
	OK      bool              `json:"ok"`
	Error   string            `json:"error,omitempty"`
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers,omitempty"`
	Note    string            `json:"note,omitempty"`
	// Other lists the files that were saved.
	Other []remote.Content `json:"other,omitempty"`
	// Body is the answer's JSON, or its text.
	Body any `json:"body,omitempty"`
}

// result words an answer for the model. Files are saved, and secrets are masked.
func (o *operation) result(ctx context.Context, caller agent.Caller, got answer, secrets remote.Secrets) (agent.Result, error) {
	reading := &remote.Reading{Sandbox: o.source.sandbox, Caller: caller, Tool: o.ID, Hide: secrets.Replacer().Replace}
	r := result{OK: got.StatusCode < http.StatusMultipleChoices || got.StatusCode == http.StatusNotModified, Status: got.StatusCode}
	if !r.OK {
		r.Error = o.refusal(got)
	}
	r.Headers = o.headers(got, reading.Hide)
	mediaType, typed, _ := mime.ParseMediaType(got.Header.Get("Content-Type"))
	disposition, about, _ := mime.ParseMediaType(got.Header.Get("Content-Disposition"))
	file := remote.Content{Type: "file", Name: reading.Hide(about["filename"]), MediaType: mediaType}
	switch content := asUTF8(got.content, typed["charset"]); {
	case len(content) == 0:
	case !r.OK && !utf8.Valid(content):
		r.Body = reading.Hide(strings.ToValidUTF8(string(content), "?"))
	case r.OK && (disposition == "attachment" || !isText(mediaType, content)):
		if saved := reading.Save(ctx, file, got.content); saved.Path == "" && o.reads() {
			return agent.Result{}, fmt.Errorf("the API answered with a file of %d bytes, which was %s", saved.Bytes, saved.Note)
		}
	default:
		r.Body = reading.Value(ctx, decode(mediaType, content), "")
	}
	r.Other = reading.Other
	encoded, err := plainjson.Marshal(r)
	if limit := caller.ResultLimit(maxResultBytes); len(encoded) > limit && r.Body != nil {
		r.saveBody(ctx, reading, file, limit)
		encoded, err = plainjson.Marshal(r)
	}
	return agent.Result{JSON: encoded, Images: reading.Pictures()}, err
}

// saveBody moves a long body to a file, and keeps its start.
func (r *result) saveBody(ctx context.Context, reading *remote.Reading, file remote.Content, limit int) {
	text, isText := r.Body.(string)
	whole := text
	if !isText {
		var indented bytes.Buffer
		encoded, _ := plainjson.Marshal(r.Body)      // it was decoded from JSON
		_ = json.Indent(&indented, encoded, "", " ") // in lines, so that it can be read in parts
		text, whole, file.MediaType = string(encoded), indented.String(), "application/json"
	}
	const bytesPerRune = 8 // room for escapes, and for the other keys
	r.Body, r.Note = plaintext.Clip(text, limit/bytesPerRune), fmt.Sprintf("body is only the start of %d bytes", len(text))
	if r.OK {
		reading.Save(ctx, file, []byte(whole))
		r.Other, r.Note = reading.Other, r.Note+": read the whole from the last file under other, or ask the API for less"
	}
}

func (o *operation) refusal(got answer) string {
	text := strings.TrimSpace(fmt.Sprintf("the API %s answered %d %s", o.source.name, got.StatusCode, http.StatusText(got.StatusCode)))
	redirects := got.StatusCode < http.StatusBadRequest
	if redirects {
		text += "; a redirect is followed only under base_url, and only if it keeps the request as it is"
	}
	if !o.reads() && (redirects || got.Request.Response != nil || got.StatusCode >= http.StatusInternalServerError) {
		text += mayHaveActed
	}
	return text
}

func (o *operation) headers(got answer, hide func(string) string) map[string]string {
	names := slices.Concat(shownHeaders, o.AnswerHeaders)
	if o.Method == http.MethodHead {
		names = append(names, "Content-Length", "Content-Type", "Last-Modified", "ETag")
	}
	shown := map[string]string{}
	for _, name := range names {
		name = http.CanonicalHeaderKey(name)
		if value := strings.Join(got.Header.Values(name), ", "); value != "" && name != "Set-Cookie" {
			shown[name] = plaintext.Clip(hide(value), maxHeaderRunes)
		}
	}
	return shown
}

// asUTF8 decodes an answer by its byte order mark or its charset. Many servers name ISO-8859-1 and send UTF-8,
// so what is valid UTF-8 stays. So does what the charset cannot read.
func asUTF8(content []byte, named string) []byte {
	if utf8.Valid(content) {
		return bytes.TrimPrefix(content, []byte("\uFEFF"))
	}
	reader, err := charset.Decode(bytes.NewReader(content), named)
	if err != nil {
		return content
	}
	text, err := io.ReadAll(reader)
	if err != nil || bytes.IndexByte(text, 0) >= 0 || charset.Check(string(text), named) != nil {
		return content
	}
	return text
}

// isText goes by the content where the media type says little. Text of an unknown encoding counts as a file.
func isText(mediaType string, content []byte) bool {
	known := strings.HasPrefix(mediaType, "text/") || strings.Contains(mediaType, "json") || strings.HasSuffix(mediaType, "yaml") ||
		strings.HasSuffix(mediaType, "xml") && !strings.HasPrefix(mediaType, "image/")
	return utf8.Valid(content) && (known || mediaType == "" && bytes.IndexByte(content, 0) < 0)
}

// decode returns JSON with its numbers' digits, and anything else as a string. Many servers label JSON as plain text.
func decode(mediaType string, content []byte) (value any) {
	if !json.Valid(content) || !openapi.IsJSON(mediaType) && !bytes.ContainsAny(bytes.TrimSpace(content)[:1], "{[") {
		return string(content)
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it is valid
	return value
}
