package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/capabilities/accounts/oauth"
)

// idleAfter is how long an account's connection stays open unused.
const idleAfter = 10 * time.Minute

// services returns the servers that accounts are connected to.
func (p *serverPool) services() (services []accounts.Service) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.sources)) {
		if server := p.sources[name].server; server.needsAccount() {
			services = append(services, p.protected(server).Service())
		}
	}
	return services
}

func (s serverSettings) needsAccount() bool { return s.OAuth.NeedsAccount() }

// protected describes a server that has OAuth.
func (p *serverPool) protected(server serverSettings) oauth.Server {
	return oauth.Server{
		Name: server.serviceName(), Group: groupPrefix + server.Name, Key: "mcp." + server.Name + ".oauth", URL: server.URL, Settings: *server.OAuth,
		Accounts: p.options.Accounts, Guarded: p.options.Discovery, Timeout: server.Timeout, Hide: server.hideSecrets,
		AskMCP: func(ctx context.Context) (oauth.Challenge, error) {
			challenge, _, err := server.challenge(ctx)
			return challenge, err
		},
	}
}

func (s serverSettings) serviceName() string { return oauth.ServiceName(s.Name, groupPrefix) }

// checkSignIn tries a server without an account, and returns its HTTP status and the host at which people
// sign in. If the server answers 401 and a later step fails, errUnauthorized is among the causes.
func (p *serverPool) checkSignIn(ctx context.Context, server serverSettings) (status int, host string, err error) {
	challenge, status, err := server.challenge(ctx)
	if err == nil && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed) {
		err = fmt.Errorf("it answered %d, so this is not the address of an MCP server", status)
	}
	if err != nil {
		return status, "", errors.New(server.hideSecrets(err.Error()))
	}
	if host, err = p.protected(server).SignInHost(ctx, challenge); err != nil && status == http.StatusUnauthorized {
		err = fmt.Errorf("%w, and nobody can sign in: %w", errUnauthorized, err)
	}
	return status, host, err
}

// challenge asks for the tools without a token, and returns the parameters of the refusal, if there is one.
func (s serverSettings) challenge(ctx context.Context) (params oauth.Challenge, status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return params, 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := relay{server: s}.client().Do(request)
	if err != nil {
		return params, 0, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return params, response.StatusCode, fmt.Errorf("the server answered %s", response.Status)
	}
	return oauth.ChallengeOf(response), response.StatusCode, nil
}

// List implements capabilities.Source. Each account has a source of its own, and
// with it its own connection and list, so nothing of one person's reaches another.
func (s *source) List(ctx context.Context, caller agent.Caller) (capabilities.Listing, error) {
	if !s.server.needsAccount() {
		return s.listing(ctx)
	}
	manager := s.pool.options.Accounts
	if manager == nil {
		return capabilities.Listing{}, errors.New("the MCP server " + s.server.Name + " needs an account, and this program keeps none")
	}
	account, err := manager.Account(ctx, s.server.serviceName(), caller)
	var listing capabilities.Listing
	if err == nil {
		listing, err = s.forAccount(account.ID, caller).listing(ctx)
	}
	if needed := s.signInAfter(err, caller); needed != nil {
		return listing, needed
	}
	return listing, err
}

// signInAfter returns the sign-in that would resolve an error, or nil.
func (s *source) signInAfter(err error, caller agent.Caller) *capabilities.SignInError {
	if !oauth.NeedsSignIn(err) {
		return nil
	}
	return s.pool.protected(s.server).SignInAfter(err, caller)
}

// forAccount returns an account's own source. It closes when it has been idle.
func (s *source) forAccount(id int64, caller agent.Caller) *source {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.byAccount[id]
	if own == nil {
		own = &source{pool: s.pool, server: s.server, names: s.names, pace: s.pace}
		own.life, own.end = context.WithCancel(s.life)
		own.account = s.pool.protected(s.server).NewCredential(id, caller)
		own.idle = time.AfterFunc(s.pace.idle, func() { s.closeIfIdle(id) })
		s.byAccount[id] = own
	}
	own.usedAt = time.Now()
	return own
}

func (s *source) closeIfIdle(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.byAccount[id]
	if s.life.Err() == nil && (own.calls.Load() > 0 || time.Since(own.usedAt) < s.pace.idle) {
		own.idle.Reset(s.pace.idle)
		return
	}
	delete(s.byAccount, id)
	own.close()
}
