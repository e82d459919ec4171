package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/text/lazyregexp"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	// maxPayloadBytes is how much of an event the model is shown.
	maxPayloadBytes = 64 << 10
	// maxRelayBytes is the longest text that is relayed as messages. A longer one goes as a file.
	maxRelayBytes = 12 << 10
	// maxRecordBytes is how much of what an event posted joins the history.
	maxRecordBytes = 4 << 10

	relayPreviewRunes = 500
	maxKindRunes      = 64
	defaultHookPrompt = "Tell the chat briefly what happened."
	// wordJoiner is invisible, and keeps a platform from reading "@name" as a mention.
	wordJoiner = "\u2060"
)

var (
	hookBudgetSpent = phrase.Phrase{En: "The hook has used up its daily budget. It resets at %s.", Zh: "该 hook 今日的额度已用完，将于 %s 重置。"}
	eventsSkipped   = phrase.Phrase{En: "Until then, its events are skipped without further notice.", Zh: "在此之前，它的事件将被跳过，不再另行通知。"}
	eventFailed     = phrase.Phrase{En: "An event from the hook %s arrived, and I could not deal with it.", Zh: "收到来自 hook %s 的事件，但未能处理。"}

	// atSigns matches a web address with a path, an @ inside a word, and any other @.
	atSigns = lazyregexp.New(`https?://[\w.:-]+/[!-~]*|[A-Za-z0-9]@|@`)
)

// Hook lets another system reach one chat.
type Hook struct {
	Name, Secret string
	Session      agent.SessionID
	// Prompt and Skills are all that an event's turn has. With Relay there is no such turn.
	Prompt string
	Skills []string
	Relay  bool
	// PerMinute is the most events that a node takes in a minute.
	PerMinute int
}

// Event is what another system has posted to a hook.
type Event struct {
	// ID, if the sender gave one, is the same for each delivery of the event.
	ID string
	// Kind, if any, is the sender's name for this kind of event, such as "push".
	Kind string
	// Text is an outsider's, and valid UTF-8. IsJSON has a relay show it as code.
	Text   string
	IsJSON bool
}

// inbox is the Receiver that stores events.
type inbox struct {
	store  *store.Store
	config atomic.Pointer[config.Config]
}

// Hook returns the hook of this name in the current config.
func (r *inbox) Hook(name string) (Hook, bool) {
	hook, found := r.config.Load().Hooks[name]
	return Hook{
		Name: name, Secret: hook.Secret, Session: agent.SessionID(hook.Session),
		Prompt: hook.Prompt, Skills: hook.Skills, Relay: hook.Relay, PerMinute: hook.PerMinute,
	}, found
}

// AcceptEvent returns nil once the event is stored, or was found to be a duplicate.
// From then on it ends in a message, a visible failure, or the model's choice to stay quiet.
func (r *inbox) AcceptEvent(ctx context.Context, hook Hook, event Event) error {
	session, err := r.store.Original(ctx, hook.Session)
	if err != nil {
		return err
	}
	detail, err := json.Marshal(eventDetail{Hook: hook.Name, Kind: plaintext.Excerpt(event.Kind, maxKindRunes), Prompt: hook.Prompt, Relayed: hook.Relay})
	if err != nil {
		return err
	}
	prefix := string(known.Hook) + ":" + hook.Name + ":"
	incoming := store.Incoming{
		Key:     fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(cmp.Or(event.ID, rand.Text())))),
		Session: session, From: agent.OutsiderSpeaker(string(known.Hook), hook.Name), ReceivedAt: time.Now(),
		Origin: originName, Detail: detail, Skills: hook.Skills, OwnHistory: true,
	}
	maxWaiting := r.config.Load().Agent.MaxQueue
	if hook.Relay {
		incoming.Text = cutText(event.Text, maxRecordBytes)
		post := relayed(event)
		post.Session, post.Origin.Speaker, post.Previewable = session, incoming.From.ID, true
		return r.store.AcceptEvent(ctx, incoming, prefix, maxWaiting, post)
	}
	if incoming.Text = cutText(event.Text, maxPayloadBytes); len(event.Text) > maxPayloadBytes {
		slog.Warn("the model is shown only the beginning of a long event", "hook", hook.Name, "bytes", len(event.Text), "shown", maxPayloadBytes)
	}
	return r.store.AcceptEvent(ctx, incoming, prefix, maxWaiting)
}

// cutText keeps the first limit bytes, and says how many it left out.
func cutText(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s\n[cut: %d more bytes]", plaintext.CutBytes(text, limit), len(text)-limit)
}

// relayed is the message that shows an event's text as it is, and mentions nobody.
func relayed(event Event) (post store.Outgoing) {
	text := event.Text
	if len(text) > maxRelayBytes {
		post.File, post.Content = "event.txt", []byte(text)
		text = plaintext.Clip(text, relayPreviewRunes)
	}
	text = withoutMentions(text)
	if post.Markdown = phrase.Lines(text); event.IsJSON {
		post.Markdown = phrase.Block(text)
	}
	return post
}

// withoutMentions keeps a platform from reading "@name" as a mention. Web and mail addresses still work.
func withoutMentions(text string) string {
	return atSigns().ReplaceAllStringFunc(text, func(match string) string {
		switch {
		case match == "@":
			return match + wordJoiner
		case strings.Contains(match, "://"):
			return strings.ReplaceAll(match, "@", "%40")
		}
		return match
	})
}
