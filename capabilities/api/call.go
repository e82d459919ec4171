package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"

	"skillgate/agent"
	"skillgate/capabilities/accounts/oauth"
	"skillgate/internal/remote"
)

// mayHaveActed follows an error that leaves the outcome of a change unknown.
const mayHaveActed = "; the call may have taken effect, so check before repeating it"

// answer is a response with its body read.
type answer struct {
	*http.Response
	content []byte
}

// call sends a request once. With oauth it sends it again after a 401, which the API has not acted on.
func (o *operation) call(ctx context.Context, caller agent.Caller, arguments json.RawMessage) (agent.Result, error) {
	s := o.source
	secrets, stale := s.secrets(), ""
	for {
		request, err := o.newRequest(ctx, caller, arguments)
		if err != nil {
			return agent.Result{}, err
		}
		token, err := s.token(ctx, caller, stale)
		if err != nil {
			return agent.Result{}, s.notMade(ctx, caller, err)
		}
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
			secrets.Add("oauth token", token)
		}
		got, err := o.send(request)
		if err != nil {
			return agent.Result{}, o.explain(ctx, err, secrets)
		}
		if lacking := oauth.LackingScopes(got.Response); lacking != nil && s.settings.OAuth.NeedsAccount() {
			return agent.Result{}, s.notMade(ctx, caller, lacking)
		}
		// After a redirect the 401 is about the next request, and the first may have acted.
		redirected := got.Request.Response != nil
		if got.StatusCode != http.StatusUnauthorized || token == "" || stale != "" || redirected && !o.reads() {
			return o.result(ctx, caller, got, secrets)
		}
		stale = token
	}
}

// token returns the access token for a caller's call, and nothing without oauth. It is not stale, if that is given.
func (s *source) token(ctx context.Context, caller agent.Caller, stale string) (string, error) {
	switch manager := s.protected.Accounts; {
	case s.settings.OAuth == nil:
		return "", nil
	case s.client != nil:
		return s.client.Token(ctx, stale)
	case stale != "":
		account, err := manager.Renew(ctx, s.protected.Name, caller, stale)
		return account.Access, err
	default:
		account, err := manager.Account(ctx, s.protected.Name, caller)
		return account.Access, err
	}
}

// notMade words a failure to sign in, and sends a link if one would help.
func (s *source) notMade(ctx context.Context, caller agent.Caller, err error) error {
	if oauth.NeedsSignIn(err) {
		return errors.New("the call was not made: " + s.protected.SignInAfter(err, caller).Invite(ctx))
	}
	return fmt.Errorf("the call was not made, since the bot could not sign in to the API %s: %w", s.name, err)
}

var errAnswerTooLarge = fmt.Errorf("answered with more than %d MiB: ask for less", maxBodyBytes>>20)

// send follows redirects under base_url only. Any other is returned as the answer.
func (o *operation) send(request *http.Request) (answer, error) {
	client := http.Client{Timeout: o.source.settings.Timeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// For a 301 or 302 net/http would turn a change into a GET, whose 200 would pass for the change's.
		dropsChange := !o.reads() && next.Method != via[len(via)-1].Method && next.Response.StatusCode != http.StatusSeeOther
		if len(via) > remote.MaxRedirects || dropsChange || !isUnder(o.base, next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1))
	if len(content) > maxBodyBytes {
		err = errAnswerTooLarge
	}
	return answer{response, content}, err
}

// explain words a request that got no whole answer. The cause names the operator's network, so only the log has it.
func (o *operation) explain(ctx context.Context, err error, secrets remote.Secrets) error {
	s := o.source
	reason, sent := "broke off (the operator's log says why)", true
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case ctx.Err() != nil:
		reason = "had not answered when the call was stopped"
	case errors.Is(err, errAnswerTooLarge):
		reason = err.Error()
	case network != nil && network.Op == "dial":
		reason, sent = "cannot be reached (the operator's log says why); try again later", false
	case errors.Is(err, context.DeadlineExceeded):
		reason = fmt.Sprintf("did not answer within %s", s.settings.Timeout)
	}
	if ctx.Err() == nil {
		slog.Warn("a call to an API failed", "api", s.name, "operation", o.ID, "error", s.hideInError(secrets.Hide(err.Error())))
	}
	if sent && !o.reads() {
		reason += mayHaveActed
	}
	return fmt.Errorf("the API %s %s", s.name, reason)
}
