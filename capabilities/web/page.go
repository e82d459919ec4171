package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// These bound the time that finding the article takes, which nothing can interrupt.
const (
	maxElements = 100_000
	maxWeight   = 8_000_000
)

// page is a download, not yet decoded.
type page struct {
	url         *url.URL // after redirects
	contentType string
	body        []byte
}

// read returns the article of an HTML page, or all of any other text.
func (p page) read() (title, text string, err error) {
	if len(p.body) == 0 {
		return "", "", nil
	}
	mediaType, params, _ := mime.ParseMediaType(p.contentType)
	if !isText(mediaType) {
		mediaType, _, _ = strings.Cut(http.DetectContentType(p.body), ";")
	}
	isHTML := mediaType == "text/html" || mediaType == "application/xhtml+xml"
	if !isHTML && params["charset"] == "" {
		p.contentType = "text/plain; charset=utf-8" // the library's default is that of HTML
	}
	reader, err := charset.NewReader(bytes.NewReader(p.body), p.contentType)
	if err != nil {
		return "", "", err
	}
	decoded, err := io.ReadAll(reader)
	if err != nil {
		return "", "", err
	}
	if !isText(mediaType) || !isHTML && bytes.IndexByte(decoded, 0) >= 0 {
		return "", "", fmt.Errorf("the address holds binary data (%s, %d bytes), and only text can be read", mediaType, len(p.body))
	}
	text = strings.TrimPrefix(string(decoded), "\ufeff")
	if isHTML {
		return p.article(text)
	}
	return "", text, nil
}

func isText(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
}

func (p page) article(source string) (title, text string, err error) {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", "", fmt.Errorf("the page's HTML cannot be read: %w", err)
	}
	if weight(root, 0) > maxWeight {
		return "", "", errors.New("the page's HTML cannot be read: too much of it is nested too deeply")
	}
	parser := readability.NewParser()
	parser.MaxElemsToParse = maxElements
	article, err := parser.ParseAndMutate(root, p.url)
	if err != nil {
		return "", "", fmt.Errorf("the page's HTML cannot be read: %w", err)
	}
	var rendered strings.Builder
	if article.Node == nil || article.RenderText(&rendered) != nil {
		return "", "", errors.New("the page has no readable text; it may need JavaScript, which is not run here")
	}
	return article.Title(), strings.TrimSpace(rendered.String()), nil
}

// weight adds up the depths of node and of all within it.
func weight(node *html.Node, depth int) int {
	sum := depth
	for child := range node.ChildNodes() {
		sum += weight(child, depth+1)
	}
	return sum
}
