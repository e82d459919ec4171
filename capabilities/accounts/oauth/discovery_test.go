package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/capabilities/accounts"
	"skillgate/config"
)

// provider is an MCP server whose authorization server is at /tenant on its own host.
type provider struct {
	url        string
	meta       oauthex.AuthServerMeta
	registered oauthex.ClientRegistrationMetadata
}

func startProvider(t *testing.T) *provider {
	p := new(provider)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var answer any
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case resourceMetadataPath + "/mcp":
			answer = oauthex.ProtectedResourceMetadata{Resource: p.url + "/mcp", AuthorizationServers: []string{p.url + "/tenant"}, ScopesSupported: []string{"read", "write"}}
		case "/tenant" + openIDMetadataPath:
			answer = p.meta
		case "/register":
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&p.registered))
			w.WriteHeader(http.StatusCreated)
			answer = &oauthex.ClientRegistrationResponse{ClientID: "made"}
		default:
			w.WriteHeader(http.StatusNotFound)
		}
		assert.NoError(t, json.NewEncoder(w).Encode(answer))
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	p.meta = oauthex.AuthServerMeta{
		Issuer: p.url + "/tenant", AuthorizationEndpoint: p.url + "/authorize", TokenEndpoint: p.url + "/token", RegistrationEndpoint: p.url + "/register",
		CodeChallengeMethodsSupported: []string{"S256"},
	}
	return p
}

// link returns the query of a sign-in link, which is never opened.
func (p *provider) link(t *testing.T, settings config.OAuth) (url.Values, error) {
	server := Server{
		Key: "mcp.x.oauth", URL: p.url + "/mcp", Settings: settings, Hide: func(string) string { return "masked" },
		AskMCP: func(context.Context) (Challenge, error) { return Challenge{}, nil },
	}
	link, err := codeFlow{server}.Begin(t.Context(), accounts.Start{State: "s", RedirectURL: "https://bot.example.org/oauth/callback"})
	address, malformed := url.Parse(link.URL)
	require.NoError(t, malformed)
	return address.Query(), err
}

func TestAServerThatBreaksTheRulesNamesTheSettingThatMakesItWork(t *testing.T) {
	for name, change := range map[string]func(*provider){
		"other than its own address": func(p *provider) { p.meta.Issuer = p.url },
		"does not advertise PKCE":    func(p *provider) { p.meta.CodeChallengeMethodsSupported = nil },
	} {
		p := startProvider(t)
		change(p)
		_, err := p.link(t, config.OAuth{})
		assert.True(t, errors.As(err, new(accounts.SetupError)), name)
		assert.ErrorContains(t, err, name)
		assert.ErrorContains(t, err, `set mcp.x.oauth.issuer to "`+p.meta.Issuer+`"`)

		for _, settings := range []config.OAuth{{Issuer: p.meta.Issuer}, {ClientID: "ours", AuthorizeURL: p.url + "/a", TokenURL: p.url + "/t"}} {
			query, err := p.link(t, settings)
			require.NoError(t, err, name)
			assert.Equal(t, []string{"S256", "read write"}, []string{query.Get("code_challenge_method"), query.Get("scope")})
		}
		_, err = p.link(t, config.OAuth{Issuer: p.url + "/another"})
		assert.ErrorContains(t, err, "no metadata names the issuer")
	}
}

func TestAnEndpointWithoutTLSIsRefused(t *testing.T) {
	p := startProvider(t)
	p.meta.TokenEndpoint = "http://login.invalid/token"
	_, err := p.link(t, config.OAuth{})
	assert.ErrorContains(t, err, "not https")
}

func TestTheScopesOfALinkAreRegisteredWithItsClient(t *testing.T) {
	p := startProvider(t)
	p.meta.ScopesSupported = []string{"offline_access"}
	query, err := p.link(t, config.OAuth{})
	require.NoError(t, err)
	assert.Equal(t, "offline_access read write", query.Get("scope"))
	assert.Equal(t, query.Get("scope"), p.registered.Scope)
}

func TestGoogleAloneIsAskedForOfflineAccess(t *testing.T) {
	p := startProvider(t)
	query, err := p.link(t, config.OAuth{Params: map[string]string{"audience": "api"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"", "", "api"}, []string{query.Get("access_type"), query.Get("prompt"), query.Get("audience")})

	p.meta.AuthorizationEndpoint = "https://accounts.google.com/o/oauth2/v2/auth"
	query, err = p.link(t, config.OAuth{})
	require.NoError(t, err)
	assert.Equal(t, []string{"offline", "consent"}, []string{query.Get("access_type"), query.Get("prompt")})
}
