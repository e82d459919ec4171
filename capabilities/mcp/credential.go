package mcp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"skillgate/agent"
	"skillgate/capabilities/accounts"
)

// scopeError is a 403 that asks for more scopes. The server ran nothing.
type scopeError struct{ scopes string }

func (e scopeError) Error() string { return "the account lacks the scopes " + e.scopes }

// credential is one stored account as the SDK's transport uses it.
type credential struct {
	accounts *accounts.Manager
	service  string
	// caller is anyone whose calls use the account, and id tells it from a later one of theirs.
	caller agent.Caller
	id     int64

	mu sync.Mutex
	// onTrial is a token that was fetched after a 401, until the server takes or rejects it.
	onTrial string
}

var _ auth.OAuthHandler = (*credential)(nil)

// TokenSource reads the store for each request, so it sees another node's refresh, and a /disconnect.
func (c *credential) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	account, err := c.accounts.Account(ctx, c.service, c.caller)
	if err == nil && account.ID != c.id {
		err = accounts.ErrNotConnected
	}
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: account.Access}), err
}

// Authorize renews the token after a 401, and the SDK then sends the request once more.
func (c *credential) Authorize(ctx context.Context, request *http.Request, response *http.Response) error {
	defer response.Body.Close()
	if response.StatusCode == http.StatusForbidden {
		if challenge := bearerChallenge(response); challenge["error"] == "insufficient_scope" {
			return scopeError{challenge["scope"]}
		}
		return errors.New("it answered 403: the account is not allowed this")
	}
	account, err := c.accounts.Renew(ctx, c.service, c.caller, bearer(request))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onTrial = account.Access
	return err
}

// observe drops the account if the server rejects even a new token.
func (c *credential) observe(request *http.Request, status int) error {
	c.mu.Lock()
	decisive := c.onTrial != "" && c.onTrial == bearer(request) && request.Method == http.MethodPost
	if decisive {
		c.onTrial = ""
	}
	c.mu.Unlock()
	if !decisive || status != http.StatusUnauthorized {
		return nil
	}
	slog.Warn("a server rejects an account even after a refresh, so it is removed", "server", c.service)
	return cmp.Or(c.accounts.Drop(request.Context(), accounts.Account{ID: c.id}), accounts.ErrNotConnected)
}

func bearer(request *http.Request) string {
	return strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
}

// clientCredential is the SDK's client credentials grant, made safe for calls side by side.
type clientCredential struct {
	mu      sync.Mutex
	handler *extauth.ClientCredentialsHandler
}

func (p *Pool) newClientCredential(server Server) (*clientCredential, error) {
	handler, err := extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{
		Credentials: &oauthex.ClientCredentials{ClientID: server.OAuth.ClientID, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: server.OAuth.ClientSecret}},
		HTTPClient:  p.oauthClient(server),
	})
	return &clientCredential{handler: handler}, err
}

func (c *clientCredential) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.handler.TokenSource(ctx)
}

func (c *clientCredential) Authorize(ctx context.Context, request *http.Request, response *http.Response) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.handler.Authorize(context.WithoutCancel(ctx), request, response) // it keeps ctx for later tokens
}

// recentTokens are the last few that went to a server, which might repeat them in an answer.
type recentTokens struct {
	mu     sync.Mutex
	tokens []string
}

func (r *recentTokens) note(token string) {
	const kept = 8
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.tokens, token) {
		r.tokens = append(r.tokens[max(len(r.tokens)-kept+1, 0):], token)
	}
}

func (r *recentTokens) addTo(found secrets) secrets {
	r.mu.Lock()
	defer r.mu.Unlock()
	found.add("oauth token", r.tokens...)
	return found
}

// hideSecrets is Server.hideSecrets, and masks the tokens too.
func (s *source) hideSecrets(text string) string {
	return s.server.hideSecrets(s.tokens.addTo(secrets{}).hide(text))
}

// resultMask masks the secrets in what a server says when all is well.
func (s *source) resultMask() func(string) string {
	return s.tokens.addTo(s.server.resultSecrets()).replacer().Replace
}
