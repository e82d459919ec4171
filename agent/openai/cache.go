package openai

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	sdk "github.com/sashabaranov/go-openai"

	"skillgate/agent"
)

// cacheKey lets OpenAI send a chat's requests to the machine that has cached them. Chat
// ids are easy to guess, so the hash is keyed. It is empty where the field may be refused.
func (p *provider) cacheKey(session agent.SessionID, quirks quirk) string {
	if _, chosen := p.ExtraBody["prompt_cache_key"]; chosen || session == "" || quirks&refusesCacheHints != 0 || !p.takesCacheKey() {
		return ""
	}
	return p.keyedHash("prompt cache", string(session))
}

// safetyID lets OpenAI act against one person who breaks its policy, and not against the operator's
// account. It is empty for another provider that may refuse the field.
func (p *provider) safetyID(request agent.Request, quirks quirk) string {
	_, chosen := p.ExtraBody["safety_identifier"]
	taken := isOpenAI(p.base) || p.API == Responses && quirks&(refusesSafetyID|refusesCacheHints) == 0
	if chosen || request.Speaker == "" || !taken {
		return ""
	}
	return p.keyedHash("safety identifier", string(request.Session.Platform())+":"+request.Speaker)
}

func (p *provider) keyedHash(purpose, id string) string {
	mac := hmac.New(sha256.New, []byte(purpose+" "+cmp.Or(p.cacheSecret, p.key)))
	mac.Write([]byte(id))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func (p *provider) takesCacheKey() bool { return p.API == Responses || isOpenAI(p.base) }

// takesCacheMarks reports whether the model is Claude behind a gateway. Claude caches
// only up to a mark, and Anthropic's own compatible endpoint ignores marks.
func (p *provider) takesCacheMarks() bool {
	_, chosen := p.ExtraBody["cache_control"]
	return !chosen && p.API == Chat && mentions(p.Model, "claude", "anthropic") && p.base.Hostname() != "api.anthropic.com"
}

// markedText is a part of a message at which a cached prefix ends.
type markedText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Cache struct {
		Type string `json:"type"`
	} `json:"cache_control"`
}

// lastTurnStart returns where the part of a conversation begins that may be sent otherwise next time.
func lastTurnStart(messages []agent.Message) int {
	if i := slices.IndexFunc(messages, func(m agent.Message) bool { return m.Transient }); i >= 0 {
		return i
	}
	i := len(messages) - 1
	for i > 0 && messages[i].Role != agent.RoleUser {
		i--
	}
	return i
}

// markForCache marks the system prompt, which chats share; the message before the last turn; and the end of the request.
func markForCache(messages []message, lastTurn int) {
	for _, i := range []int{0, lastTurn - 1, len(messages) - 1} {
		if i >= 0 {
			messages[i].Content = marked(messages[i].Content)
		}
	}
}

// marked puts the mark on a content's text. Pictures follow their text, and are cached with the next request.
func marked(content any) any {
	mark := markedText{Type: "text"}
	mark.Cache.Type = "ephemeral"
	var pictures []any
	switch content := content.(type) {
	case string:
		mark.Text = content
	case []sdk.ChatMessagePart:
		mark.Text = content[0].Text
		for _, part := range content[1:] {
			pictures = append(pictures, part)
		}
	}
	if mark.Text == "" {
		return content
	}
	return slices.Insert(pictures, 0, any(mark))
}
