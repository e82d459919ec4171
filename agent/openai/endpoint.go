package openai

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/sashabaranov/go-openai"
	"golang.org/x/net/http/httpguts"

	"skillgate/internal/text/lazyregexp"
	"skillgate/internal/text/plaintext"
)

// httpClient is shared by all models, so that a reload strands no connections.
var httpClient = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 1024, 512
	// Without pings, retries would share the dead HTTP/2 connection that failed them.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	return &http.Client{
		Transport: transport,
		// A redirect would carry the operator's headers to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
})

// maskedKey matches a key that a provider quotes in part.
var maskedKey = lazyregexp.New(`\S*\*\*\*\S*`)

// endpoint is where requests go, and the secrets that go with them.
type endpoint struct {
	base    *url.URL // without the query, after which the SDK would put the path
	query   string
	key     string
	headers http.Header
	secrets []string // longest first
}

func newEndpoint(settings Provider) (endpoint, error) {
	base, err := url.Parse(settings.BaseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return endpoint{}, errors.New("base_url must be an http:// or https:// URL")
	}
	e := endpoint{base: base, key: strings.TrimSpace(settings.APIKey), headers: http.Header{}}
	if !httpguts.ValidHeaderFieldValue(e.key) {
		return endpoint{}, errors.New("api_key holds a control character")
	}
	password, _ := base.User.Password()
	e.secrets = []string{e.key, password}
	query := base.Query()
	for _, values := range query {
		e.secrets = append(e.secrets, values...)
	}
	for name, value := range settings.Headers {
		switch value = strings.TrimSpace(value); {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return endpoint{}, fmt.Errorf("headers: %q is not a valid HTTP header", name)
		case strings.EqualFold(name, "api-version"):
			query.Set("api-version", value)
		default:
			e.headers.Set(name, value)
			_, token, _ := strings.Cut(value, " ")
			e.secrets = append(e.secrets, value, token)
		}
	}
	// Hiding "1" would garble every message and protect nothing.
	e.secrets = slices.DeleteFunc(e.secrets, func(secret string) bool { return len(secret) < 4 })
	slices.SortFunc(e.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	e.query, base.RawQuery, base.Fragment = query.Encode(), "", ""
	return e, nil
}

// doer is the SDK's seam for its HTTP requests.
type doer func(*http.Request) (*http.Response, error)

func (d doer) Do(request *http.Request) (*http.Response, error) { return d(request) }

func (e endpoint) client(send doer) *sdk.Client {
	config := sdk.DefaultConfig(e.key)
	config.BaseURL, config.HTTPClient = e.base.String(), send
	return sdk.NewClientWithConfig(config)
}

// send turns a refusal into a *failure itself, because the SDK would drop its
// Retry-After and most of its body.
func (e endpoint) send(request *http.Request, maxBytes int64) (*http.Response, error) {
	request.URL.RawQuery = e.query
	maps.Copy(request.Header, e.headers)
	response, err := httpClient().Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the wrapper spells out the URL, query included
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		failed := refusal(response.StatusCode, body)
		failed.retryAfter = max(failed.retryAfter, retryAfter(response.Header))
		return nil, failed
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxBytes)
	return response, nil
}

// describe words a failure for the log: short, on one line and without secrets.
func (p *provider) describe(failed *failure) string {
	detail := failed.detail
	for _, secret := range p.secrets {
		detail = strings.ReplaceAll(detail, secret, "[hidden]")
	}
	detail = maskedKey().ReplaceAllString(detail, "[hidden]")
	return fmt.Sprintf("%s at %s: %.400s", p.Model, p.base.Host, plaintext.OneLine(detail))
}
