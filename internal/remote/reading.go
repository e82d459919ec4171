package remote

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/confine/toolfile"
	"skillgate/internal/text/lazyregexp"
)

// minInlineBase64 is the length from which base64 within text or structured content counts as
// a file. Shorter runs are ids and cursors, which the model must be able to pass back.
const minInlineBase64 = 2048

// base64Run finds what may be base64, alone or in a data URL.
var base64Run = lazyregexp.New(`(?:data:[\w/.+-]+;base64,)?[A-Za-z0-9+/]{64,}={0,2}`)

// maxFiles is the most files that one result may save.
const maxFiles = 32

// Content describes a part of an answer that is not text.
type Content struct {
	Type      string `json:"type"`
	Name      string `json:"name,omitempty"`
	URI       string `json:"uri,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Bytes     int    `json:"bytes,omitempty"`
	// Path is where the content is saved in the session's sandbox.
	Path string `json:"path,omitempty"`
	// Note says why it was not saved, or a picture is not shown.
	Note string `json:"note,omitempty"`
}

// Reading takes one answer apart: it masks the secrets, and saves the files.
type Reading struct {
	Sandbox *sandbox.Sandbox // may be nil
	Caller  agent.Caller
	// Tool names the files that have no name.
	Tool string
	Hide func(string) string

	// Other lists what was found beside text.
	Other []Content
	files toolfile.Set
	// saved finds what is in Other by its base64, which servers repeat in structured content.
	saved map[string]Content
}

// Pictures returns the saved pictures that the model is to see.
func (r *Reading) Pictures() []agent.Image { return r.files.Pictures() }

// Value returns a copy of structured content in which every string has been through Text.
func (r *Reading) Value(ctx context.Context, value any, mediaType string) any {
	switch v := value.(type) {
	case string:
		return r.Text(ctx, v, mediaType)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.Value(ctx, item, "")
		}
		return items
	case map[string]any:
		mediaType, _ := v["mimeType"].(string)
		members := make(map[string]any, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			members[r.Hide(name)] = r.Value(ctx, v[name], mediaType)
		}
		return members
	}
	return value
}

// Text masks secrets, and replaces files in base64 with their paths.
func (r *Reading) Text(ctx context.Context, text, mediaType string) string {
	if known, ok := r.saved[text]; ok && text != "" {
		return known.mention()
	}
	return r.Hide(base64Run().ReplaceAllStringFunc(text, func(run string) string {
		header, encoded, isURL := strings.Cut(run, ";base64,")
		if !isURL {
			header, encoded = mediaType, run
		}
		if known, ok := r.saved[encoded]; ok {
			return known.mention()
		}
		// Real base64 of this length has all three; hex, digits and gene sequences do not.
		mixed := strings.ToLower(encoded) != encoded && strings.ToUpper(encoded) != encoded && strings.ContainsAny(encoded, "0123456789+/")
		if !isURL && (len(encoded) < minInlineBase64 || !mixed) {
			return run
		}
		// A long key, once saved and decoded, could be read back past the mask.
		if len(r.Hide(encoded)) < len(encoded)/2 {
			return run
		}
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if err != nil {
			return run
		}
		declared := strings.TrimPrefix(header, "data:")
		return r.Save(ctx, Content{Type: "blob", MediaType: cmp.Or(declared, http.DetectContentType(data))}, data).mention()
	}))
}

// Save stores data in the session's sandbox, and adds it to Other.
func (r *Reading) Save(ctx context.Context, c Content, data []byte) Content {
	c.Bytes = len(data)
	switch {
	case r.Sandbox == nil:
	case len(r.files.Files) >= maxFiles:
		c.Note = fmt.Sprintf("not saved: one result may have %d files", maxFiles)
	default:
		kept := data
		if utf8.Valid(data) { // a text file can be read back by the model
			kept = []byte(r.Hide(string(data)))
		}
		file, err := r.files.Save(ctx, r.Sandbox, r.Caller, r.fileName(c), kept)
		if c.Path, c.Note = file.Path, file.Note; err != nil {
			c.Note = "not saved: " + err.Error()
		}
	}
	r.Other = append(r.Other, c)
	if r.saved == nil {
		r.saved = map[string]Content{}
	}
	r.saved[base64.StdEncoding.EncodeToString(data)] = c
	return c
}

// fileName is the content's own name, that in its address, or else the tool's with an ending that fits.
func (r *Reading) fileName(c Content) string {
	if path.Ext(c.Name) != "" {
		return c.Name
	}
	if address, err := url.Parse(c.URI); err == nil && path.Ext(address.Path) != "" {
		return path.Base(address.Path)
	}
	mediaType, _, _ := mime.ParseMediaType(c.MediaType)
	// mime.ExtensionsByType differs from host to host, and knows no sounds on a bare one.
	ending, usual := map[string]string{
		"audio/mpeg": "mp3", "audio/mp4": "m4a", "audio/x-wav": "wav", "audio/wave": "wav", "image/svg+xml": "svg",
		"text/plain": "txt", "text/markdown": "md", "application/gzip": "gz", "application/x-gzip": "gz",
	}[mediaType]
	if !usual {
		if _, ending, _ = strings.Cut(mediaType, "/"); ending == "" || len(ending) > 4 {
			ending = "bin"
		}
	}
	return portable(r.Tool) + "." + ending
}

// mention stands in the place of a file's base64.
func (c Content) mention() string {
	if c.Path == "" {
		return fmt.Sprintf("[%d bytes, not saved]", c.Bytes)
	}
	return "[saved as " + c.Path + "]"
}
