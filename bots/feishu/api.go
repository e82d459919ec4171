package feishu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
)

// api calls the Open Platform through the SDK's core, which links none of its
// services. It keeps the tenant token itself: the SDK's cache is shared by the
// process and goes on serving a token that was revoked.
type api struct {
	config   larkcore.Config
	http     *http.Client
	token    atomic.Pointer[tenantToken]
	renewing chan struct{} // a lock that a caller can stop waiting for
}

type tenantToken struct {
	value   string
	renewAt time.Time
}

// envelope is the shape of most answers.
type envelope[T any] struct {
	Data T `json:"data"`
}

func newAPI(baseURL, appID, appSecret string) *api {
	transport := http.DefaultTransport.(*http.Transport).Clone() // honours HTTPS_PROXY
	transport.MaxIdleConnsPerHost = 16
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: callTimeout}
	client := &http.Client{Transport: transport, Timeout: transferTimeout}
	return &api{
		http:     client,
		renewing: make(chan struct{}, 1),
		config: larkcore.Config{
			BaseUrl: baseURL, AppId: appID, AppSecret: appSecret, HttpClient: client,
			Logger: silentLogger{}, Serializable: &larkcore.DefaultSerialization{},
		},
	}
}

// call makes a request as the app and decodes the answer into result, unless that is nil.
// path follows /open-apis and is already escaped.
func (c *api) call(ctx context.Context, method, path string, body, result any) error {
	return c.authorized(ctx, func(token string) error {
		return c.request(ctx, method, "/open-apis"+path, body, result, larkcore.WithTenantAccessToken(token))
	})
}

// authorized runs do with the tenant token, and once more with a new one if that was stale.
func (c *api) authorized(ctx context.Context, do func(token string) error) error {
	for retried := false; ; retried = true {
		token, err := c.tenantToken(ctx)
		if err != nil {
			return err
		}
		if err = do(token.value); retried || !hasCode(err, staleTokenCodes...) {
			return err
		}
		c.token.CompareAndSwap(token, nil)
	}
}

func (c *api) tenantToken(ctx context.Context) (*tenantToken, error) {
	select {
	case c.renewing <- struct{}{}:
		defer func() { <-c.renewing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token := c.token.Load(); token != nil && time.Now().Before(token.renewAt) {
		return token, nil
	}
	var granted larkcore.TenantAccessTokenResp
	credentials := larkcore.SelfBuiltTenantAccessTokenReq{AppID: c.config.AppId, AppSecret: c.config.AppSecret}
	err := c.request(ctx, http.MethodPost, larkcore.TenantAccessTokenInternalUrlPath, credentials, &granted)
	// The cause is flattened, so that it is never taken for the refusal of a message.
	switch {
	case hasCode(err, badCredentialCodes...):
		return nil, fmt.Errorf("%w (%s)", errCredentials, err.Error())
	case err != nil:
		return nil, errors.New("getting a Feishu token: " + err.Error())
	}
	lifetime := time.Duration(granted.Expire)*time.Second - tokenMargin
	token := &tenantToken{value: granted.TenantAccessToken, renewAt: time.Now().Add(lifetime)}
	c.token.Store(token)
	return token, nil
}

func (c *api) request(ctx context.Context, method, path string, body, result any, options ...larkcore.RequestOptionFunc) error {
	if _, upload := body.(*larkcore.Formdata); !upload {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	response, err := larkcore.Request(ctx, &larkcore.ApiReq{HttpMethod: method, ApiPath: path, Body: body}, &c.config, options...)
	if err != nil {
		return fmt.Errorf("calling Feishu: %w", err)
	}
	if err := failureIn(response.StatusCode, response.Header, response.RawBody); err != nil || result == nil {
		return err
	}
	return json.Unmarshal(response.RawBody, result)
}

// silentLogger drops the SDK's log, which can hold tokens and bodies. Failures come back as errors.
type silentLogger struct{}

func (silentLogger) Debug(context.Context, ...any) {}
func (silentLogger) Info(context.Context, ...any)  {}
func (silentLogger) Warn(context.Context, ...any)  {}
func (silentLogger) Error(context.Context, ...any) {}

// jsonText encodes a value of this package's own types, which cannot fail.
func jsonText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // cards are full of entities, and their size is limited
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
