package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
)

// idleAfter is how long an account's connection stays open unused.
const idleAfter = 10 * time.Minute

// Services returns the servers that accounts are connected to.
func (p *Pool) Services() (services []accounts.Service) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.sources)) {
		if server := p.sources[name].server; server.needsAccount() {
			services = append(services, accounts.Service{
				Name: server.serviceName(), Shared: server.OAuth.Shared, Groups: []string{groupPrefix + name},
				Audience: server.URL + " " + server.OAuth.ClientID,
				Flow:     codeFlow{server: server, client: p.oauthClient(server)},
			})
		}
	}
	return services
}

// serviceName is what /connect takes. The name feishu is that of the platform's own accounts.
func (s Server) serviceName() string {
	if s.Name == string(agent.Feishu) {
		return groupPrefix + s.Name
	}
	return s.Name
}

// CheckSignIn tries a server without an account, and returns its HTTP status and the host at which people
// sign in. If the server answers 401 and a later step fails, ErrUnauthorized is among the causes.
func (p *Pool) CheckSignIn(ctx context.Context, server Server) (status int, host string, err error) {
	flow := codeFlow{server: server, client: p.oauthClient(server)}
	challenge, status, err := flow.challenge(ctx)
	if err == nil && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed) {
		err = fmt.Errorf("it answered %d, so this is not the address of an MCP server", status)
	}
	if err != nil {
		return status, "", flow.hide(err)
	}
	found, err := flow.follow(ctx, challenge)
	if err == nil && server.OAuth.ClientID == "" && found.meta.RegistrationEndpoint == "" {
		err = fmt.Errorf("it does not let clients register themselves, so it needs mcp.%s.oauth.client_id", server.Name)
	}
	var issuer *url.URL
	if err == nil {
		issuer, err = url.Parse(found.meta.Issuer)
	}
	switch {
	case err == nil:
		return status, issuer.Host, nil
	case status == http.StatusUnauthorized:
		return status, "", fmt.Errorf("%w, and nobody can sign in: %w", ErrUnauthorized, flow.hide(err))
	}
	return status, "", flow.hide(err)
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

func needsSignIn(err error) bool {
	return errors.Is(err, accounts.ErrNotConnected) || errors.As(err, new(scopeError))
}

// signInAfter returns the sign-in that would resolve an error, or nil.
func (s *source) signInAfter(err error, caller agent.Caller) *capabilities.SignInError {
	if !needsSignIn(err) {
		return nil
	}
	lacking, lacks := errors.AsType[scopeError](err)
	manager, service := s.pool.options.Accounts, s.server.serviceName()
	return &capabilities.SignInError{
		Message: manager.Missing(service, caller, groupPrefix+s.server.Name),
		Invite: func(ctx context.Context) string {
			if !lacks {
				return manager.Invite(ctx, service, caller, "")
			}
			account, _ := manager.Account(ctx, service, caller) // without one, nothing was asked for yet
			asked := scopesOf(account.Data)
			isNew := func(scope string) bool { return !slices.Contains(asked, scope) }
			// Another link would ask for the same again, and so on for ever.
			if len(s.server.OAuth.Scopes) > 0 || !slices.ContainsFunc(strings.Fields(lacking.scopes), isNew) {
				return fmt.Sprintf("the %s account lacks the scopes %.200q, which were not granted or which oauth.scopes leaves out", service, lacking.scopes)
			}
			return "the account lacks a permission for this, so " + manager.Invite(ctx, service, caller, lacking.scopes)
		},
	}
}

// forAccount returns an account's own source. It closes when it has been idle.
func (s *source) forAccount(id int64, caller agent.Caller) *source {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.byAccount[id]
	if own == nil {
		own = &source{pool: s.pool, server: s.server, names: s.names, pace: s.pace}
		own.life, own.end = context.WithCancel(s.life)
		own.account = &credential{
			accounts: s.pool.options.Accounts, service: s.server.serviceName(), id: id,
			caller: agent.Caller{Session: caller.Session, Speaker: caller.Speaker, Operator: caller.Operator},
		}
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
