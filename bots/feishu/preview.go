package feishu

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"time"

	"skillgate/bots"
)

// tidyTimeout bounds the calls that only see to it that nothing stays behind in the chat.
const tidyTimeout = 5 * time.Second

// messageRef is a bots.MessageRef, as JSON. Only a preview has a CardKit card.
type messageRef struct {
	Message string `json:"message"`
	Card    string `json:"card,omitempty"`
	Created int64  `json:"created,omitempty"` // Unix milliseconds
}

func (r messageRef) encode() bots.MessageRef { return bots.MessageRef(jsonText(r)) }

func decodeRef(ref bots.MessageRef) (r messageRef) {
	_ = json.Unmarshal([]byte(ref), &r) // what is unreadable points at nothing
	return r
}

func (r messageRef) cardPath() string { return "/cardkit/v1/cards/" + url.PathEscape(r.Card) }

type cardID struct {
	ID string `json:"card_id"`
}

type typedData[T any] struct {
	Type string `json:"type"`
	Data T      `json:"data"`
}

// cardChange is the body of every change to a card.
type cardChange struct {
	Card     *typedData[string] `json:"card,omitempty"`
	Content  string             `json:"content,omitempty"`
	Settings string             `json:"settings,omitempty"`
	Sequence int64              `json:"sequence,omitempty"`
}

// Typing puts a reaction on the message that is being answered, until ctx ends.
func (a *Adapter) Typing(ctx context.Context, to bots.Address) {
	if to.Message == "" || ctx.Err() != nil || a.pacer.Paused(to.Chat) > 0 {
		return
	}
	call := func(method, path string, body, result any) bool {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		err := a.api.call(ctx, method, messagePath(to.Message)+"/reactions"+path, body, result)
		if err != nil {
			slog.Debug("feishu: the typing reaction failed", "chat", to.Chat, "error", err)
		}
		return err == nil
	}
	var added envelope[struct {
		ID string `json:"reaction_id"`
	}]
	if call(http.MethodPost, "", json.RawMessage(`{"reaction_type":{"emoji_type":"Typing"}}`), &added) {
		<-ctx.Done()
		call(http.MethodDelete, "/"+url.PathEscape(added.Data.ID), nil, nil)
	}
}

// OpenPreview sends a streaming card that holds a placeholder.
func (a *Adapter) OpenPreview(ctx context.Context, to bots.Address, _ string) (bots.MessageRef, error) {
	if !a.options.Streaming {
		return "", nil
	}
	if !a.pacer.Spare(to.Chat) {
		return "", bots.ErrSkipped
	}
	var created envelope[cardID]
	err := a.api.call(ctx, http.MethodPost, "/cardkit/v1/cards", typedData[string]{"card_json", part{}.card(true)}, &created)
	if hasCode(err, codeMissingScope) {
		a.previewLog.Do(func() { slog.Warn("feishu: streaming needs the scope cardkit:card:write", "error", err) })
		return "", nil
	} else if err != nil {
		return "", a.previewFailure(to, err)
	}

	// From here on the chat may show the card, so the caller has to learn of it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	body := payload{Type: "interactive", Content: jsonText(typedData[cardID]{"card", created.Data})}
	// Under the turn's key, a later try would get back a message that shows an earlier card.
	once := uuid(created.Data.ID, "preview")
	sent, err := a.deliver(ctx, to, body, once)
	if err != nil && !refused(err) && retryAfter(err) == 0 { // only the answer may have been lost
		sent, err = a.deliver(ctx, to, body, once)
	}
	if err != nil {
		return "", a.previewFailure(to, err)
	}
	return messageRef{Message: sent.ID, Card: created.Data.ID, Created: time.Now().UnixMilli()}.encode(), nil
}

// UpdatePreview shows as much of the text as its first card will hold.
func (a *Adapter) UpdatePreview(ctx context.Context, to bots.Address, preview bots.MessageRef, markdown string) error {
	ref := decodeRef(preview)
	if ref.Card == "" {
		return nil
	}
	if !a.pacer.Spare(to.Chat) {
		return bots.ErrSkipped
	}
	var first part
	if parts := split(bots.Outbound{Markdown: markdown[:min(len(markdown), maxCardBytes)]}); len(parts) > 0 {
		first = parts[0]
	}
	err := a.changeCard(ctx, ref, http.MethodPut, "/elements/"+textElementID+"/content", cardChange{Content: first.markdown()})
	if hasCode(err, streamingClosedCodes...) { // after ten minutes
		err = a.rewriteCard(ctx, ref, first)
	}
	return a.previewFailure(to, err)
}

// DiscardPreview recalls the message.
func (a *Adapter) DiscardPreview(ctx context.Context, _ bots.Address, preview bots.MessageRef) error {
	ref := decodeRef(preview)
	if ref.Message == "" {
		return nil
	}
	if err := a.api.call(ctx, http.MethodDelete, messagePath(ref.Message), nil, nil); !hasCode(err, deletedCodes...) {
		return err
	}
	return nil
}

func (a *Adapter) previewFailure(to bots.Address, err error) error {
	if a.heed(to.Chat, err) {
		return bots.ErrSkipped
	}
	return err
}

// replace shows a part in a preview or a pressed message, and may be repeated. If Feishu
// will not do so, it returns false and no error: an ordinary message may still get through.
func (a *Adapter) replace(ctx context.Context, old messageRef, p part) (replaced bool, err error) {
	if old.Card != "" {
		err = a.rewriteCard(ctx, old, p)
	} else {
		err = a.api.call(ctx, http.MethodPatch, messagePath(old.Message), cardChange{Content: p.card(false)}, nil)
	}
	if failure, answered := errors.AsType[*apiError](err); answered && failure.retryAfter == 0 {
		slog.Info("feishu: a card could not be replaced, so the message is sent anew", "error", err)
		return false, nil
	}
	return err == nil && (old.Card == "" || a.finishCard(ctx, old)), err
}

// finishCard ends the streaming of a card that holds its answer, and reports whether the chat
// still shows it: a card takes changes even after its message was recalled. No failure here
// holds up the chat, and streaming ends by itself in ten minutes.
func (a *Adapter) finishCard(ctx context.Context, ref messageRef) (shown bool) {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	closeErr := a.changeCard(ctx, ref, http.MethodPatch, "/settings", cardChange{Settings: `{"config":{"streaming_mode":false}}`})
	message, err := a.getMessage(ctx, ref.Message)
	if err = errors.Join(closeErr, err); err != nil {
		slog.Debug("feishu: a finished card could not be closed or checked", "error", err)
	}
	return !message.Deleted
}

func (a *Adapter) rewriteCard(ctx context.Context, ref messageRef, p part) error {
	return a.changeCard(ctx, ref, http.MethodPut, "", cardChange{Card: &typedData[string]{"card_json", p.card(false)}})
}

// changeCard numbers a change by the card's age in milliseconds, which rises
// across restarts and nodes with nothing stored. A card's 14 days fit in the
// API's 31 bits, with a day to spare for a node whose clock is behind.
func (a *Adapter) changeCard(ctx context.Context, ref messageRef, method, path string, change cardChange) error {
	const headStart = 24 * time.Hour
	change.Sequence = min(max(a.tick()-ref.Created+headStart.Milliseconds(), 1), math.MaxInt32)
	return a.api.call(ctx, method, ref.cardPath()+path, change, nil)
}

// tick returns the time in milliseconds, but never the same twice.
func (a *Adapter) tick() int64 {
	for {
		last := a.lastTick.Load()
		if now := max(time.Now().UnixMilli(), last+1); a.lastTick.CompareAndSwap(last, now) {
			return now
		}
	}
}
