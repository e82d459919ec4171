package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"skillgate/capabilities/accounts"
)

const (
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	serverMetadataPath   = "/.well-known/oauth-authorization-server"
	openIDMetadataPath   = "/.well-known/openid-configuration"
)

// discovery is what a server says about signing in to it.
type discovery struct {
	meta     *oauthex.AuthServerMeta
	resource string
	scopes   []string
}

// discover finds the authorization server, by the steps of MCP's 2025-11-25 and 2025-03-26 versions.
// What the operator has named goes before what the server says.
func (s Server) discover(ctx context.Context, challenge Challenge) (found discovery, err error) {
	settings := s.Settings
	described := &oauthex.ProtectedResourceMetadata{}
	if s.AskMCP != nil || settings.TokenURL+settings.Issuer == "" {
		if described, err = s.describe(ctx, challenge.ResourceMetadata); err != nil {
			return found, err
		}
	}
	found = discovery{resource: described.Resource, scopes: strings.Fields(challenge.Scope)}
	if len(found.scopes) == 0 {
		found.scopes = described.ScopesSupported
	}
	switch {
	case settings.TokenURL != "":
		found.meta = &oauthex.AuthServerMeta{Issuer: settings.Issuer, AuthorizationEndpoint: settings.AuthorizeURL, TokenEndpoint: settings.TokenURL}
		return found, nil
	case settings.Issuer != "":
		found.meta, err = s.namedIssuer(ctx, described.AuthorizationServers)
	default:
		found.meta, err = s.advertisedIssuer(ctx, described.AuthorizationServers[0])
	}
	if err != nil {
		return found, err
	}
	return found, s.checkEndpoints(found.meta)
}

// namedIssuer looks for the operator's issuer first where the server says, since a tenant's own metadata may lie there.
func (s Server) namedIssuer(ctx context.Context, advertised []string) (*oauthex.AuthServerMeta, error) {
	var failure error
	for _, place := range append(slices.Clip(advertised[:min(len(advertised), 1)]), s.Settings.Issuer) {
		meta, err := s.readMetadata(ctx, place)
		if meta != nil && sameIssuer(meta.Issuer, s.Settings.Issuer) {
			return meta, nil
		}
		failure = err
	}
	return nil, cmp.Or[error](failure, accounts.SetupError(fmt.Sprintf("no metadata names the issuer in %s.issuer: correct it, or set authorize_url and token_url there", s.Key)))
}

// advertisedIssuer holds a server to RFC 8414 and to PKCE, and otherwise says how the operator can vouch for it.
func (s Server) advertisedIssuer(ctx context.Context, issuer string) (*oauthex.AuthServerMeta, error) {
	base := strings.TrimSuffix(issuer, "/")
	meta, err := s.readMetadata(ctx, base)
	switch {
	case err != nil:
		return nil, err
	case meta == nil && s.AskMCP == nil:
		return nil, accounts.SetupError(fmt.Sprintf("it does not say where to sign in: set %s.issuer, or authorize_url and token_url there", s.Key))
	case meta == nil:
		return &oauthex.AuthServerMeta{Issuer: issuer, AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token", RegistrationEndpoint: base + "/register"}, nil
	case !sameIssuer(meta.Issuer, base) && !strings.HasPrefix(meta.Issuer, base+"/"): // the 2025-03-26 version allowed a path under it
		return nil, accounts.SetupError(fmt.Sprintf("its metadata names an issuer other than its own address; to trust that one, set %s.issuer to %.150q", s.Key, meta.Issuer))
	case len(meta.CodeChallengeMethodsSupported) == 0 && s.Settings.NeedsAccount():
		return nil, accounts.SetupError(fmt.Sprintf("it does not advertise PKCE; if it has it, as Entra ID and Cognito do, set %s.issuer to %.150q", s.Key, meta.Issuer))
	}
	return meta, nil
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// readMetadata returns nil if none of an issuer's well-known addresses has any.
func (s Server) readMetadata(ctx context.Context, issuer string) (*oauthex.AuthServerMeta, error) {
	parsed, err := url.Parse(strings.TrimSuffix(issuer, "/"))
	if err != nil || !isSafe(parsed) {
		return nil, accounts.SetupError(fmt.Sprintf("its authorization server has no https address: set %s.authorize_url and token_url", s.Key))
	}
	origin, path := parsed.Scheme+"://"+parsed.Host, parsed.EscapedPath()
	for _, place := range slices.Compact([]string{serverMetadataPath + path, openIDMetadataPath + path, path + openIDMetadataPath}) {
		if meta, err := s.getMetadata(ctx, origin+place); err != nil {
			return nil, fmt.Errorf("reading the authorization server's metadata: %w", err)
		} else if meta != nil {
			return meta, nil
		}
	}
	return nil, nil
}

func (s Server) getMetadata(ctx context.Context, address string) (*oauthex.AuthServerMeta, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := s.client().Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return nil, fmt.Errorf("the server answered %d", response.StatusCode)
	}
	var meta oauthex.AuthServerMeta
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&meta) != nil || meta.Issuer == "" {
		return nil, nil // some servers answer every address with their front page
	}
	return &meta, nil
}

// checkEndpoints keeps codes, secrets and tokens from travelling in the clear on a server's word.
func (s Server) checkEndpoints(meta *oauthex.AuthServerMeta) error {
	for _, endpoint := range []string{meta.AuthorizationEndpoint, meta.TokenEndpoint, meta.RegistrationEndpoint} {
		if parsed, err := url.Parse(endpoint); endpoint != "" && (err != nil || !isSafe(parsed)) {
			return accounts.SetupError(fmt.Sprintf("its metadata names an endpoint that is not https: set %s.authorize_url and token_url", s.Key))
		}
	}
	return nil
}

func isSafe(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname()) // a name is no loopback address
	return address.Scheme == "https" || address.Scheme == "http" && (ip.IsLoopback() || address.Hostname() == "localhost")
}

// describe reads the server's resource metadata, which must be about this very server, or
// else about its origin. Without any, the origin is taken to be the authorization server.
func (s Server) describe(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	own, err := url.Parse(s.URL)
	if err != nil {
		return nil, err
	}
	// Credentials and query are left out: they may hold keys, and the resource is shown in the link.
	origin, path := own.Scheme+"://"+own.Host, own.EscapedPath()
	var refusal error
	for _, place := range []string{named, origin + resourceMetadataPath + strings.TrimSuffix(path, "/"), origin + resourceMetadataPath} {
		if place == "" {
			continue
		}
		for _, resource := range slices.Compact([]string{origin + path, origin + strings.TrimSuffix(path, "/"), origin, origin + "/"}) {
			described, err := oauthex.GetProtectedResourceMetadata(ctx, place, resource, s.client())
			switch {
			case err == nil && len(described.AuthorizationServers) == 0:
				return nil, errors.New("its resource metadata names no authorization server")
			case err == nil:
				return described, nil
			case place == named:
				refusal = cmp.Or(refusal, err)
			}
		}
		if refusal != nil {
			return nil, fmt.Errorf("reading its resource metadata: %w", refusal)
		}
	}
	assumed := &oauthex.ProtectedResourceMetadata{AuthorizationServers: []string{origin}}
	if s.AskMCP != nil { // MCP requires the resource, and some other servers refuse it
		assumed.Resource = origin + path
	}
	return assumed, nil
}
