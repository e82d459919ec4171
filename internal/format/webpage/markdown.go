package webpage

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/go-shiori/dom"
	"golang.org/x/net/html"

	"skillgate/internal/format/notation"
	"skillgate/internal/text/plaintext"
)

const (
	maxMarkdownBytes = 16 << 20
	// A page with scripts and less text than minOwnText probably gets the rest from them.
	minOwnText = 200
)

func readHTML(request Request, source string) (Page, error) {
	address, err := url.Parse(request.URL)
	if err != nil {
		return Page{}, err
	}
	root, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return Page{}, err
	}
	if named := dom.QuerySelector(root, "base[href]"); named != nil {
		if resolved, err := address.Parse(dom.GetAttribute(named, "href")); err == nil {
			address = resolved
		}
	}
	address.User = nil
	var title string
	if named := dom.QuerySelector(root, "title:not(svg title)"); named != nil {
		title = plaintext.OneLine(dom.TextContent(named))
		named.Parent.RemoveChild(named)
		dom.QuerySelector(root, "head").AppendChild(named) // a noscript can end the head early
	}
	prepare(root)
	needsScripts := !request.Rendered && textLength(root) < minOwnText && dom.QuerySelector(root, "script") != nil
	if !request.Full && !needsScripts {
		if page, err := readArticle(root, address, title); err != nil || page.Text != "" {
			return page, err
		}
	}
	page := Page{Title: title}
	if needsScripts {
		page.LeftOut = "whatever the page's scripts would show, since it looks empty without them: " + request.ScriptsAdvice
	}
	if page.Text, err = markdown(root, address); err == nil && page.Text == "" && !request.Rendered {
		err = errors.New("it has no readable text; it may need JavaScript: " + request.ScriptsAdvice)
	}
	return page, err
}

// markdown escapes nothing, since a model reads it and no renderer.
func markdown(root *html.Node, address *url.URL) (string, error) {
	simplify(root)
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), strikethrough.NewStrikethroughPlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip), commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip)),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	))
	c.Register.TagType("template", converter.TagTypeRemove, converter.PriorityStandard)
	// These would run together, the cells in a table that Markdown cannot hold.
	for _, tag := range []string{"td", "th", "option", "button"} {
		c.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityStandard)
	}
	unescape := strings.NewReplacer("&lt;", "<", "&gt;", ">")
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return unescape.Replace(text) }, converter.PriorityLate)
	text, err := c.ConvertNode(root, converter.WithDomain(address.String()))
	if len(text) > maxMarkdownBytes {
		return "", fmt.Errorf("its text is longer than %d MiB", maxMarkdownBytes>>20)
	}
	return notation.Resolve(string(text)), err
}

// simplify drops the targets that nobody can fetch, and keeps the words that stand for a picture.
func simplify(root *html.Node) {
	for _, node := range dom.QuerySelectorAll(root, "a[href], img, svg") {
		switch label := dom.GetAttribute(node, "aria-label"); {
		case node.Data == "a":
			if isInline(dom.GetAttribute(node, "href")) {
				node.Data = "span"
			}
		case node.Data == "svg":
			replaceWithWords(node, cmp.Or(label, dom.TextContent(node)))
		case isInline(dom.GetAttribute(node, "src")):
			replaceWithWords(node, cmp.Or(dom.GetAttribute(node, "alt"), label))
		}
	}
}

func isInline(target string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(target)), ":")
	return scheme == "" || scheme == "data" || scheme == "javascript"
}

func replaceWithWords(node *html.Node, words string) {
	if words = strings.TrimSpace(words); words != "" {
		node.Parent.InsertBefore(dom.CreateTextNode("["+words+"]"), node)
	}
	node.Parent.RemoveChild(node)
}
