package webpage

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"unicode"

	"codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
)

const (
	// maxArticleElements is the size past which no article is looked for, and the whole page is read.
	maxArticleElements = 30_000
	// minArticleShare is how much of a page's own text an article must hold to stand for the page.
	minArticleShare = 0.6
)

// readArticle returns the page's article, and says how much else there is.
// It returns no Text if the page is better read whole.
func readArticle(root *html.Node, address *url.URL, title string) (page Page, err error) {
	parser := readability.NewParser()
	parser.MaxElemsToParse, parser.KeepClasses = maxArticleElements, true // a class names the language of code
	article, err := parser.ParseDocument(root, address)
	if err != nil || article.Node == nil {
		return Page{}, nil //nolint:nilerr // a page without an article is read whole
	}
	surroundings := []string{"a", "nav", "footer"}
	if float64(textLength(article.Node.FirstChild, surroundings...)) < minArticleShare*float64(textLength(root, surroundings...)) {
		return Page{}, nil
	}
	page.Title = cmp.Or(article.Title(), title)
	whole := textLength(root)
	if missing := whole - textLength(article.Node.FirstChild); missing > 0 {
		page.LeftOut = fmt.Sprintf("%d of the page's %d characters, which stand outside its article and may hold prices, tables or notices: pass full: true for them", missing, whole)
	}
	page.Text, err = markdown(article.Node, address)
	return page, err
}

// textLength counts the characters in a node and its later siblings, without spaces and without what is in the skipped elements.
func textLength(first *html.Node, skipped ...string) (length int) {
	for node := first; node != nil; node = node.NextSibling {
		switch {
		case node.Type == html.TextNode:
			for _, r := range node.Data {
				if unicode.IsGraphic(r) && !unicode.IsSpace(r) {
					length++
				}
			}
		case !slices.Contains(unshown, node.Data) && !slices.Contains(skipped, node.Data):
			length += textLength(node.FirstChild, skipped...)
		}
	}
	return length
}

// unshown are the elements whose content is no part of a page's text.
var unshown = []string{"head", "script", "style", "template", "noscript", "iframe"}
