package oauth

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// ClientCredential signs in by the client's secret alone. Its token is kept in memory only.
type ClientCredential struct {
	server Server

	mu sync.Mutex
	// challenge is the server's last refusal, with the scopes of all so far.
	challenge Challenge
	token     *oauth2.Token
}

var _ auth.OAuthHandler = (*ClientCredential)(nil)

// NewClientCredential contacts nothing.
func (s Server) NewClientCredential() *ClientCredential { return &ClientCredential{server: s} }

// Token returns an access token other than stale, which the server has rejected. Stale may be empty.
func (c *ClientCredential) Token(ctx context.Context, stale string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.token.Valid() || c.token.AccessToken == stale {
		token, err := c.fetch(ctx)
		if err != nil {
			return "", c.server.hide(err)
		}
		c.token = token
	}
	return c.token.AccessToken, nil
}

func (c *ClientCredential) fetch(ctx context.Context) (*oauth2.Token, error) {
	found, err := c.server.discover(ctx, c.challenge)
	if err != nil {
		return nil, err
	}
	settings := c.server.Settings
	request := clientcredentials.Config{
		ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, TokenURL: found.meta.TokenEndpoint, Scopes: found.scopes,
		EndpointParams: url.Values{},
	}
	if len(settings.Scopes) > 0 {
		request.Scopes = settings.Scopes
	}
	if slices.Contains(found.meta.TokenEndpointAuthMethodsSupported, "client_secret_post") {
		request.AuthStyle = oauth2.AuthStyleInParams
	}
	for name, value := range settings.Params {
		request.EndpointParams.Set(name, value)
	}
	return request.Token(context.WithValue(ctx, oauth2.HTTPClient, c.server.client()))
}

// TokenSource is nil until an MCP server has refused a request, since that refusal says where to sign in.
func (c *ClientCredential) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	c.mu.Lock()
	begun := c.token != nil
	c.mu.Unlock()
	if !begun {
		return nil, nil
	}
	token, err := c.Token(ctx, "")
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), err
}

// Authorize gets a new token after a refusal, and the MCP SDK then sends the request once more.
func (c *ClientCredential) Authorize(ctx context.Context, request *http.Request, response *http.Response) error {
	defer response.Body.Close()
	challenge := ChallengeOf(response)
	c.mu.Lock()
	challenge.Scope = strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(c.challenge.Scope+" "+challenge.Scope))), " ")
	c.challenge = challenge
	c.mu.Unlock()
	_, err := c.Token(ctx, Bearer(request))
	return err
}
