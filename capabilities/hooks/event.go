package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"
)

// parseEvent reads a body as JSON if it is that, whatever its Content-Type, and otherwise as text.
// For a relay, an object's "text" stands for the whole.
func parseEvent(header http.Header, body []byte, relay bool) (Event, error) {
	event := Event{
		ID:   cmp.Or(standardHeader(header, "Id"), header.Get("Idempotency-Key"), header.Get("X-GitHub-Delivery"), header.Get("X-Gitlab-Event-UUID")),
		Kind: strings.ToValidUTF8(cmp.Or(header.Get("X-GitHub-Event"), header.Get("X-Gitlab-Event")), ""),
	}
	body = bytes.TrimPrefix(unwrapForm(header, body), []byte("\uFEFF"))
	if !utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0 {
		return event, errors.New("the body must be JSON or text, in UTF-8")
	}
	event.Text = string(body)
	var compact bytes.Buffer
	if json.Compact(&compact, body) == nil && bytes.ContainsAny(compact.Bytes()[:1], "{[") {
		event.Text, event.IsJSON = compact.String(), true
		var fields struct{ Text string }
		if relay && json.Unmarshal(body, &fields) == nil && strings.TrimSpace(fields.Text) != "" {
			event.Text, event.IsJSON = fields.Text, false
		}
	}
	if event.Text = strings.TrimSpace(strings.ReplaceAll(event.Text, "\r\n", "\n")); event.Text == "" {
		return event, errors.New("the body is empty")
	}
	return event, nil
}

// unwrapForm returns the JSON that GitHub puts into a form unless it is told not to. Any
// other body stays as it is: curl labels plain text as a form too.
func unwrapForm(header http.Header, body []byte) []byte {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	encoded, hasPayload := bytes.CutPrefix(body, []byte("payload="))
	if mediaType != "application/x-www-form-urlencoded" || !hasPayload {
		return body
	}
	if payload, err := url.QueryUnescape(string(encoded)); err == nil && json.Valid([]byte(payload)) {
		return []byte(payload)
	}
	return body
}
