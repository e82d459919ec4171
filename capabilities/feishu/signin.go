package feishu

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	larkauthen "github.com/larksuite/oapi-sdk-go/v3/service/authen/v1"

	"skillgate/agent"
	"skillgate/capabilities/accounts"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/platforms/known"
)

const (
	serviceName   = "feishu"
	tokenPath     = "/open-apis/authen/v2/oauth/token" //nolint:gosec // A path, not a secret.
	maxOAuthBytes = 64 << 10
)

// revokedCodes say that a refresh token will never work: the person is gone or shut out, or it is
// another app's, invalid, expired, revoked or used.
var revokedCodes = []int{20008, 20010, 20024, 20026, 20037, 20064, 20066, 20073}

// codeRefreshOff says that the app may not refresh people's tokens.
const codeRefreshOff = 20074

// services returns what people sign in to: nothing, unless calls are made as the speaker. w may be nil.
func (w *workspaceTools) services() []accounts.Service {
	if w == nil || !w.asPerson() {
		return nil
	}
	return []accounts.Service{{
		Name: serviceName, Audience: w.api.BaseURL + " " + w.api.AppID, Platform: known.Feishu,
		Groups: []string{"feishu_docs", "feishu_tables", "feishu_calendar", "feishu_tasks"},
		Flow:   deviceFlow{w.api, strings.TrimRight(w.options.AccountsURL, "/")},
	}}
}

// personToken is the speaker's TokenSource. Someone with no account is sent a link.
func (c *client) personToken(ctx context.Context, rejected string) (string, error) {
	manager := c.workspace.options.Accounts
	account, err := manager.Account(ctx, serviceName, c.caller)
	if err == nil && account.Access == rejected {
		account, err = manager.Renew(ctx, serviceName, c.caller, rejected)
	}
	if errors.Is(err, accounts.ErrNotConnected) {
		return "", &failure{manager.Invite(ctx, serviceName, c.caller, ""), err}
	} else if err != nil {
		return "", &failure{err.Error(), err}
	}
	return account.Access, nil
}

// deviceFlow is RFC 8628 as Feishu's own command-line tool uses it. The SDK does not have it.
type deviceFlow struct {
	api         *feishuapi.Client
	accountsURL string
}

var _ accounts.DeviceFlow = deviceFlow{}

// oauthAnswer is that of either endpoint.
type oauthAnswer struct {
	Code        int    `json:"code"`
	Error       string `json:"error"`
	Description string `json:"error_description"`

	DeviceCode string `json:"device_code"`
	Link       string `json:"verification_uri_complete"`
	Interval   int    `json:"interval"`
	ExpiresIn  int    `json:"expires_in"`

	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
}

func (a oauthAnswer) refusal() error {
	return fmt.Errorf("the answer of Feishu was: %.200s (code %d)", cmp.Or(a.Description, a.Error, "incomplete"), a.Code)
}

func (a oauthAnswer) token() accounts.Token {
	token := accounts.Token{Access: a.AccessToken, Refresh: a.RefreshToken}
	if a.ExpiresIn > 0 {
		token.Expiry = time.Now().Add(time.Duration(a.ExpiresIn) * time.Second)
	}
	return token
}

func (f deviceFlow) Begin(ctx context.Context, _ accounts.Start) (accounts.Link, error) {
	scopes := f.api.SignInScopes(ctx)
	answer, err := f.post(ctx, f.accountsURL+"/oauth/v1/device_authorization", url.Values{"client_id": {f.api.AppID}, "scope": {strings.Join(scopes, " ")}})
	if err != nil {
		return accounts.Link{}, err
	} else if answer.DeviceCode == "" {
		return accounts.Link{}, answer.refusal()
	}
	data, err := json.Marshal(answer.DeviceCode)
	return accounts.Link{
		URL: answer.Link, Data: data, Lifetime: time.Duration(answer.ExpiresIn) * time.Second, PollEvery: time.Duration(answer.Interval) * time.Second,
	}, err
}

func (f deviceFlow) Poll(ctx context.Context, asker agent.Speaker, data json.RawMessage) (accounts.Token, error) {
	var deviceCode string
	if err := json.Unmarshal(data, &deviceCode); err != nil {
		return accounts.Token{}, err
	}
	answer, err := f.post(ctx, f.api.BaseURL+tokenPath, url.Values{
		"grant_type": {"urn:ietf:params:oauth:grant-type:device_code"}, "device_code": {deviceCode},
		"client_id": {f.api.AppID}, "client_secret": {f.api.AppSecret},
	})
	switch {
	case err != nil, answer.Error == "authorization_pending": // the link outlasts a network fault
		return accounts.Token{}, accounts.ErrPending
	case answer.Error == "slow_down":
		return accounts.Token{}, accounts.ErrSlowDown
	case answer.Error == "access_denied":
		return accounts.Token{}, errors.New("the request was declined")
	case answer.AccessToken == "":
		return accounts.Token{}, answer.refusal()
	}
	if err := f.checkWhoAgreed(ctx, asker, answer.AccessToken); err != nil {
		return accounts.Token{}, err
	}
	return answer.token(), nil
}

// checkWhoAgreed keeps a link that was passed on from giving the asker someone else's rights.
// The operator is no Feishu user, and gets the account of whoever agrees.
func (f deviceFlow) checkWhoAgreed(ctx context.Context, asker agent.Speaker, token string) error {
	if asker.ID == agent.OperatorID {
		return nil
	}
	config := f.api.Config(f.api.With(func(context.Context, string) (string, error) { return token, nil }))
	info, err := larkauthen.New(config).UserInfo.Get(ctx)
	if err != nil {
		return fmt.Errorf("it could not be checked who agreed: %w", err)
	} else if feishuapi.Value(info.Data.OpenId) != asker.ID {
		return errors.New("someone other than you agreed, so no account was connected")
	}
	return nil
}

func (f deviceFlow) Refresh(ctx context.Context, former accounts.Token) (accounts.Token, error) {
	body, err := json.Marshal(map[string]string{
		"grant_type": "refresh_token", "refresh_token": former.Refresh, "client_id": f.api.AppID, "client_secret": f.api.AppSecret,
	})
	if err != nil {
		return accounts.Token{}, err
	}
	answer, err := f.send(ctx, f.api.BaseURL+tokenPath, "application/json; charset=utf-8", body)
	switch {
	case err != nil:
		return accounts.Token{}, err
	case answer.Code == codeRefreshOff:
		return accounts.Token{}, accounts.SetupError("the app's switch for refreshing user_access_token is off (20074); " +
			"turn it on under Security Settings in the developer console, and publish a new version")
	case slices.Contains(revokedCodes, answer.Code), answer.Error == "invalid_grant":
		return accounts.Token{}, accounts.ErrRevoked
	case answer.AccessToken == "":
		return accounts.Token{}, answer.refusal()
	}
	return answer.token(), nil
}

func (f deviceFlow) post(ctx context.Context, address string, form url.Values) (oauthAnswer, error) {
	return f.send(ctx, address, "application/x-www-form-urlencoded", []byte(form.Encode()))
}

// send fails only if there is no verdict. A refusal is in the answer.
func (f deviceFlow) send(ctx context.Context, address, contentType string, body []byte) (answer oauthAnswer, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", contentType)
	if !strings.HasSuffix(address, tokenPath) { // which has the secret in its body, and refuses it twice
		request.SetBasicAuth(f.api.AppID, f.api.AppSecret)
	}
	response, err := f.api.HTTP.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, maxOAuthBytes)).Decode(&answer)
	if err != nil || response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests && answer.Error == "" {
		return oauthAnswer{}, fmt.Errorf("no usable answer from Feishu (HTTP status %d)", response.StatusCode)
	}
	return answer, nil
}
