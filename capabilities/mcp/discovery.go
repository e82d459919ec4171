package mcp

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

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"skillgate/internal/confine/address"
)

const (
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	serverMetadataPath   = "/.well-known/oauth-authorization-server"
	maxOAuthBytes        = 1 << 20
)

// discovery is what a server says about signing in to it.
type discovery struct {
	meta     *oauthex.AuthServerMeta
	resource string
	scopes   []string
}

// discover finds the authorization server, by the steps of the protocol's 2025-11-25 and 2025-03-26 versions.
func (f codeFlow) discover(ctx context.Context) (discovery, error) {
	challenge, _, err := f.challenge(ctx)
	if err != nil {
		return discovery{}, err
	}
	return f.follow(ctx, challenge)
}

// follow reads the metadata that a challenge leads to.
func (f codeFlow) follow(ctx context.Context, challenge map[string]string) (discovery, error) {
	described, err := f.describe(ctx, challenge["resource_metadata"])
	if err != nil {
		return discovery{}, err
	}
	found := discovery{resource: described.Resource, scopes: strings.Fields(challenge["scope"])}
	if len(found.scopes) == 0 {
		found.scopes = described.ScopesSupported
	}
	issuer := described.AuthorizationServers[0]
	base := strings.TrimSuffix(issuer, "/")
	if found.meta, err = auth.GetAuthServerMetadata(ctx, base, f.client); err != nil {
		if found.meta = f.metadataOfIssuerUnder(ctx, base); found.meta == nil {
			return discovery{}, fmt.Errorf("reading the authorization server's metadata: %w", err)
		}
	}
	if found.meta == nil {
		found.meta = &oauthex.AuthServerMeta{Issuer: issuer, AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token", RegistrationEndpoint: base + "/register"}
	}
	return found, nil
}

// metadataOfIssuerUnder reads an origin's metadata whose issuer is a path under that
// origin, as the protocol's 2025-03-26 version allowed. It is nil for any other.
func (f codeFlow) metadataOfIssuerUnder(ctx context.Context, origin string) *oauthex.AuthServerMeta {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin+serverMetadataPath, nil)
	if err != nil {
		return nil
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var unchecked oauthex.AuthServerMeta
	if json.NewDecoder(response.Body).Decode(&unchecked) != nil || !strings.HasPrefix(unchecked.Issuer, origin+"/") {
		return nil
	}
	meta, _ := oauthex.GetAuthServerMeta(ctx, origin+serverMetadataPath, unchecked.Issuer, f.client) // the caller reports its own error
	return meta
}

// challenge asks for the tools without a token, and returns the parameters of the refusal, if there is one.
func (f codeFlow) challenge(ctx context.Context) (params map[string]string, status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.server.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := relay{server: f.server}.client().Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, response.StatusCode, fmt.Errorf("the server answered %s", response.Status)
	}
	return bearerChallenge(response), response.StatusCode, nil
}

func bearerChallenge(response *http.Response) map[string]string {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // a malformed one says nothing
	for _, challenge := range challenges {
		if challenge.Scheme == "bearer" {
			return challenge.Params
		}
	}
	return nil
}

// describe reads the server's resource metadata, which must be about this very server, or
// else about its origin. Without any, the origin is taken to be the authorization server.
func (f codeFlow) describe(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	own, err := url.Parse(f.server.URL)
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
			described, err := oauthex.GetProtectedResourceMetadata(ctx, place, resource, f.client)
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
	return &oauthex.ProtectedResourceMetadata{Resource: origin + path, AuthorizationServers: []string{origin}}, nil
}

// guardedTransport reaches the address that the operator configured as any call does. Every
// other one was named by a server, and must pass the address rule. No configured header is sent.
type guardedTransport struct {
	serverURL string
	others    http.RoundTripper
}

func (p *Pool) oauthClient(server Server) *http.Client {
	return &http.Client{Transport: guardedTransport{server.URL, p.options.Discovery}, Timeout: server.Timeout, CheckRedirect: stayOnHost}
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := t.others
	if own, err := url.Parse(t.serverURL); err == nil && own.Scheme == request.URL.Scheme && strings.EqualFold(own.Host, request.URL.Host) {
		transport = http.DefaultTransport
	} else if transport == nil {
		return nil, address.ErrNotPublic
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxOAuthBytes)
	}
	return response, err
}
