package config

import (
	"slices"
	"strings"
)

// OAuth says how the accounts of an MCP server or an API are connected.
type OAuth struct {
	Per          string   `key:"per" default:"person" enum:"person|bot" doc:"person: each speaker's own account. bot: one for all, which an admin connects."`
	ClientID     string   `key:"client_id" rule:"line" doc:"A client that you registered, or the address of its metadata document. Left out: the bot registers itself."`
	ClientSecret string   `key:"client_secret" rule:"line" is:"secret" doc:"That client's secret, if it has one."`
	Scopes       []string `key:"scopes" rule:"line" doc:"Scopes to ask for. Left out: those that the server names."`
	Grant        string   `key:"grant" default:"authorization_code" enum:"authorization_code|client_credentials" doc:"With client_credentials the bot signs in by its client's secret alone. It needs per: bot."`

	Issuer       string            `key:"issuer" rule:"url" doc:"The authorization server, if it is not found, has its metadata at another address, or does not advertise PKCE."`
	AuthorizeURL string            `key:"authorize_url" rule:"url" doc:"Where people sign in, for a server without metadata. It goes with token_url and client_id."`
	TokenURL     string            `key:"token_url" rule:"url" doc:"Where tokens are fetched, for a server without metadata."`
	Params       map[string]string `key:"params" names:"name" rule:"line" doc:"Further parameters of the sign-in link, or of the client_credentials request, such as audience."`
}

// NeedsAccount reports whether someone must sign in. It is false for nil.
func (o *OAuth) NeedsAccount() bool { return o != nil && o.Grant != "client_credentials" }

func (o *OAuth) check(f *findings, key string, headers map[string]string) {
	if o == nil {
		return
	}
	for name := range headers {
		f.add(strings.EqualFold(name, "Authorization"), key, "sets the Authorization header itself; remove that from headers")
	}
	f.add(o.ClientSecret != "" && o.ClientID == "", key+".client_secret", "needs client_id")
	f.add(!o.NeedsAccount() && (o.Per != "bot" || o.ClientSecret == ""), key+".grant", "client_credentials needs per: bot, client_id and client_secret")
	f.add(o.AuthorizeURL != "" && o.TokenURL == "", key+".authorize_url", "needs token_url")
	f.add(o.TokenURL != "" && o.NeedsAccount() && (o.AuthorizeURL == "" || o.ClientID == ""), key+".token_url", "needs authorize_url and client_id")
	ours := []string{"client_id", "client_secret", "code_challenge", "code_challenge_method", "grant_type", "redirect_uri", "response_type", "scope", "state"}
	for name := range o.Params {
		f.add(slices.Contains(ours, name), key+".params", "cannot have "+name+", which the bot sets itself")
	}
}
