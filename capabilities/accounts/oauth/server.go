// Package oauth signs in to MCP servers and APIs: it finds the authorization server, registers
// the bot, and runs the code flow for package accounts, or the client credentials grant.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/config"
	"skillgate/internal/confine/address"
	"skillgate/internal/platforms/known"
	"skillgate/internal/remote"
)

const maxAnswerBytes = 1 << 20

// Server is something that takes OAuth tokens.
type Server struct {
	// Name is what /connect takes, Group has its tools, and Key is that of Settings in the config.
	Name, Group, Key string
	URL              string
	Settings         config.OAuth
	// AskMCP is set for an MCP server. It sends a request without a token, and returns the refusal.
	AskMCP func(ctx context.Context) (Challenge, error)

	Accounts *accounts.Manager
	// Guarded carries the requests to addresses that the server names. Nil refuses them.
	Guarded http.RoundTripper
	Timeout time.Duration
	// Hide takes the server's secrets out of an error's text.
	Hide func(string) string
}

// ServiceName is what /connect takes for a server. The name feishu is that of the platform's own accounts.
func ServiceName(server, groupPrefix string) string {
	if server == string(known.Feishu) {
		return groupPrefix + server
	}
	return server
}

// Service describes the server to the accounts' manager.
func (s Server) Service() accounts.Service {
	return accounts.Service{
		Name: s.Name, Shared: s.Settings.Per == "bot", Groups: []string{s.Group}, Audience: s.URL + " " + s.Settings.ClientID, Flow: codeFlow{s},
	}
}

// SignInHost goes as far as it can without an account, and returns the host at which people sign in.
func (s Server) SignInHost(ctx context.Context, challenge Challenge) (string, error) {
	found, err := s.discover(ctx, challenge)
	if err != nil {
		return "", s.hide(err)
	}
	if s.Settings.ClientID == "" && found.meta.RegistrationEndpoint == "" {
		return "", fmt.Errorf("it does not let clients register themselves, so it needs %s.client_id", s.Key)
	}
	endpoint, err := url.Parse(cmp.Or(found.meta.AuthorizationEndpoint, found.meta.Issuer))
	if err != nil {
		return "", s.hide(err)
	}
	return endpoint.Host, nil
}

// Challenge is what a refusal's WWW-Authenticate header says.
type Challenge struct{ Error, Scope, ResourceMetadata string }

// ChallengeOf is empty for a response without a well-formed Bearer challenge.
func ChallengeOf(response *http.Response) Challenge {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // a malformed one says nothing
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return Challenge{Error: c.Params["error"], Scope: c.Params["scope"], ResourceMetadata: c.Params["resource_metadata"]}
		}
	}
	return Challenge{}
}

// scopeError is a 403 that asks for more scopes. The server ran nothing.
type scopeError struct{ scopes string }

func (e scopeError) Error() string { return "the account lacks the scopes " + e.scopes }

// LackingScopes returns an error that NeedsSignIn if a response asks for more scopes, and otherwise nil.
func LackingScopes(response *http.Response) error {
	if challenge := ChallengeOf(response); response.StatusCode == http.StatusForbidden && challenge.Error == "insufficient_scope" {
		return scopeError{challenge.Scope}
	}
	return nil
}

// NeedsSignIn reports whether a new sign-in could resolve an error.
func NeedsSignIn(err error) bool {
	return errors.Is(err, accounts.ErrNotConnected) || errors.As(err, new(scopeError))
}

// SignInAfter returns the sign-in for an error that NeedsSignIn.
func (s Server) SignInAfter(err error, caller agent.Caller) *capabilities.SignInError {
	lacking, lacks := errors.AsType[scopeError](err)
	return &capabilities.SignInError{
		Message: s.Accounts.Missing(s.Name, caller, s.Group),
		Invite: func(ctx context.Context) string {
			if !lacks {
				return s.Accounts.Invite(ctx, s.Name, caller, "")
			}
			account, _ := s.Accounts.Account(ctx, s.Name, caller) // without one, nothing was asked for yet
			asked := scopesOf(account.Data)
			isNew := func(scope string) bool { return !slices.Contains(asked, scope) }
			// Another link would ask for the same again, and so on for ever.
			if len(s.Settings.Scopes) > 0 || !slices.ContainsFunc(strings.Fields(lacking.scopes), isNew) {
				return fmt.Sprintf("the %s account lacks the scopes %.200q, which were not granted or which oauth.scopes leaves out", s.Name, lacking.scopes)
			}
			return "the account lacks a permission for this, so " + s.Accounts.Invite(ctx, s.Name, caller, lacking.scopes)
		},
	}
}

func (s Server) client() *http.Client {
	transport := guardedTransport{configured: []string{s.URL, s.Settings.Issuer, s.Settings.TokenURL}, others: s.Guarded}
	return &http.Client{Transport: transport, Timeout: s.Timeout, CheckRedirect: remote.StayOnHost}
}

// guardedTransport reaches the hosts that the operator configured as any call does. Every
// other one was named by a server, and must pass the address rule. No configured header is sent.
type guardedTransport struct {
	configured []string
	others     http.RoundTripper
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := t.others
	for _, text := range t.configured {
		if own, err := url.Parse(text); err == nil && own.Host != "" && remote.SameOrigin(own, request.URL) {
			transport = http.DefaultTransport
		}
	}
	if transport == nil {
		return nil, address.ErrNotPublic
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}
