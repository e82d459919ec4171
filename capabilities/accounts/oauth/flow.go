package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"skillgate/capabilities/accounts"
	"skillgate/internal/remote"
	"skillgate/internal/text/plaintext"
)

// codeFlow is the authorization code flow for one server. It is built from the MCP SDK's discovery and
// registration, and not on its AuthorizationCodeHandler, which holds a sign-in in one process's memory.
type codeFlow struct{ Server }

// grant is what a flow keeps with a link, and then with the account. Its JSON is a stored format.
type grant struct {
	ClientID string `json:"client_id"`
	// ClientSecret is set only for a client that registered itself. A configured one is read from the config.
	ClientSecret string   `json:"client_secret,omitempty"`
	Registered   bool     `json:"registered,omitempty"`
	BasicAuth    bool     `json:"basic_auth,omitempty"`
	TokenURL     string   `json:"token_url"`
	Resource     string   `json:"resource"`
	Scopes       []string `json:"scopes,omitempty"`

	// These belong to the link alone.
	Issuer      string `json:"issuer,omitempty"`
	SendsIssuer bool   `json:"sends_issuer,omitempty"`
	RedirectURL string `json:"redirect_url,omitempty"`
	Verifier    string `json:"verifier,omitempty"`
}

// Begin takes as its hint the scopes that a call lacked.
func (f codeFlow) Begin(ctx context.Context, start accounts.Start) (accounts.Link, error) {
	var challenge Challenge
	var err error
	if f.AskMCP != nil {
		if challenge, err = f.AskMCP(ctx); err != nil {
			return accounts.Link{}, f.hide(err)
		}
	}
	found, err := f.discover(ctx, challenge)
	if err != nil {
		return accounts.Link{}, f.hide(err)
	}
	g := grant{
		TokenURL: found.meta.TokenEndpoint, Resource: found.resource, Scopes: f.scopes(found, start),
		Issuer: found.meta.Issuer, SendsIssuer: found.meta.AuthorizationResponseIssParameterSupported,
		RedirectURL: start.RedirectURL, Verifier: oauth2.GenerateVerifier(),
	}
	if err := f.identify(ctx, found.meta, &g); err != nil {
		return accounts.Link{}, f.hide(err)
	}
	config := f.config(g)
	config.Endpoint.AuthURL = found.meta.AuthorizationEndpoint
	data, err := json.Marshal(g)
	options := append(asOptions(f.linkParameters(found)), oauth2.S256ChallengeOption(g.Verifier))
	return accounts.Link{URL: config.AuthCodeURL(start.State, options...), Data: data}, err
}

// linkParameters are what a link has beyond the usual. Google knows no scope offline_access: it gives
// a refresh token only for access_type=offline, and only when it has just asked for consent.
func (f codeFlow) linkParameters(found discovery) url.Values {
	parameters := resourceParameter(found.resource)
	if strings.HasPrefix(found.meta.AuthorizationEndpoint, "https://accounts.google.com/") {
		parameters.Set("access_type", "offline")
		parameters.Set("prompt", "consent")
	}
	for name, value := range f.Settings.Params {
		parameters.Set(name, value)
	}
	return parameters
}

func resourceParameter(resource string) url.Values {
	if resource == "" {
		return url.Values{}
	}
	return url.Values{"resource": {resource}}
}

func asOptions(parameters url.Values) (options []oauth2.AuthCodeOption) {
	for name := range parameters {
		options = append(options, oauth2.SetAuthURLParam(name, parameters.Get(name)))
	}
	return options
}

// scopes keeps those of the former account, so that asking for one more loses none.
func (f codeFlow) scopes(found discovery, start accounts.Start) []string {
	scopes := found.scopes
	if len(f.Settings.Scopes) > 0 {
		scopes = f.Settings.Scopes
	} else {
		scopes = slices.Concat(scopes, scopesOf(start.Former), strings.Fields(start.Hint))
	}
	if slices.Contains(found.meta.ScopesSupported, "offline_access") {
		scopes = append(slices.Clone(scopes), "offline_access")
	}
	return slices.Compact(slices.Sorted(strings.FieldsSeq(strings.Join(scopes, " "))))
}

// scopesOf returns the scopes that were asked for with an account.
func scopesOf(data json.RawMessage) []string {
	var g grant
	_ = json.Unmarshal(data, &g) // with no account there are none
	return g.Scopes
}

// identify fills in the configured client, or else registers one.
func (f codeFlow) identify(ctx context.Context, meta *oauthex.AuthServerMeta, g *grant) error {
	methods := meta.TokenEndpointAuthMethodsSupported
	if g.ClientID = f.Settings.ClientID; g.ClientID != "" {
		g.BasicAuth = f.Settings.ClientSecret != "" && !slices.Contains(methods, "client_secret_post")
		return nil
	}
	if meta.RegistrationEndpoint == "" {
		return f.needsClient(g.RedirectURL)
	}
	asked := &oauthex.ClientRegistrationMetadata{
		ClientName: "Skillgate", RedirectURIs: []string{g.RedirectURL}, ApplicationType: "web",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		Scope: strings.Join(g.Scopes, " "), // some servers refuse later what was not registered
	}
	if strings.HasPrefix(g.RedirectURL, "http://") {
		asked.ApplicationType = "native"
	}
	for _, method := range []string{"none", "client_secret_post", "client_secret_basic"} {
		if slices.Contains(methods, method) {
			asked.TokenEndpointAuthMethod = method
		}
	}
	registered, err := oauthex.RegisterClient(ctx, meta.RegistrationEndpoint, asked, f.client())
	if err != nil {
		return fmt.Errorf("registering as a client: %w", err)
	}
	g.ClientID, g.ClientSecret, g.Registered = registered.ClientID, registered.ClientSecret, true
	method := cmp.Or(registered.TokenEndpointAuthMethod, asked.TokenEndpointAuthMethod, "client_secret_basic")
	g.BasicAuth = g.ClientSecret != "" && method == "client_secret_basic"
	return nil
}

func (s Server) needsClient(redirectURL string) error {
	return accounts.SetupError(fmt.Sprintf("the server does not let clients register themselves: register one with the redirect address %s, and set %s.client_id", redirectURL, s.Key))
}

func (f codeFlow) config(g grant) oauth2.Config {
	config := oauth2.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, RedirectURL: g.RedirectURL, Scopes: g.Scopes,
		// The style is never left to trial, which would spend a code or refresh token that works once.
		Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
	if !g.Registered {
		config.ClientSecret = f.Settings.ClientSecret
	}
	if g.BasicAuth {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return config
}

// Exchange checks who answered, as RFC 9207 says, before it sends the code anywhere.
func (f codeFlow) Exchange(ctx context.Context, data json.RawMessage, query url.Values) (accounts.Token, error) {
	var g grant
	if err := json.Unmarshal(data, &g); err != nil {
		return accounts.Token{}, err
	}
	if issuer := query.Get("iss"); g.Issuer != "" && issuer != g.Issuer && (issuer != "" || g.SendsIssuer) {
		return accounts.Token{}, errors.New("the answer is not from the server that was asked")
	}
	config := f.config(g)
	token, err := config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, f.client()), query.Get("code"),
		append(asOptions(resourceParameter(g.Resource)), oauth2.VerifierOption(g.Verifier))...)
	if err != nil {
		return accounts.Token{}, f.hide(err)
	}
	g.Issuer, g.SendsIssuer, g.RedirectURL, g.Verifier = "", false, "", ""
	data, err = json.Marshal(g)
	return accounts.Token{Access: token.AccessToken, Refresh: token.RefreshToken, Expiry: token.Expiry, Data: data}, err
}

// Refresh goes through clientcredentials, the one part of x/oauth2 that can send the resource, which MCP requires.
func (f codeFlow) Refresh(ctx context.Context, former accounts.Token) (accounts.Token, error) {
	var g grant
	if err := json.Unmarshal(former.Data, &g); err != nil {
		return accounts.Token{}, err
	}
	config := f.config(g)
	request := clientcredentials.Config{
		ClientID: config.ClientID, ClientSecret: config.ClientSecret, TokenURL: g.TokenURL, AuthStyle: config.Endpoint.AuthStyle,
		EndpointParams: resourceParameter(g.Resource),
	}
	request.EndpointParams.Set("grant_type", "refresh_token")
	request.EndpointParams.Set("refresh_token", former.Refresh)
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, f.client()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && g.endedBy(refusal) {
		return accounts.Token{}, accounts.ErrRevoked
	} else if err != nil {
		return accounts.Token{}, f.hide(err)
	}
	return accounts.Token{Access: token.AccessToken, Refresh: token.RefreshToken, Expiry: token.Expiry}, nil
}

// endedBy reports whether a refusal to refresh is final. Servers word that in many ways, so it goes by the
// status. A configured client that is refused is the operator's to correct, and costs nobody their account.
func (g grant) endedBy(refusal *oauth2.RetrieveError) bool {
	switch status := refusal.Response.StatusCode; refusal.ErrorCode {
	case "invalid_client", "unauthorized_client":
		return g.Registered
	case "":
		return status == http.StatusBadRequest
	case "temporarily_unavailable", "server_error", "slow_down":
		return false
	default:
		return status < http.StatusInternalServerError && status != http.StatusTooManyRequests
	}
}

// hide keeps secrets out of an error. A token endpoint's own words may quote the request, so only its code is kept.
func (s Server) hide(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token endpoint answered %d %.40s", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	if setup, ok := errors.AsType[accounts.SetupError](err); ok {
		return setup // it names public addresses only, which the operator must copy
	}
	return errors.New(plaintext.Fit(s.Hide(err.Error()), remote.MaxError))
}
