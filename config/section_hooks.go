package config

import (
	"maps"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
)

// shortHookSecret is the length under which a secret could be guessed.
const shortHookSecret = 16

// Hook is one entry of the hooks section.
type Hook struct {
	Secret    string   `key:"secret" rule:"word" is:"secret" doc:"What a sender must show: as a Bearer token, as X-Gitlab-Token, or by the signature of GitHub or of Standard Webhooks."`
	Session   string   `key:"session" rule:"word" doc:"The chat or topic that hears of each event, such as tg::-100123."`
	Prompt    string   `key:"prompt" doc:"What the model is to do with an event. It may answer NO_REPLY to post nothing. Left out: it says briefly what happened."`
	Skills    []string `key:"skills" doc:"The only skills that an event's turn has."`
	Relay     bool     `key:"relay" default:"false" doc:"Post the body, or its JSON text, as it is, with no model call."`
	PerMinute int      `key:"per_minute" default:"120" min:"1" doc:"Most events that a node takes in a minute."`
}

func (c *Config) checkHooks(f *findings) {
	for _, name := range slices.Sorted(maps.Keys(c.Hooks)) {
		hook, key := c.Hooks[name], "hooks."+name
		session, malformed := agent.ParseSessionID(hook.Session)
		platform := session.Platform()
		f.add(c.HTTP.Listen == "", key, "a hook needs http.listen")
		f.add(hook.Secret == "", key, "needs a secret, or anyone could post events")
		f.add(malformed != nil || platform == known.Terminal || platform == known.Hook || strings.Contains(hook.Session, "*"), key,
			`needs one chat's session id as /id shows it, such as session: "tg::-100123" or "feishu::oc_abc"`)
		f.add(platform == known.Telegram && !c.Telegram.Enabled() || platform == known.Feishu && !c.Feishu.Enabled(),
			key+".session", "its platform is not set up")
		f.add(hook.Relay && (hook.Prompt != "" || len(hook.Skills) > 0), key, "a relay calls no model, so it takes no prompt or skills")
	}
}
