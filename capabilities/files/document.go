package files

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/document"
	"skillgate/internal/format/sheet"
	"skillgate/internal/text/plainjson"
)

func (t tools) converter(caller agent.Caller) document.Converter {
	return document.Converter{Root: t.Sandbox.ForCaller(caller), For: child.PersonOf(caller), LibreOffice: t.LibreOffice}
}

// readDocument answers a read of a PDF or an Office file: a page of its Markdown, or a picture of a page.
func (t tools) readDocument(ctx context.Context, caller agent.Caller, at location, file *sandbox.File, args readArgs) (readResult, error) {
	converter := t.converter(caller)
	converter.Encoding = args.Encoding
	if libreoffice.Modern(at.Name) != "" && args.Page > 0 {
		converted, err := t.LibreOffice.Cached(ctx, converter.Root, converter.For, at.Name, file, ".pdf", sheet.ForLibreOffice)
		if err != nil {
			return readResult{}, err
		}
		defer converted.Close()
		file = converted
	}
	if args.Page > 0 {
		shown, info, err := converter.Picture(ctx, file, args.Page)
		if err != nil {
			return readResult{}, err
		}
		result := readResult{Content: fmt.Sprintf("[page %d as a picture: it follows this result, if you can see pictures]", args.Page), Info: info}
		name := fmt.Sprintf("%s-page-%d.jpg", strings.TrimSuffix(path.Base(at.Name), path.Ext(at.Name)), args.Page)
		_, err = result.Save(ctx, t.Sandbox, caller, name, shown)
		return result, err
	}
	text, err := converter.Open(ctx, file)
	if err != nil {
		return readResult{}, err
	}
	defer text.Close()
	extra, _ := json.Marshal(readResult{Source: document.Source, Info: text.Info}) // it has only numbers and text
	result, err := readPage(ctx, bufio.NewReader(text), max(t.pageBytes(caller)-len(extra), plainjson.WidestRune), args)
	result.Source, result.Info = document.Source, text.Info
	return result, err
}
