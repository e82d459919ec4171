package websearch

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/fake/fakesearch"
)

func search(t *testing.T, provider, address, key string, q Query) ([]Result, error) {
	client, err := New(Options{Provider: provider, APIKey: key, BaseURL: address, Timeout: time.Minute})
	require.NoError(t, err)
	return client.Search(t.Context(), q)
}

func TestEveryProviderFindsAndTellsItsFailuresApart(t *testing.T) {
	for provider, week := range map[string]string{"searxng": "week", "brave": "pw", "tavily": "week", "bocha": "oneWeek"} {
		t.Run(provider, func(t *testing.T) {
			address := fakesearch.Start(t, provider)
			results, err := search(t, provider, address, fakesearch.Key, Query{Text: "茶 & milk", Count: 1, Freshness: "week"})
			require.NoError(t, err)
			assert.Equal(t, []Result{{"茶 & milk", "https://example.org/0", "fresh: " + week}}, results)

			results, err = search(t, provider, address+providers[provider].path+"/", fakesearch.Key, Query{Text: fakesearch.Nothing})
			require.NoError(t, err)
			assert.Empty(t, results)

			for query, want := range map[string]string{
				fakesearch.Throttled: "rate limit is reached: try again in 7 s", fakesearch.Spent: "credit", fakesearch.Blank: "reply is empty", " ": "query must have",
			} {
				_, err = search(t, provider, address, fakesearch.Key, Query{Text: query})
				assert.ErrorContains(t, err, want)
			}
			if provider != "searxng" {
				_, err = search(t, provider, address, "wrong", Query{Text: "tea"})
				assert.Equal(t, errKey, err)
			}
		})
	}
}

func TestOddRepliesAreNotTakenForNoResults(t *testing.T) {
	for _, c := range []struct {
		provider   string
		status     int
		body, want string
	}{
		{"searxng", http.StatusForbidden, "", "search.formats"},
		{"searxng", http.StatusOK, `{"results":[],"unresponsive_engines":[["a","CAPTCHA"]]}`, "did not answer"},
		{"searxng", http.StatusTooManyRequests, "Too Many Requests", "server.limiter"},
		{"searxng", http.StatusOK, `<html>`, "not a list of results"},
		{"brave", http.StatusOK, `{}`, "not a list of results"},
		{"brave", http.StatusFound, "", "answered 302"},
		{"bocha", http.StatusOK, `{"code":"401","data":null}`, "rejected the API key"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		_, err := search(t, c.provider, server.URL, "key", Query{Text: "tea"})
		assert.ErrorContains(t, err, c.want)
		server.Close()
	}
}

func TestABaseURLMayHoldAnyStartOfTheAPIsPath(t *testing.T) {
	for _, given := range []string{"/gate", "/gate/", "/gate/res/v1", "/gate/res/v1/web/search"} {
		assert.Equal(t, "/gate/res/v1/web/search", completePath(given, "/res/v1/web/search"))
	}
}
