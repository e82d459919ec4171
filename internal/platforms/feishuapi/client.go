// Package feishuapi is what the Feishu adapter and the Feishu tools share: the
// HTTP client under the SDK's generated services, its errors, and the table of scopes.
//
// The SDK's root client is never used. It links all 132 services, and its token
// cache is shared by the process and goes on serving a token that was revoked.
package feishuapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
)

const (
	callTimeout     = 30 * time.Second
	transferTimeout = 5 * time.Minute
	// tokenMargin is how long before its end a tenant token is renewed.
	tokenMargin = 3 * time.Minute
	// maxAnswerBytes holds Feishu's largest answer, 10 MB of text, with its escapes.
	maxAnswerBytes = 32 << 20
	maxErrorBytes  = 1 << 20
)

// Client calls the Open Platform for one self-built app.
type Client struct {
	BaseURL, AppID, AppSecret string
	// HTTP honours HTTPS_PROXY, and adds no token.
	HTTP *http.Client

	token    atomic.Pointer[tenantToken]
	renewing chan struct{} // a lock that a caller can stop waiting for
}

type tenantToken struct {
	value   string
	renewAt time.Time
}

// New makes no request.
func New(baseURL, appID, appSecret string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: callTimeout}
	return &Client{
		BaseURL: strings.TrimRight(baseURL, "/"), AppID: appID, AppSecret: appSecret,
		HTTP: &http.Client{Transport: transport, Timeout: transferTimeout}, renewing: make(chan struct{}, 1),
	}
}

// TokenSource returns an access token. rejected is the one that Feishu has just turned down, or "".
type TokenSource func(ctx context.Context, rejected string) (string, error)

// Sender makes one HTTP request. Every failure that the answer reports, also inside HTTP 200, is an *Error.
type Sender func(*http.Request) (*http.Response, error)

// Do makes a Sender the SDK's HTTP client.
func (s Sender) Do(request *http.Request) (*http.Response, error) { return s(request) }

// AsApp is the config for services that act as the app.
func (c *Client) AsApp() *larkcore.Config { return c.Config(c.With(c.TenantToken)) }

// Anonymous is the config for calls that carry their own credentials.
func (c *Client) Anonymous() *larkcore.Config { return c.Config(c.send) }

// Config is what a generated service's New takes. That service's calls need no
// token option and no check of Success, and the Data of their answers is never nil.
func (c *Client) Config(send Sender) *larkcore.Config {
	return &larkcore.Config{
		BaseUrl: c.BaseURL, AppId: c.AppID, AppSecret: c.AppSecret,
		HttpClient: send, Logger: silentLogger{}, Serializable: codec{},
	}
}

// With returns a Sender that signs each request with a token.
func (c *Client) With(tokens TokenSource) Sender { return authorized(tokens, c.send) }

// authorized sends a request with a token, and once more with a new one if that was stale.
func authorized(tokens TokenSource, send Sender) Sender {
	return func(request *http.Request) (*http.Response, error) {
		for rejected := ""; ; {
			token, err := tokens(request.Context(), rejected)
			if err != nil {
				return nil, err
			}
			attempt := request.Clone(request.Context())
			attempt.Header.Set("Authorization", "Bearer "+token)
			if request.GetBody != nil {
				if attempt.Body, err = request.GetBody(); err != nil {
					return nil, err
				}
			}
			response, err := send(attempt)
			if rejected != "" || !StaleToken(err) {
				return response, err
			}
			rejected = token
		}
	}
}

func (c *Client) send(request *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(request.Header.Get("Content-Type"), "multipart/") {
		ctx, cancel := context.WithTimeout(request.Context(), callTimeout)
		defer cancel()
		request = request.WithContext(ctx)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, fmt.Errorf("calling Feishu: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerBytes))
	if err != nil {
		return nil, fmt.Errorf("reading Feishu's answer: %w", err)
	}
	if err := failureIn(response, body); err != nil {
		return nil, err
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	whole.Header.Set("Content-Type", "application/json") // it is, and the SDK would quote the body otherwise
	return &whole, nil
}

// Download streams a file as the app; the SDK would hold it in memory whole. path is already escaped.
func (c *Client) Download(ctx context.Context, path string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.BaseURL+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := authorized(c.TenantToken, func(request *http.Request) (*http.Response, error) {
		response, err := c.HTTP.Do(request)
		if err != nil || response.StatusCode == http.StatusOK {
			return response, err
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return nil, failureIn(response, body)
	})(request)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// TenantToken is the app's TokenSource.
func (c *Client) TenantToken(ctx context.Context, rejected string) (string, error) {
	select {
	case c.renewing <- struct{}{}:
		defer func() { <-c.renewing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if token := c.token.Load(); token != nil && token.value != rejected && time.Now().Before(token.renewAt) {
		return token.value, nil
	}
	c.ForgetToken()
	var granted larkcore.TenantAccessTokenResp
	err := Call(ctx, c.Anonymous(), &larkcore.ApiReq{
		HttpMethod: http.MethodPost, ApiPath: larkcore.TenantAccessTokenInternalUrlPath,
		Body: larkcore.SelfBuiltTenantAccessTokenReq{AppID: c.AppID, AppSecret: c.AppSecret},
	}, &granted)
	// The cause is flattened, so that it is never taken for the refusal of the call that needed the token.
	switch {
	case HasCode(err, badCredentialCodes...):
		return "", fmt.Errorf("%w (%s)", ErrCredentials, err.Error())
	case err != nil:
		return "", errors.New("getting a Feishu token: " + err.Error())
	}
	lifetime := time.Duration(granted.Expire)*time.Second - tokenMargin
	c.token.Store(&tenantToken{value: granted.TenantAccessToken, renewAt: time.Now().Add(lifetime)})
	return granted.TenantAccessToken, nil
}

// ForgetToken makes the next call find out whether the credentials still hold.
func (c *Client) ForgetToken() { c.token.Store(nil) }

// HasToken reports whether the credentials worked when they were last tried.
func (c *Client) HasToken() bool { return c.token.Load() != nil }

// Call makes a request for which the SDK has no generated service, and decodes the whole answer into result.
func Call(ctx context.Context, config *larkcore.Config, request *larkcore.ApiReq, result any) error {
	response, err := larkcore.Request(ctx, request, config)
	if err != nil {
		return err
	}
	return json.Unmarshal(response.RawBody, result)
}

// Value reads one of the SDK's optional fields.
func Value[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// codec is JSON that gives every answer a Data, and keeps all the digits of untyped numbers.
type codec struct{}

func (codec) Serialize(value any) ([]byte, error) { return json.Marshal(value) }

func (codec) Deserialize(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	return json.Unmarshal([]byte(`{"data":{}}`), into)
}

// silentLogger drops the SDK's log, which can hold tokens and bodies. Failures come back as errors.
type silentLogger struct{}

func (silentLogger) Debug(context.Context, ...any) {}
func (silentLogger) Info(context.Context, ...any)  {}
func (silentLogger) Warn(context.Context, ...any)  {}
func (silentLogger) Error(context.Context, ...any) {}
