// Package webpage turns a downloaded page into text, in a child process.
package webpage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"strings"
	"time"
	"unicode/utf8"

	htmlcharset "golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/charset"
	"skillgate/internal/text/lazyregexp"
)

// Job reads the page on its input.
var Job = child.Job[Request, Page]{Name: "page", MemoryMB: 384, Timeout: 20 * time.Second,
	Do: func(request Request, parent child.Parent) (Page, error) {
		body, err := io.ReadAll(parent.Input)
		if err != nil {
			return Page{}, err
		}
		return Read(request, body)
	}}

// Request describes a download.
type Request struct {
	URL         string
	ContentType string
	// Encoding, if set, outranks the one that the download names.
	Encoding string
	// HTML is turned into Markdown, and any other text only decoded.
	HTML bool
	// Full asks for the whole of an HTML page, not only its article.
	Full bool
	// Rendered marks HTML whose scripts have run. ScriptsAdvice is said of other HTML that looks empty.
	Rendered      bool
	ScriptsAdvice string
}

// Page is what a download says.
type Page struct {
	Title, Text string
	// LeftOut names what the download holds and Text does not.
	LeftOut string
}

var errUnknownEncoding = errors.New("it is not UTF-8, and names no other encoding: pass the encoding argument, such as gbk, big5, shift_jis or windows-1252")

// Read is Job in this process, where nothing bounds or interrupts it.
func Read(request Request, body []byte) (Page, error) {
	text, err := decode(request, body)
	switch {
	case err != nil:
		return Page{}, err
	case !request.HTML && strings.Contains(text, "\x00"):
		return Page{}, fmt.Errorf("it is binary data of %d bytes, not text", len(body))
	case !utf8.ValidString(text):
		return Page{}, errUnknownEncoding
	}
	page := Page{Text: text}
	if request.HTML {
		page, err = readHTML(request, text)
	}
	if lost := strings.Count(page.Text, "\uFFFD"); lost > 0 {
		page.LeftOut = strings.TrimSuffix(fmt.Sprintf("%d character(s) that are not in the page's encoding: if that is wrong, pass encoding; %s", lost, page.LeftOut), "; ")
	}
	return page, err
}

var xmlDeclaration = lazyregexp.New(`^<\?xml[^>]*encoding=["']([^"']+)`)

// decode goes by the encoding that the caller or the download names, and guesses none: the rest is taken for UTF-8.
func decode(request Request, body []byte) (string, error) {
	name := request.Encoding
	if name == "" && request.HTML {
		// The library takes a page that declares nothing for Windows-1252.
		if declared, _, certain := htmlcharset.DetermineEncoding(body, request.ContentType); certain || declared != charmap.Windows1252 && !utf8.Valid(body) {
			decoded, err := declared.NewDecoder().Bytes(body)
			return strings.TrimPrefix(string(decoded), "\uFEFF"), err
		}
	} else if name == "" {
		_, parameters, _ := mime.ParseMediaType(request.ContentType)
		if match := xmlDeclaration().FindSubmatch(body); parameters["charset"] == "" && match != nil {
			name = string(match[1])
		} else if _, err := charset.Named(parameters["charset"]); err == nil {
			name = parameters["charset"]
		}
	}
	text, err := charset.Decode(bytes.NewReader(body), name)
	if err != nil {
		return "", err
	}
	decoded, err := io.ReadAll(text)
	return string(decoded), err
}
