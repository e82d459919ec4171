package fakefeishu

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"skillgate/internal/platforms/feishuapi"
)

// signIn is the device flow and the registration of an app. Neither is in Feishu's docs: they follow
// the source of its command-line tool (internal/auth/device_flow.go) and of its SDK (scene/registration).
type signIn struct {
	devices         []*consent
	access, refresh map[string]*consent
	scan            *Scan
}

// consent is what a person is asked to agree to. user is empty until someone does.
type consent struct {
	code, user              string
	scopes                  []string
	used, expired, declined bool
}

func (c *consent) has(scope string) bool { return slices.Contains(c.scopes, scope) }

// oauthError is an answer with HTTP status 400.
type oauthError struct {
	Code        int    `json:"code,omitempty"`
	Error       string `json:"error"`
	Description string `json:"error_description,omitempty"`
}

// Agree has a person open the latest sign-in link, and agree.
func (s *Server) Agree(user string) {
	s.change(func() { s.workspace.devices[len(s.workspace.devices)-1].user = user })
}

// ExpireUserTokens ends every person's access token. Their refresh tokens still work.
func (s *Server) ExpireUserTokens() {
	s.change(func() {
		for _, given := range s.workspace.access {
			given.expired = true
		}
	})
}

// Decline has a person open the latest sign-in link, and refuse.
func (s *Server) Decline() {
	s.change(func() { s.workspace.devices[len(s.workspace.devices)-1].declined = true })
}

// WithdrawConsent ends every person's access and refresh tokens.
func (s *Server) WithdrawConsent() {
	s.change(func() { clear(s.workspace.access); clear(s.workspace.refresh) })
}

// SwitchRefresh sets the app's switch for refreshing people's tokens, which is on at first.
func (s *Server) SwitchRefresh(on bool) { s.change(func() { s.workspace.refreshOff = !on }) }

// Withhold takes scopes from the app, which otherwise has those of feishuapi.Scopes and no broader ones.
// "user NAME" or "tenant NAME" takes one from that identity alone.
func (s *Server) Withhold(scopes ...string) { s.change(func() { s.workspace.withheld = scopes }) }

// Grant gives the app scopes beyond those of feishuapi.Scopes.
func (s *Server) Grant(scopes ...string) { s.change(func() { s.workspace.extra = scopes }) }

func (s *Server) appScopes() (names []string) {
	for _, scope := range feishuapi.Scopes() {
		names = append(names, scope.Name)
	}
	return append(names, s.workspace.extra...)
}

func (s *Server) appHas(identity, scope string) bool {
	return slices.Contains(s.appScopes(), scope) && !slices.Contains(s.workspace.withheld, scope) && !slices.Contains(s.workspace.withheld, identity+" "+scope)
}

func (s *Server) appAPIs() []api {
	return []api{
		// 获取用户信息
		{pattern: "GET ~/authen/v1/user_info", op: "user_info", personOnly: true, handle: func(r request) any { return object{"open_id": r.who, "name": nameOf(r.who)} }},
		// 查询租户授权状态: grant_status is 1 if granted, and 2 if not.
		{pattern: "GET ~/application/v6/scopes", op: "scopes", handle: func(request) any {
			var scopes []object
			for _, scope := range s.appScopes() {
				for _, identity := range []string{"tenant", "user"} { // scope_type is in the SDK, and not yet in the docs.
					scopes = append(scopes, object{"scope_name": scope, "scope_type": identity, "grant_status": map[bool]int{true: 1, false: 2}[s.appHas(identity, scope)]})
				}
			}
			return object{"scopes": scopes}
		}},
	}
}

// beginDevice takes the app's credentials as Basic authentication, and a form.
func (s *Server) beginDevice(c call) any {
	form, _ := url.ParseQuery(string(c.body))
	if id, secret, _ := c.BasicAuth(); id != s.AppID || secret != s.AppSecret || form.Get("client_id") != id {
		return oauthError{Error: "invalid_client"}
	}
	device := &consent{code: s.newID("device-"), scopes: strings.Fields(form.Get("scope"))}
	if unique := slices.Compact(slices.Sorted(slices.Values(device.scopes))); len(unique) != len(device.scopes) || len(unique) > 50 { // As in the code flow.
		return oauthError{20067, "invalid_scope", "The scope list has duplicates, or more than 50."}
	}
	if slices.ContainsFunc(device.scopes, func(scope string) bool { return !s.appHas("user", scope) }) { // The code flow says so on its page. Assumed: here.
		return oauthError{20027, "invalid_scope", "The app has not been granted one of the scopes."}
	}
	s.workspace.devices = append(s.workspace.devices, device)
	return object{"device_code": device.code, "verification_uri_complete": s.URL + "/verify?user_code=" + s.newID(""), "expires_in": 240, "interval": 1}
}

// grantUserToken follows "刷新 user_access_token". It takes JSON, and a form as RFC 6749 has it.
func (s *Server) grantUserToken(c call) any {
	form, _ := url.ParseQuery(string(c.body))
	var fields map[string]string
	_ = json.Unmarshal(c.body, &fields)
	get := func(name string) string { return cmp.Or(fields[name], form.Get(name)) }
	if c.Header.Get("Authorization") != "" { // Only one way of giving the credentials.
		return oauthError{20070, "invalid_request", "Multiple authentication methods were provided."}
	} else if get("client_id") != s.AppID || get("client_secret") != s.AppSecret {
		return oauthError{20002, "invalid_client", "The client secret is invalid."}
	}
	var given *consent
	switch get("grant_type") {
	case "urn:ietf:params:oauth:grant-type:device_code":
		i := slices.IndexFunc(s.workspace.devices, func(d *consent) bool { return d.code == get("device_code") && !d.used })
		if i < 0 {
			return oauthError{Error: "expired_token"}
		} else if given = s.workspace.devices[i]; given.declined {
			return oauthError{Error: "access_denied"}
		} else if given.user == "" {
			return oauthError{Error: "authorization_pending"}
		}
	case "refresh_token":
		if s.workspace.refreshOff {
			return oauthError{20074, "unauthorized_client", "The specified app is not allowed to refresh token."}
		} else if given = s.workspace.refresh[get("refresh_token")]; given == nil {
			return oauthError{20064, "invalid_grant", "The refresh token has been revoked."}
		} else if given.used { // A refresh token works once.
			s.violations = append(s.violations, "a refresh token was used twice")
			return oauthError{20073, "invalid_grant", "The refresh token has been used."}
		}
	default:
		return oauthError{20036, "unsupported_grant_type", "The specified grant_type is not supported."}
	}
	given.used = true
	next, access := &consent{user: given.user, scopes: given.scopes}, s.newID("u-fake-token-")
	s.workspace.access[access] = next
	answer := object{"code": 0, "access_token": access, "expires_in": 7200, "token_type": "Bearer", "scope": strings.Join(next.scopes, " ")}
	if next.has("offline_access") { // A refresh token comes only with this scope.
		answer["refresh_token"] = "refresh-" + access
		s.workspace.refresh["refresh-"+access] = next
	}
	return answer
}

// Scan is the outcome of a registration. User is empty if Feishu does not say who scanned.
type Scan struct {
	User     string
	Declined bool
	// Lark puts the person in a tenant of Lark.
	Lark bool
}

// ScanCode ends the registration that is open, or the next.
func (s *Server) ScanCode(scan Scan) { s.change(func() { s.workspace.scan = &scan }) }

func (s *Server) register(c call) any {
	form, _ := url.ParseQuery(string(c.body))
	switch scan := s.workspace.scan; {
	case form.Get("action") == "begin":
		return object{"device_code": "registration", "verification_uri_complete": s.URL + "/page/launcher?user_code=ABCD", "interval": 1, "expire_in": 600}
	case form.Get("action") != "poll" || form.Get("device_code") != "registration":
		return oauthError{Error: "invalid_grant"}
	case scan == nil:
		return oauthError{Error: "authorization_pending"}
	case scan.Declined:
		return oauthError{Error: "access_denied"}
	default:
		return object{"client_id": s.AppID, "client_secret": s.AppSecret, "user_info": object{"open_id": scan.User, "tenant_brand": map[bool]string{false: "feishu", true: "lark"}[scan.Lark]}}
	}
}
