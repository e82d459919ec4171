package web

import (
	"context"
	"errors"
	"fmt"

	"skillgate/capabilities/web/websearch"
	"skillgate/config"
	"skillgate/internal/confine/browser"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
)

// searchProbes tries the search service with one query, if there is a service.
func searchProbes(c *config.Config) []check.Probe {
	search := c.Web.Search
	if search.Provider == "" {
		return nil
	}
	return []check.Probe{{Name: "search", Run: func(ctx context.Context, name string) []check.Finding {
		var results []websearch.Result
		client, err := websearch.New(websearch.Options{
			Provider: search.Provider, APIKey: search.APIKey, BaseURL: search.BaseURL, Proxy: c.Web.Proxy, Timeout: c.Web.Timeout,
		})
		if err == nil {
			results, err = client.Search(ctx, websearch.Query{Text: "Wikipedia", Count: 1})
		}
		switch {
		case errors.Is(err, websearch.ErrRateLimit):
			return []check.Finding{check.Warn(name, err.Error(), "If this lasts, look at the plan's limits, or at SearXNG's limiter.")}
		case err != nil:
			return []check.Finding{check.Fail(name, err.Error(), "Check web.search; docs/web.md says what each provider needs.")}
		case len(results) == 0:
			return []check.Finding{check.Warn(name, search.Provider+" found nothing for a common word", "Check which engines the service has on.")}
		}
		return []check.Finding{check.Pass(name, fmt.Sprint(search.Provider, " finds pages"))}
	}}}
}

// checkBrowser does not warn, since most pages need none.
func checkBrowser(ctx context.Context, c *config.Config) []check.Finding {
	const name = "rendering pages"
	chromium, err := browser.Find(ops.PrivatePaths(c))
	if err != nil {
		return []check.Finding{check.Skip(name, "off: "+err.Error())}
	}
	version, err := chromium.Version(ctx)
	if err != nil {
		return []check.Finding{check.Skip(name, "off: "+err.Error()+"; docs/shell.md says what the sandbox needs")}
	}
	return []check.Finding{check.Pass(name, version)}
}
