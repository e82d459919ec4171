package feishu

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/url"
	"strings"
	"time"

	larkdocs "github.com/larksuite/oapi-sdk-go/v3/service/docs/v1"
	larksearch "github.com/larksuite/oapi-sdk-go/v3/service/search/v2"

	"skillgate/capabilities"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/text/lazyregexp"
)

const (
	maxQuery       = 50
	searchPageSize = 20
)

func (w *workspaceTools) docTools() []capabilities.Tool {
	return []capabilities.Tool{
		define(w, "feishu_doc_read", "Read a Feishu document or wiki page as Markdown, in parts if it is long.", (*client).readDocument).OnlyReads().SafeToRepeat(),
		define(w, "feishu_doc_search", "Search the documents, wiki pages and tables that the speaker can open.", (*client).search).OnlyReads().SafeToRepeat(),
		define(w, "feishu_doc_create", "Create a Feishu document from Markdown, and get its link.", (*client).createDocument),
		define(w, "feishu_doc_append", "Add Markdown at the end of a document.", (*client).appendToDocument),
		define(w, "feishu_doc_edit", "Replace one passage of a document. The rest stays as it is.", (*client).editDocument),
	}
}

// document resolves a link that must be a document's.
func (c *client) document(ctx context.Context, address string) (link, error) {
	l, err := c.resolve(ctx, address)
	if err == nil && l.kind != kindDocument {
		err = l.wrongKind()
	}
	return l, err
}

type readArgs struct {
	URL    string `json:"url" jsonschema:"the link, as it was pasted"`
	Offset int    `json:"offset,omitempty" jsonschema:"the next_offset of the previous part"`
}

// documentPart is a stretch of a document. Offsets count characters.
type documentPart struct {
	URL        string `json:"url"`
	Length     int    `json:"length"`
	NextOffset int    `json:"next_offset,omitempty"`
	Source     string `json:"source"`
	Content    string `json:"content"`
}

func (c *client) readDocument(ctx context.Context, args readArgs) (documentPart, error) {
	if args.Offset < 0 {
		return documentPart{}, errNegativeOffset
	}
	l, err := c.document(ctx, args.URL)
	if err != nil {
		return documentPart{}, err
	}
	answer, err := larkdocs.New(c.config).Content.Get(ctx,
		larkdocs.NewGetContentReqBuilder().DocToken(l.token).DocType(kindDocument).ContentType("markdown").Build())
	if err != nil {
		return documentPart{}, err
	}
	text := []rune(decodeLinks(feishuapi.Value(answer.Data.Content)))
	if args.Offset > len(text) {
		return documentPart{}, fmt.Errorf("offset is past the end: the text has %d characters", len(text))
	}
	rest := text[args.Offset:]
	return fit(min(len(rest), c.resultBytes()), c.resultBytes(), func(n int) documentPart {
		part := documentPart{URL: l.address, Length: len(text), Source: outsiders, Content: string(rest[:n])}
		if n < len(rest) {
			part.NextOffset = args.Offset + n
		}
		return part
	}), nil
}

var encodedLink = lazyregexp.New(`\]\([a-z]+%3[Aa][^\s)]*\)`)

// decodeLinks makes links usable. Feishu exports each target percent-encoded as a whole, like https%3A%2F%2Fexample.org.
func decodeLinks(markdown string) string {
	return encodedLink().ReplaceAllStringFunc(markdown, func(found string) string {
		target, err := url.PathUnescape(found[len("](") : len(found)-len(")")])
		if err != nil {
			return found
		}
		return "](" + strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29").Replace(target) + ")"
	})
}

type searchArgs struct {
	Query  string `json:"query" jsonschema:"a few words, at most 50 characters"`
	Offset int    `json:"offset,omitempty" jsonschema:"the next_offset of the previous results"`
}

type searchResult struct {
	NextOffset int    `json:"next_offset,omitempty"`
	Source     string `json:"source"`
	Results    []hit  `json:"results"`
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Kind    string `json:"kind,omitempty"`
	Owner   string `json:"owner,omitempty"`
	Updated string `json:"updated,omitempty"`
	Snippet string `json:"snippet,omitempty"`
}

func (c *client) search(ctx context.Context, args searchArgs) (searchResult, error) {
	// Few results are wanted, and each 20 cost a call.
	const mostBytes = 6 << 10
	query := strings.TrimSpace(args.Query)
	if query == "" {
		return searchResult{}, errors.New("query is empty")
	} else if err := checkLength("query", query, maxQuery); err != nil {
		return searchResult{}, err
	}
	units := follow(func(token string) (page[larksearch.DocResUnit], error) {
		body := &larksearch.SearchDocWikiReqBody{Query: &query, DocFilter: &larksearch.DocFilter{}, WikiFilter: &larksearch.WikiFilter{}, PageSize: new(searchPageSize)}
		if token != "" {
			body.PageToken = &token
		}
		answer, err := larksearch.New(c.config).DocWiki.Search(ctx, larksearch.NewSearchDocWikiReqBuilder().Body(body).Build())
		if err != nil {
			return page[larksearch.DocResUnit]{}, err
		}
		return page[larksearch.DocResUnit]{answer.Data.ResUnits, answer.Data.HasMore, answer.Data.PageToken}, nil
	})
	return listPart(mapped(units, c.hit), args.Offset, min(mostBytes, c.resultBytes()), func(hits []hit, next int) searchResult {
		return searchResult{NextOffset: next, Source: outsiders, Results: hits}
	})
}

func (c *client) hit(unit larksearch.DocResUnit) hit {
	plain := func(highlighted *string) string {
		return html.UnescapeString(strings.NewReplacer("<h>", "", "</h>", "", "<hb>", "", "</hb>", "").Replace(feishuapi.Value(highlighted)))
	}
	meta := feishuapi.Value(unit.ResultMeta)
	found := hit{
		Title: plain(unit.TitleHighlighted), Snippet: plain(unit.SummaryHighlighted),
		URL: feishuapi.Value(meta.Url), Kind: strings.ToLower(feishuapi.Value(meta.DocTypes)), Owner: feishuapi.Value(meta.OwnerName),
	}
	if meta.UpdateTime != nil {
		found.Updated = time.Unix(int64(*meta.UpdateTime), 0).In(c.zone).Format(time.DateOnly)
	}
	return found
}
