package websearch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"html"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// provider is one service's dialect.
type provider struct {
	// origin is empty for a service that operators run themselves, and that needs no key.
	origin, path string
	// A query goes in the URL's parameters, or else in a JSON body.
	parameters func(Query) url.Values
	body       func(Query) any
	// keyHeader carries the bare key. Without one, the key is a bearer token.
	keyHeader string
	// refusals holds the statuses to which the service gives a meaning of its own.
	refusals map[int]error
	// limited, if set, explains a 429 that names no time to wait.
	limited error
	results func(reply []byte) ([]Result, error)
}

var providers = map[string]provider{
	"searxng": {
		path: "/search",
		parameters: func(q Query) url.Values {
			return url.Values{"q": {q.Text}, "format": {"json"}, "time_range": {q.Freshness}}
		},
		refusals: map[int]error{http.StatusForbidden: errors.New("SearXNG refuses to answer in JSON: the operator must add json to search.formats in its settings.yml")},
		limited: errors.New("SearXNG's limiter blocks this bot, and waiting will not help: the operator must set server.limiter to false " +
			"in its settings.yml, or add the bot's address to pass_ip in its limiter.toml"),
		results: plainResults,
	},
	"brave": {
		origin: "https://api.search.brave.com", path: "/res/v1/web/search", keyHeader: "X-Subscription-Token",
		parameters: func(q Query) url.Values {
			freshness := map[string]string{"day": "pd", "week": "pw", "month": "pm", "year": "py"}[q.Freshness]
			return url.Values{"q": {q.Text}, "count": {strconv.Itoa(q.Count)}, "freshness": {freshness}}
		},
		results: braveResults,
	},
	"tavily": {
		origin: "https://api.tavily.com", path: "/search",
		body: func(q Query) any {
			return struct {
				Query      string `json:"query"`
				MaxResults int    `json:"max_results"`
				TimeRange  string `json:"time_range,omitempty"`
			}{q.Text, q.Count, q.Freshness}
		},
		refusals: map[int]error{432: errQuota, 433: errQuota},
		results:  plainResults,
	},
	"bocha": {
		origin: "https://api.bochaai.com", path: "/v1/web-search",
		body: func(q Query) any {
			return struct {
				Query     string `json:"query"`
				Count     int    `json:"count"`
				Summary   bool   `json:"summary"`
				Freshness string `json:"freshness,omitempty"`
			}{q.Text, q.Count, true, map[string]string{"day": "oneDay", "week": "oneWeek", "month": "oneMonth", "year": "oneYear"}[q.Freshness]}
		},
		refusals: map[int]error{http.StatusForbidden: errors.New("the search service refuses the account, most likely for want of credit: the operator must check its balance and web.search.api_key")},
		results:  bochaResults,
	},
}

// encode gives a query's method, URL parameters and body.
func (p provider) encode(q Query) (method, parameters string, body io.Reader) {
	if p.body != nil {
		encoded, _ := json.Marshal(p.body(q)) // plain fields always encode
		return http.MethodPost, "", bytes.NewReader(encoded)
	}
	values := p.parameters(q)
	for name := range values {
		if values.Get(name) == "" {
			values.Del(name)
		}
	}
	return http.MethodGet, values.Encode(), nil
}

// plainResults reads SearXNG's replies and Tavily's.
func plainResults(body []byte) (results []Result, err error) {
	var reply struct {
		Results []struct {
			Title, URL, Content string
		}
		Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	}
	if json.Unmarshal(body, &reply) != nil || reply.Results == nil {
		return nil, errUnreadable
	}
	if len(reply.Results) == 0 && len(reply.Unresponsive) > 0 {
		return nil, errors.New("nothing was found, but some of SearXNG's engines did not answer, perhaps for a rate limit: try again later")
	}
	for _, found := range reply.Results {
		results = append(results, Result{found.Title, found.URL, found.Content})
	}
	return results, nil
}

// braveResults allows for a reply without "web", which is how Brave says that it found nothing.
func braveResults(body []byte) (results []Result, err error) {
	var reply struct {
		Type string
		Web  struct {
			Results []struct{ Title, URL, Description string }
		}
	}
	if json.Unmarshal(body, &reply) != nil || reply.Type != "search" && reply.Web.Results == nil {
		return nil, errUnreadable
	}
	unmark := strings.NewReplacer("<strong>", "", "</strong>", "")
	for _, found := range reply.Web.Results {
		results = append(results, Result{html.UnescapeString(unmark.Replace(found.Title)), found.URL, html.UnescapeString(unmark.Replace(found.Description))})
	}
	return results, nil
}

// bochaResults heeds the status that the body repeats, as a number or a string.
func bochaResults(body []byte) (results []Result, err error) {
	var reply struct {
		Code json.Number
		Data *struct {
			WebPages struct {
				Value []struct{ Name, URL, Snippet, Summary string }
			}
		}
	}
	if json.Unmarshal(body, &reply) != nil {
		return nil, errUnreadable
	}
	if code, _ := reply.Code.Int64(); code >= http.StatusBadRequest {
		return nil, statusError(code)
	}
	if reply.Data == nil {
		return nil, errUnreadable
	}
	for _, found := range reply.Data.WebPages.Value {
		results = append(results, Result{found.Name, found.URL, cmp.Or(found.Summary, found.Snippet)})
	}
	return results, nil
}
