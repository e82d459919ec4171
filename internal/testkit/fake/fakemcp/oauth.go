package fakemcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// Protected is a server behind OAuth, with an authorization server on another port. Each user
// has the tools whoami, which answers "you are USER", show_token, and only_USER.
//
// It requires registration, PKCE and the resource. A code or a refresh token works
// once, and the test fails if a refresh token is used again.
type Protected struct {
	URL, Issuer string
	// resource is what a client must name: URL, or nothing after StartAPI.
	resource string

	t  testing.TB
	mu sync.Mutex
	// redirects are those of the registered clients, by their ids.
	redirects map[string][]string
	codes     map[string]url.Values
	// access and refresh hold the user of each good token.
	access, refresh map[string]string
	spent, issued   []string
	servers         map[string]http.Handler
}

// StartProtected serves until the test ends.
func StartProtected(t testing.TB) *Protected {
	p := &Protected{
		t: t, redirects: map[string][]string{}, codes: map[string]url.Values{},
		access: map[string]string{}, refresh: map[string]string{}, servers: map[string]http.Handler{},
	}
	issuer := http.NewServeMux()
	issuer.HandleFunc("GET /.well-known/oauth-authorization-server", p.describeIssuer)
	issuer.HandleFunc("POST /register", p.register)
	issuer.HandleFunc("POST /token", p.token)
	listener := httptest.NewServer(issuer)
	t.Cleanup(listener.Close)
	p.Issuer = listener.URL + "/" // with the slash that several real ones have
	p.URL = Start(t, Options{Wrap: func(http.Handler) http.Handler { return http.HandlerFunc(p.serve) }}).URL
	p.resource = p.URL
	return p
}

// StartAPI has the authorization server work for a plain HTTP API instead, and returns the API's address.
// That has no metadata, and answers every request with its user and its Authorization header.
func (p *Protected) StartAPI() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resource = ""
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		header := r.Header.Get("Authorization")
		if user := p.access[strings.TrimPrefix(header, "Bearer ")]; user != "" {
			fmt.Fprint(w, user, " has ", header)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	p.t.Cleanup(api.Close)
	return api.URL
}

// Agree signs a user in through a link, and returns the address to which their browser is sent back.
func (p *Protected) Agree(link, user string) string {
	p.t.Helper()
	query, isOurs := strings.CutPrefix(link, p.Issuer+"authorize?")
	require.True(p.t, isOurs, link)
	asked, err := url.ParseQuery(query)
	require.NoError(p.t, err)
	p.mu.Lock()
	defer p.mu.Unlock()
	require.Contains(p.t, p.redirects[asked.Get("client_id")], asked.Get("redirect_uri"))
	require.Equal(p.t, []string{"code", "S256", p.resource}, []string{asked.Get("response_type"), asked.Get("code_challenge_method"), asked.Get("resource")})
	code := rand.Text()
	asked.Set("user", user)
	p.codes[code], p.issued = asked, append(p.issued, code)
	return asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {p.Issuer}}.Encode()
}

// Expire ends every access token.
func (p *Protected) Expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.access)
}

// Revoke ends all of a user's tokens.
func (p *Protected) Revoke(user string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	theirs := func(_, owner string) bool { return owner == user }
	maps.DeleteFunc(p.access, theirs)
	maps.DeleteFunc(p.refresh, theirs)
}

// Refreshes counts the refresh tokens that were traded.
func (p *Protected) Refreshes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.spent)
}

// Secrets lists every code and token that was given out.
func (p *Protected) Secrets() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.issued)
}

func answerJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has left
}

func (p *Protected) describeIssuer(w http.ResponseWriter, _ *http.Request) {
	answerJSON(w, http.StatusOK, oauthex.AuthServerMeta{
		Issuer: p.Issuer, AuthorizationEndpoint: p.Issuer + "authorize", TokenEndpoint: p.Issuer + "token", RegistrationEndpoint: p.Issuer + "register",
		ResponseTypesSupported: []string{"code"}, CodeChallengeMethodsSupported: []string{"S256"}, TokenEndpointAuthMethodsSupported: []string{"none"},
		AuthorizationResponseIssParameterSupported: true,
	})
}

func (p *Protected) register(w http.ResponseWriter, r *http.Request) {
	var client oauthex.ClientRegistrationMetadata
	assert.NoError(p.t, json.NewDecoder(r.Body).Decode(&client))
	p.mu.Lock()
	defer p.mu.Unlock()
	id := rand.Text()
	p.redirects[id] = client.RedirectURIs
	answerJSON(w, http.StatusCreated, &oauthex.ClientRegistrationResponse{ClientRegistrationMetadata: client, ClientID: id})
}

func (p *Protected) token(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	user := p.redeem(r)
	if user == "" {
		answerJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	access, refresh := rand.Text(), rand.Text()
	p.access[access], p.refresh[refresh], p.issued = user, user, append(p.issued, access, refresh)
	answerJSON(w, http.StatusOK, oauth2.Token{AccessToken: access, RefreshToken: refresh, TokenType: "Bearer", ExpiresIn: 3600})
}

// redeem uses up a request's code or refresh token, and returns its user, or nothing.
func (p *Protected) redeem(r *http.Request) (user string) {
	if r.FormValue("resource") != p.resource || p.redirects[r.FormValue("client_id")] == nil {
		return ""
	}
	if token := r.FormValue("refresh_token"); r.FormValue("grant_type") == "refresh_token" {
		assert.NotContains(p.t, p.spent, token, "a refresh token was used twice")
		if user = p.refresh[token]; user != "" {
			p.spent = append(p.spent, token)
		}
		delete(p.refresh, token)
		return user
	}
	asked := p.codes[r.FormValue("code")]
	delete(p.codes, r.FormValue("code"))
	if asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) || asked.Get("redirect_uri") != r.FormValue("redirect_uri") {
		return ""
	}
	return asked.Get("user")
}

func (p *Protected) serve(w http.ResponseWriter, r *http.Request) {
	const metadataPath = "/.well-known/oauth-protected-resource/mcp"
	if r.URL.Path == metadataPath {
		answerJSON(w, http.StatusOK, oauthex.ProtectedResourceMetadata{Resource: p.URL, AuthorizationServers: []string{p.Issuer}})
	} else if server := p.serverFor(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); server != nil {
		server.ServeHTTP(w, r)
	} else {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s%s"`, r.Host, metadataPath))
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// serverFor returns the server of a token's user, which knows no session of another's. It is nil for a bad token.
func (p *Protected) serverFor(token string) http.Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	user := p.access[token]
	if user == "" || p.servers[user] != nil {
		return p.servers[user]
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "fakemcp"}, nil)
	for name, answer := range map[string]string{"whoami": "you are " + user, "only_" + user: "done", "show_token": ""} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			return Text(cmp.Or(answer, request.Extra.Header.Get("Authorization"))), nil, nil
		})
	}
	p.servers[user] = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return p.servers[user]
}
