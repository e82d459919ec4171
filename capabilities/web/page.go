package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/toolfile"
	"skillgate/internal/format/document"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/webpage"
)

// page is a download as text. Its exported fields are what is kept between its parts.
type page struct {
	URL, Title, Text string
	Info             document.Info
	files            toolfile.Set
}

// read turns a download into a page, by what it holds.
func (f *fetcher) read(ctx context.Context, caller agent.Caller, got download, args fetchArgs) (page, error) {
	if len(got.body) == 0 {
		return page{}, nil
	}
	if picture.Is(got.body[:min(len(got.body), picture.SniffBytes)]) && f.options.Sandbox != nil {
		return f.readPicture(ctx, caller, got)
	}
	mediaType, _, _ := mime.ParseMediaType(got.contentType)
	if !isText(mediaType) {
		mediaType, _, _ = strings.Cut(http.DetectContentType(got.body), ";")
	}
	if !isText(mediaType) && args.Encoding == "" {
		return page{}, fmt.Errorf("the address holds binary data (%s, %d bytes), which cannot be read", mediaType, len(got.body))
	}
	request := webpage.Request{
		URL: got.url.String(), ContentType: got.contentType, Full: args.Full, Encoding: args.Encoding,
		Rendered: got.rendered, ScriptsAdvice: f.scriptsAdvice(),
		HTML: mediaType == "text/html" || mediaType == "application/xhtml+xml",
	}
	text, err := webpage.Job.Run(ctx, request, child.Call{
		For: child.PersonOf(caller), Timeout: f.options.Timeout, Streams: child.Streams{Input: bytes.NewReader(got.body)},
	})
	if errors.Is(err, child.ErrNotListed) { // New has never required a program to serve child jobs
		text, err = webpage.Read(request, got.body)
	}
	if err != nil {
		return page{}, fmt.Errorf("the page cannot be read: %w", err)
	}
	return page{Title: text.Title, Text: text.Text, Info: document.Info{LeftOut: text.LeftOut}}, nil
}

func isText(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}

func (f *fetcher) readPicture(ctx context.Context, caller agent.Caller, got download) (p page, err error) {
	file, err := p.files.Save(ctx, f.options.Sandbox, caller, path.Base(got.url.Path), got.body)
	switch {
	case err != nil:
		return page{}, fmt.Errorf("the picture could not be saved: %w", err)
	case file.Note != "":
		return page{}, fmt.Errorf("%s; it is saved as %s", file.Note, file.Path)
	}
	p.Text = "[a picture: it follows this result, if you can see pictures]"
	return p, nil
}
