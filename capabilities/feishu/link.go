package feishu

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	larkwiki "github.com/larksuite/oapi-sdk-go/v3/service/wiki/v2"

	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/text/lazyregexp"
)

// The kinds of object, as Feishu's API names them.
const (
	kindDocument = "docx"
	kindSheet    = "sheet"
	kindBitable  = "bitable"
	kindWiki     = "wiki"
	kindFolder   = "folder"
)

var (
	// addressPattern finds an address also in brackets, in a Markdown link, or before Chinese text.
	addressPattern = lazyregexp.New(`(?i)(?:https?://)?[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?/[\w/?&=%#.+@-]*[\w=]`)
	objectPattern  = lazyregexp.New(`^(?:/drive|/space)?/(docx|docs|wiki|sheets|base|folder|file|slides|mindnotes|minutes)/([\w-]{1,64})(?:/|$)`)
	idPattern      = lazyregexp.New(`^[\w-]{1,128}$`)
	personPattern  = lazyregexp.New(`\bou_\w{1,64}`)
)

// link is what a pasted address names. The address itself is never fetched.
type link struct {
	kind, token string
	// address is as it was pasted, and query is its own.
	address string
	query   url.Values
}

// findAddress returns the last address in text, which in a Markdown link is its target.
// It may be escaped as in HTML, or as in the Markdown of a document.
func findAddress(text string) (*url.URL, bool) {
	found := addressPattern().FindAllString(strings.NewReplacer("&amp;", "&", `\`, "").Replace(text), -1)
	if len(found) == 0 {
		return nil, false
	}
	last := found[len(found)-1]
	if !strings.Contains(last, "://") {
		last = "https://" + last
	}
	address, err := url.Parse(last)
	return address, err == nil
}

// parseLink takes the links of Feishu, of Lark, and of the installation that apiURL is part of.
func parseLink(text, apiURL string) (link, error) {
	address, found := findAddress(text)
	if !found {
		return link{}, errors.New("url must be a whole Feishu link, like https://example.feishu.cn/docx/TOKEN")
	}
	host, known := "."+strings.ToLower(address.Hostname()), false
	for _, domain := range []string{"feishu.cn", "larksuite.com", "larkoffice.com", siteOf(apiURL)} {
		known = known || strings.HasSuffix(host, "."+domain)
	}
	match := objectPattern().FindStringSubmatch(address.Path)
	if !known || match == nil {
		return link{}, errors.New("this is not the link of a Feishu document, wiki page, sheet or bitable; other pages are not fetched here")
	}
	l := link{kind: match[1], token: match[2], address: address.String(), query: address.Query()}
	switch l.kind {
	case "sheets":
		l.kind = kindSheet
	case "base":
		l.kind = kindBitable
	case "docs":
		l.kind = "doc"
	}
	return l, nil
}

// siteOf turns https://open.feishu.cn into feishu.cn.
func siteOf(apiURL string) string {
	address, err := url.Parse(apiURL)
	if err != nil {
		return "feishu.cn"
	}
	return strings.TrimPrefix(address.Hostname(), "open.")
}

// resolve parses a link, and looks up the object behind a wiki page.
func (c *client) resolve(ctx context.Context, text string) (link, error) {
	l, err := parseLink(text, c.workspace.options.APIURL)
	if err != nil || l.kind != kindWiki {
		return l, err
	}
	answer, err := larkwiki.New(c.config).Space.GetNode(ctx, larkwiki.NewGetNodeSpaceReqBuilder().Token(l.token).Build())
	if err != nil {
		return link{}, err
	}
	node := feishuapi.Value(answer.Data.Node)
	l.kind, l.token = feishuapi.Value(node.ObjType), feishuapi.Value(node.ObjToken)
	return l, nil
}

// wrongKind tells the model where a link belongs instead.
func (l link) wrongKind() error {
	switch l.kind {
	case kindDocument:
		return errors.New("this link is a document: use feishu_doc_read, of the skill feishu_docs")
	case kindSheet, kindBitable:
		return fmt.Errorf("this link is a %s: use feishu_table_read, of the skill feishu_tables", l.kind)
	case "doc":
		return errors.New("this document has the old format, which cannot be opened here: its owner can upgrade it in Feishu")
	}
	return fmt.Errorf("this link is of the kind %q; only documents, sheets and bitables can be opened", l.kind)
}

// me returns the speaker's open id. The operator has none.
func (c *client) me() (id string, known bool) {
	return c.caller.Speaker.ID, strings.HasPrefix(c.caller.Speaker.ID, "ou_")
}

// people turns "me", open ids and mentions such as "@Ann (ou_1)" into open ids, each once.
func (c *client) people(names []string) (ids []string, err error) {
	seen := map[string]bool{}
	for _, name := range names {
		found := personPattern().FindAllString(name, -1)
		if me, known := c.me(); known && (strings.EqualFold(strings.TrimSpace(name), "me") || name == c.caller.Speaker.Name && name != "") {
			found = []string{me}
		}
		if len(found) == 0 {
			return nil, fmt.Errorf(`%.60q names nobody: use "me" for the speaker in a chat, or the id (ou_…) that follows a mention; if there is none, ask the speaker to @-mention that person`, name)
		}
		for _, id := range found {
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return ids, nil
}

// meAnd is like people, with the speaker first.
func (c *client) meAnd(names []string) ([]string, error) {
	if me, known := c.me(); known {
		names = append([]string{me}, names...)
	}
	return c.people(names)
}
