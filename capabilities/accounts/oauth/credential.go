package oauth

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/oauth2"

	"skillgate/agent"
	"skillgate/capabilities/accounts"
)

// Credential is one stored account as the MCP SDK's transport uses it.
type Credential struct {
	accounts *accounts.Manager
	service  string
	// caller is anyone whose calls use the account, and id tells it from a later one of theirs.
	caller agent.Caller
	id     int64

	mu sync.Mutex
	// onTrial is a token that was fetched after a 401, until the server takes or rejects it.
	onTrial string
}

var _ auth.OAuthHandler = (*Credential)(nil)

// NewCredential stands for the account with this id, which the caller's calls use.
func (s Server) NewCredential(id int64, caller agent.Caller) *Credential {
	return &Credential{accounts: s.Accounts, service: s.Name, id: id, caller: agent.Caller{Session: caller.Session, Speaker: caller.Speaker, Operator: caller.Operator}}
}

// TokenSource reads the store for each request, so it sees another node's refresh, and a /disconnect.
func (c *Credential) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	account, err := c.accounts.Account(ctx, c.service, c.caller)
	if err == nil && account.ID != c.id {
		err = accounts.ErrNotConnected
	}
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: account.Access}), err
}

// Authorize renews the token after a 401, and the SDK then sends the request once more.
func (c *Credential) Authorize(ctx context.Context, request *http.Request, response *http.Response) error {
	defer response.Body.Close()
	if response.StatusCode == http.StatusForbidden {
		return cmp.Or(LackingScopes(response), errors.New("it answered 403: the account is not allowed this"))
	}
	account, err := c.accounts.Renew(ctx, c.service, c.caller, Bearer(request))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onTrial = account.Access
	return err
}

// Observe drops the account if the server rejects even a new token.
func (c *Credential) Observe(request *http.Request, status int) error {
	c.mu.Lock()
	decisive := c.onTrial != "" && c.onTrial == Bearer(request) && request.Method == http.MethodPost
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

// Bearer returns the token that a request carries.
func Bearer(request *http.Request) string {
	return strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
}
