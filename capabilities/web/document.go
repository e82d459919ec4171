package web

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/format/document"
)

// maxDocumentText bounds a document's Markdown, which is held in memory.
const maxDocumentText = 16 << 20

// isDocument goes by the content, since an address that ends in .pdf may lead to a page about one.
func (d download) isDocument() bool {
	// Some servers send a few blank lines before a PDF.
	return document.Is("", bytes.TrimSpace(d.body)) || document.IsDisguised(d.name(), d.body)
}

// name is the last part of the address, with the ending that a mail's or a workbook's media type calls for.
func (d download) name() string {
	name := path.Base(d.url.Path)
	mediaType, _, _ := mime.ParseMediaType(d.contentType)
	if ending := map[string]string{"message/rfc822": ".eml", "application/vnd.ms-excel": ".xls"}[mediaType]; ending != "" {
		return strings.TrimSuffix(name, ending) + ending
	} else if mediaType == "text/html" { // a page about the file
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

func (f *fetcher) readDocument(ctx context.Context, caller agent.Caller, got download, encoding string) (p page, err error) {
	converter := document.Converter{Root: f.options.Sandbox.ForCaller(caller), For: child.PersonOf(caller), Encoding: encoding, LibreOffice: f.options.LibreOffice}
	var text boundedText
	if p.Info, err = converter.Convert(ctx, got.name(), bytes.NewReader(got.body), &text); err != nil {
		return page{}, err
	}
	p.Text = text.builder.String()
	// A note points to a tool that needs the file itself. Without room for it, the text is still of use.
	if p.Info.Note != "" || strings.Contains(p.Info.LeftOut, "files_read") {
		if _, err := p.files.Save(ctx, f.options.Sandbox, caller, got.name(), got.body); err != nil {
			p.Info.Note = strings.TrimPrefix(p.Info.Note+"; but the file could not be saved: "+err.Error(), "; but ")
		}
	}
	return p, nil
}

type boundedText struct{ builder strings.Builder }

func (t *boundedText) Write(p []byte) (int, error) {
	if t.builder.Len()+len(p) > maxDocumentText {
		return 0, fmt.Errorf("the document has more than %d MB of text", maxDocumentText>>20)
	}
	return t.builder.Write(p)
}
