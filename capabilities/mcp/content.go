package mcp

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
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/confine/toolfile"
)

// minInlineBase64 is the length from which base64 within text or structured content counts as
// a file. Shorter runs are ids and cursors, which the model must be able to pass back.
const minInlineBase64 = 2048

// base64Run finds what may be base64, alone or in a data URL.
var base64Run = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:data:[\w/.+-]+;base64,)?[A-Za-z0-9+/]{64,}={0,2}`)
})

// reading takes one answer apart.
type reading struct {
	sandbox *sandbox.Sandbox // may be nil
	caller  agent.Caller
	tool    string
	hide    func(string) string

	other []content
	files toolfile.Set
	// saved finds what is in other by its base64, which servers repeat in structured content.
	saved map[string]content
}

// blocks returns the text of the blocks, and adds all else to other.
func (r *reading) blocks(ctx context.Context, blocks []sdk.Content) string {
	var texts []string
	for _, block := range blocks {
		switch b := block.(type) {
		case *sdk.TextContent:
			texts = append(texts, b.Text)
		case *sdk.ImageContent:
			r.save(ctx, content{Type: "image", MediaType: b.MIMEType}, b.Data)
		case *sdk.AudioContent:
			r.save(ctx, content{Type: "audio", MediaType: b.MIMEType}, b.Data)
		case *sdk.ResourceLink:
			r.other = append(r.other, content{Type: "link", Name: r.hide(b.Name), URI: r.hide(b.URI), MediaType: b.MIMEType})
		case *sdk.EmbeddedResource:
			resource := cmp.Or(b.Resource, &sdk.ResourceContents{})
			described := content{Type: "resource", URI: r.hide(resource.URI), MediaType: resource.MIMEType, Bytes: len(resource.Text)}
			if resource.Text != "" {
				texts = append(texts, resource.Text)
			}
			if len(resource.Blob) > 0 {
				r.save(ctx, described, resource.Blob)
			} else {
				r.other = append(r.other, described)
			}
		default:
			r.other = append(r.other, content{Type: fmt.Sprintf("%T", b)})
		}
	}
	return r.text(ctx, strings.Join(texts, "\n"), "")
}

// value returns a copy of structured content in which every string has been through text.
func (r *reading) value(ctx context.Context, value any, mediaType string) any {
	switch v := value.(type) {
	case string:
		return r.text(ctx, v, mediaType)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.value(ctx, item, "")
		}
		return items
	case object:
		mediaType, _ := v["mimeType"].(string)
		members := make(object, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			members[r.hide(name)] = r.value(ctx, v[name], mediaType)
		}
		return members
	}
	return value
}

// text masks secrets, and replaces files in base64 with their paths.
func (r *reading) text(ctx context.Context, text, mediaType string) string {
	if known, ok := r.saved[text]; ok && text != "" {
		return known.mention()
	}
	return r.hide(base64Run().ReplaceAllStringFunc(text, func(run string) string {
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
		if len(r.hide(encoded)) < len(encoded)/2 {
			return run
		}
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if err != nil {
			return run
		}
		declared := strings.TrimPrefix(header, "data:")
		return r.save(ctx, content{Type: "blob", MediaType: cmp.Or(declared, http.DetectContentType(data))}, data).mention()
	}))
}

// save stores data in the session's sandbox, and adds it to other.
func (r *reading) save(ctx context.Context, c content, data []byte) content {
	c.Bytes = len(data)
	switch {
	case r.sandbox == nil:
	case len(r.files.Files) >= maxFiles:
		c.Note = fmt.Sprintf("not saved: one result may have %d files", maxFiles)
	default:
		kept := data
		if utf8.Valid(data) { // a text file can be read back by the model
			kept = []byte(r.hide(string(data)))
		}
		file, err := r.files.Save(ctx, r.sandbox, r.caller, r.fileName(c), kept)
		if c.Path, c.Note = file.Path, file.Note; err != nil {
			c.Note = "not saved: " + err.Error()
		}
	}
	r.other = append(r.other, c)
	r.saved[base64.StdEncoding.EncodeToString(data)] = c
	return c
}

// fileName is the name in a resource's address, or else the tool's with an ending that fits.
func (r *reading) fileName(c content) string {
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
	return portable(r.tool) + "." + ending
}

// mention stands in the place of a file's base64.
func (c content) mention() string {
	if c.Path == "" {
		return fmt.Sprintf("[%d bytes, not saved]", c.Bytes)
	}
	return "[saved as " + c.Path + "]"
}
