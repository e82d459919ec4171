package web

import (
	"context"
	_ "embed"
	"encoding/json"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/web/websearch"
	"skillgate/internal/text/plaintext"
)

const (
	maxSnippet = 500 // characters
	// searchEnvelopeBytes covers the keys around the results.
	searchEnvelopeBytes = 150
)

//go:embed search.md
var searchDocument string

type searchArgs struct {
	Query     string `json:"query"`
	Count     int    `json:"count,omitempty" jsonschema:"most results, up to 20"`
	Freshness string `json:"freshness,omitempty" jsonschema:"only pages of the last day, week, month or year"`
}

type searchResult struct {
	Source  string             `json:"source,omitempty"`
	Results []websearch.Result `json:"results"`
	Note    string             `json:"note,omitempty"`
}

func searchTool(options groupOptions) (capabilities.Tool, error) {
	client, err := websearch.New(websearch.Options{
		Provider: options.Search.Provider, APIKey: options.Search.APIKey, BaseURL: options.Search.BaseURL,
		Proxy: options.Proxy, Timeout: options.Timeout,
	})
	tool := capabilities.Define("web_search", "Search the web.", func(ctx context.Context, caller agent.Caller, args searchArgs) (searchResult, error) {
		found, err := client.Search(ctx, websearch.Query{Text: args.Query, Count: args.Count, Freshness: args.Freshness})
		return fitResults(found, caller.ResultLimit(maxResultBytes)), err
	})
	for _, age := range websearch.Freshnesses {
		tool.Schema.Properties["freshness"].Enum = append(tool.Schema.Properties["freshness"].Enum, age)
	}
	return tool.WithEffect(capabilities.Searches, capabilities.OutsideLinks).OnlyReads().SafeToRepeat(), err
}

// fitResults shortens each result, and leaves out those for which there is no room.
func fitResults(found []websearch.Result, limit int) searchResult {
	if len(found) == 0 {
		return searchResult{Results: []websearch.Result{}, Note: "nothing was found: try fewer or other words, or no freshness"}
	}
	result, room := searchResult{Source: outsiders, Results: []websearch.Result{}}, limit-searchEnvelopeBytes
	for _, r := range found {
		r.Title = plaintext.Cut(r.Title, maxTitle)
		r.Snippet = plaintext.Cut(plaintext.OneLine(r.Snippet), maxSnippet)
		encoded, _ := json.Marshal(r) // strings always encode
		if len(encoded) >= room {
			result.Note = "some results were left out for want of room"
			continue
		}
		result.Results, room = append(result.Results, r), room-len(encoded)-1
	}
	return result
}
