package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// findings gathers what is wrong with a Config, each with its key's place.
type findings struct {
	source Source
	lines  []string
}

// add records the message if the condition holds.
func (f *findings) add(holds bool, key, message string) {
	if !holds {
		return
	}
	line := key + ": " + message
	if place := cmp.Or(f.source.places[key], f.source.Path); place != "" {
		line = place + ": " + line
	}
	f.lines = append(f.lines, line)
}

func (f *findings) err() error {
	if len(f.lines) == 0 {
		return nil
	}
	return errors.New(strings.Join(f.lines, "\n"))
}

// check finds the faults that lie between keys.
func (c *Config) check() error {
	f := findings{source: c.Source}
	for i, fallback := range c.LLM.Fallbacks {
		f.add(fallback.Model == "", fmt.Sprintf("llm.fallbacks[%d]", i), "needs a model")
	}
	f.add(c.LLM.Summary != nil && c.LLM.Summary.Model == "", "llm.summary", "needs a model")
	f.add(c.LLM.MaxOutputTokens >= c.LLM.ContextTokens, "llm.max_output_tokens", "must be less than llm.context_tokens")
	if c.Telegram.Enabled() && c.Telegram.Mode == "webhook" {
		f.add(c.HTTP.Listen == "", "telegram.mode", "a webhook needs http.listen")
		f.add(c.Telegram.WebhookSecret == "", "telegram.mode", "a webhook needs telegram.webhook_secret, or anyone could post updates")
	}
	if c.Feishu.Enabled() && c.Feishu.Mode == "webhook" {
		f.add(c.HTTP.Listen == "", "feishu.mode", "a webhook needs http.listen")
		f.add(c.Feishu.VerificationToken+c.Feishu.EncryptKey == "", "feishu.mode",
			"a webhook needs feishu.verification_token or feishu.encrypt_key, or anyone could post events")
	}
	f.add(c.HTTP.MetricsListen == c.HTTP.Listen && c.HTTP.Listen != "" && !strings.HasSuffix(c.HTTP.Listen, ":0"),
		"http.metrics_listen", "must differ from http.listen; remove it to serve everything there")
	switch search := c.Web.Search; search.Provider {
	case "":
		f.add(search != WebSearch{}, "web.search", "needs a provider: searxng, brave, tavily or bocha")
	case "searxng":
		f.add(search.BaseURL == "", "web.search.provider", "searxng needs web.search.base_url")
	default:
		f.add(search.APIKey == "", "web.search.provider", search.Provider+" needs web.search.api_key")
	}
	c.Shell.check(&f)
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		server, key := c.MCP[name], "mcp."+name
		f.add((server.Command == "") == (server.URL == ""), key, "needs exactly one of command and url")
		f.add(server.Command == "" && len(server.Args)+len(server.Env) > 0, key, "args and env go with command")
		f.add(server.URL == "" && len(server.Headers) > 0, key, "headers go with url")
		server.check(&f, key)
	}
	c.checkAPIs(&f)
	c.checkAccounts(&f)
	c.checkPrices(&f)
	c.checkProfiles(&f)
	c.checkLibraries(&f)
	c.checkHooks(&f)
	c.checkConsole(&f)
	return f.err()
}

// CheckGroups refuses an access entry for a group that is not among groups,
// since a misspelt one would leave the real group open.
func (c *Config) CheckGroups(groups []string) error {
	f := findings{source: c.Source}
	for _, group := range slices.Sorted(maps.Keys(c.Access)) {
		f.add(!slices.Contains(groups, group), "access."+group, "no such tool group; "+suggest(group, groups))
	}
	return f.err()
}

// CheckModel says what to set if there is no model to talk to.
func (c *Config) CheckModel() error {
	var keys []string
	if c.LLM.BaseURL == defaultBaseURL && c.LLM.APIKey == "" && len(c.LLM.Headers) == 0 {
		keys = append(keys, "llm.api_key")
	}
	if c.LLM.Model == "" {
		keys = append(keys, "llm.model")
	}
	if len(keys) == 0 {
		return nil
	}
	message := "no model: " + c.advice(keys...)
	if c.LLM.BaseURL == defaultBaseURL {
		message += "\nfor a provider other than OpenAI, also " + c.advice("llm.base_url")
	}
	return errors.New(message)
}

// NamesProvider reports whether a provider other than the default has been chosen.
func (c *Config) NamesProvider() bool { return c.LLM.BaseURL != defaultBaseURL }

// ErrNoPlatform is what CheckPlatforms wraps when no platform is on.
var ErrNoPlatform = errors.New("no chat platform")

// CheckPlatforms says what to set if no platform is on, or one is half set up. The console's chat page is one.
func (c *Config) CheckPlatforms() error {
	switch {
	case c.Feishu.AppID != "" && c.Feishu.AppSecret == "":
		return errors.New("the Feishu app has no secret: " + c.advice("feishu.app_secret"))
	case c.Feishu.AppID == "" && c.Feishu.AppSecret != "":
		return errors.New("the Feishu app has no id: " + c.advice("feishu.app_id"))
	case !c.Telegram.Enabled() && !c.Feishu.Enabled() && c.Console.Listen == "":
		page := "set console.listen, such as " + ConsoleAloneAddress
		if c.Source.Path == "" {
			page = "set only a model"
		}
		return fmt.Errorf("%w:\nfor Telegram, %s\nfor Feishu, %s\nfor a chat page in the browser, %s", ErrNoPlatform,
			c.advice("telegram.token", "telegram.admins"), c.advice("feishu.app_id", "feishu.app_secret", "feishu.admins"), page)
	}
	return nil
}

// advice says how to set keys, naming their variables too.
func (c *Config) advice(keys ...string) string {
	var names, lines []string
	for _, variable := range variables {
		if slices.Contains(keys, variable.key) {
			names = append(names, variable.name)
			lines = append(lines, variable.key+" to ${"+variable.name+"}")
		}
	}
	if c.Source.Path == "" {
		return fmt.Sprintf("set %s in the environment or .env (in %s: %s)", strings.Join(names, ", "), defaultFile, strings.Join(keys, ", "))
	}
	return fmt.Sprintf("in %s set %s (a variable is read only if the file names it)", c.Source.Path, strings.Join(lines, ", "))
}

// nobodyAdmitted sends the id to the file if there is one: it is no secret, and needs no variable.
