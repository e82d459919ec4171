package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"time"

	larkcardkit "github.com/larksuite/oapi-sdk-go/v3/service/cardkit/v1"
	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"skillgate/bots"
	"skillgate/internal/pace"
	"skillgate/internal/platforms/feishuapi"
)

const (
	// tidyTimeout bounds the calls that only see to it that nothing stays behind in the chat.
	tidyTimeout = 5 * time.Second

	// Every call counts against a monthly quota. So after a preview's first updates
	// each waits updateSlowdown longer than the one before; the client types out what comes.
	promptUpdates  = 4
	updateSlowdown = 800 * time.Millisecond
	slowestUpdate  = 5 * time.Second

	// Feishu undoes a change to a card that it gets before it has dealt with the answer
	// to a press. That answer leaves when the reply is stored, and is of no use after pressDeadline.
	pressSettles  = time.Second
	pressDeadline = 3 * time.Second
)

// updateCount is how often a preview has been updated, and when last.
type updateCount struct {
	count int
	last  time.Time
}

// messageRef is a bots.MessageRef, as JSON. Only what began as a preview has a CardKit card.
type messageRef struct {
	Message string `json:"message"`
	Card    string `json:"card,omitempty"`
	Created int64  `json:"created,omitempty"` // Unix milliseconds
	Pressed int64  `json:"pressed,omitempty"` // the same, of a press of its button
}

func (r messageRef) encode() bots.MessageRef { return bots.MessageRef(jsonText(r)) }

func decodeRef(ref bots.MessageRef) (r messageRef) {
	_ = json.Unmarshal([]byte(ref), &r) // what is unreadable points at nothing
	return r
}

// cardContent is the content of a message that shows a CardKit card.
type cardContent struct {
	Type string                          `json:"type"`
	Data *larkcardkit.CreateCardRespData `json:"data"`
}

// Typing puts a reaction on the message that is being answered, until ctx ends.
func (a *Adapter) Typing(ctx context.Context, to bots.Address) {
	if to.Message == "" || ctx.Err() != nil || a.pacer.Paused(to.Chat) > 0 {
		return
	}
	adding, cancel := tidying(ctx)
	defer cancel()
	added, err := a.react(adding, to.Message, "Typing")
	if err == nil {
		<-ctx.Done()
		removing, cancel := tidying(ctx)
		defer cancel()
		_, err = larkim.New(a.asApp).MessageReaction.Delete(removing, larkim.NewDeleteMessageReactionReqBuilder().
			MessageId(to.Message).ReactionId(feishuapi.Value(added.Data.ReactionId)).Build())
	}
	if err != nil {
		slog.Debug("feishu: the typing reaction failed", "chat", to.Chat, "error", err)
	}
}

// MarkWaiting puts a reaction on a message that waits for its turn.
func (a *Adapter) MarkWaiting(ctx context.Context, message bots.Address) error {
	if a.pacer.Paused(message.Chat) > 0 {
		return bots.ErrSkipped
	}
	_, err := a.react(ctx, message.Message, "OneSecond")
	return err
}

func (a *Adapter) react(ctx context.Context, message, emoji string) (*larkim.CreateMessageReactionResp, error) {
	return larkim.New(a.asApp).MessageReaction.Create(ctx, larkim.NewCreateMessageReactionReqBuilder().MessageId(message).
		Body(&larkim.CreateMessageReactionReqBody{ReactionType: &larkim.Emoji{EmojiType: &emoji}}).Build())
}

// tidying gives a call a short time of its own, so that its effect on the chat is known even if ctx ends.
func tidying(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
}

// OpenPreview sends a streaming card that holds a placeholder.
func (a *Adapter) OpenPreview(ctx context.Context, to bots.Address, _ string) (bots.MessageRef, error) {
	if noCards, _ := a.noCards.get(to.Chat); noCards || !a.options.Streaming {
		return "", nil
	}
	if !a.pacer.Spare(to.Chat) {
		return "", bots.ErrSkipped
	}
	created, err := larkcardkit.New(a.asApp).Card.Create(ctx, larkcardkit.NewCreateCardReqBuilder().
		Body(&larkcardkit.CreateCardReqBody{Type: new("card_json"), Data: new(part{}.card(true))}).Build())
	if feishuapi.HasCode(err, codeMissingScope) {
		a.previewLog.Do(func() { slog.Warn("feishu: streaming needs the scope cardkit:card:write", "error", err) })
		return "", nil
	} else if err = cmp.Or(err, ctx.Err()); err != nil {
		return "", a.previewFailure(to, err)
	}

	// From here on the chat may show the card, so the caller has to learn of it.
	ctx, cancel := tidying(ctx)
	defer cancel()
	card := feishuapi.Value(created.Data.CardId)
	body := payload{Type: "interactive", Content: jsonText(cardContent{"card", created.Data})}
	// Under the turn's key, a later try would get back a message that shows an earlier card.
	once := uuid(card, "preview")
	sent, err := a.deliver(ctx, to, body, once)
	if err != nil && !feishuapi.Refused(err) && !limited(err) { // only the answer may have been lost
		sent, err = a.deliver(ctx, to, body, once)
	}
	if err != nil {
		return "", a.previewFailure(to, err)
	}
	return messageRef{Message: sent, Card: card, Created: time.Now().UnixMilli()}.encode(), nil
}

// UpdatePreview shows as much of the text as its first card will hold.
func (a *Adapter) UpdatePreview(ctx context.Context, to bots.Address, preview bots.MessageRef, markdown string) error {
	ref := decodeRef(preview)
	// Both numbers are taken before the check, so that an answer which comes after it has a higher one.
	toStream, toRewrite := a.sequence(ref), a.sequence(ref)
	if answered, _ := a.answered.get(ref.Card); answered || ref.Card == "" {
		return nil
	}
	updates, _ := a.updates.get(ref.Card)
	wait := min(time.Duration(updates.count-promptUpdates+1)*updateSlowdown, slowestUpdate)
	if time.Since(updates.last) < wait || !a.pacer.Spare(to.Chat) {
		return bots.ErrSkipped
	}
	a.updates.put(ref.Card, updateCount{updates.count + 1, time.Now()})
	var first part
	if parts := split(bots.Outbound{Markdown: markdown[:min(len(markdown), maxCardBytes)]}); len(parts) > 0 {
		first = parts[0]
	}
	_, err := larkcardkit.New(a.asApp).CardElement.Content(ctx, larkcardkit.NewContentCardElementReqBuilder().CardId(ref.Card).ElementId(textElementID).
		Body(&larkcardkit.ContentCardElementReqBody{Content: new(first.markdown()), Sequence: &toStream}).Build())
	if feishuapi.HasCode(err, streamingClosedCodes...) { // after ten minutes
		err = a.rewriteCard(ctx, ref, first, toRewrite)
	}
	return a.previewFailure(to, err)
}

// DiscardPreview recalls the message.
func (a *Adapter) DiscardPreview(ctx context.Context, _ bots.Address, preview bots.MessageRef) error {
	ref := decodeRef(preview)
	if ref.Message == "" {
		return nil
	}
	if _, err := larkim.New(a.asApp).Message.Delete(ctx, larkim.NewDeleteMessageReqBuilder().MessageId(ref.Message).Build()); !feishuapi.HasCode(err, deletedCodes...) {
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
	if time.Since(time.UnixMilli(old.Pressed)) < pressDeadline+pressSettles && !pace.Sleep(ctx, pressSettles) {
		return false, ctx.Err()
	}
	if old.Card != "" {
		a.answered.put(old.Card, true)
		err = a.rewriteCard(ctx, old, p, a.sequence(old))
	} else {
		_, err = larkim.New(a.asApp).Message.Patch(ctx, larkim.NewPatchMessageReqBuilder().MessageId(old.Message).
			Body(&larkim.PatchMessageReqBody{Content: new(p.card(false))}).Build())
	}
	if errors.As(err, new(*feishuapi.Error)) && !limited(err) {
		slog.Info("feishu: a card could not be replaced, so the message is sent anew", "error", err)
		return false, nil
	}
	return err == nil && (old.Card == "" || old.Pressed != 0 || a.finishCard(ctx, old)), err
}

// finishCard ends the streaming of a card that holds its answer, and reports whether the chat
// still shows it: a card takes changes even after its message was recalled. No failure here
// holds up the chat, and streaming ends by itself in ten minutes.
func (a *Adapter) finishCard(ctx context.Context, ref messageRef) (shown bool) {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	_, closeErr := larkcardkit.New(a.asApp).Card.Settings(ctx, larkcardkit.NewSettingsCardReqBuilder().CardId(ref.Card).
		Body(&larkcardkit.SettingsCardReqBody{Settings: new(`{"config":{"streaming_mode":false}}`), Sequence: new(a.sequence(ref))}).Build())
	message, _, err := a.getMessage(ctx, ref.Message)
	if err = errors.Join(closeErr, err); err != nil {
		slog.Debug("feishu: a finished card could not be closed or checked", "error", err)
	}
	return !message.deleted
}

func (a *Adapter) rewriteCard(ctx context.Context, ref messageRef, p part, sequence int) error {
	p.shownIn = ref
	_, err := larkcardkit.New(a.asApp).Card.Update(ctx, larkcardkit.NewUpdateCardReqBuilder().CardId(ref.Card).Body(&larkcardkit.UpdateCardReqBody{
		Card: &larkcardkit.Card{Type: new("card_json"), Data: new(p.card(false))}, Sequence: &sequence,
	}).Build())
	return err
}

// sequence numbers a change by the card's age in milliseconds, which rises
// across restarts and nodes with nothing stored. A card's 14 days fit in the
// API's 31 bits, with a day to spare for a node whose clock is behind.
func (a *Adapter) sequence(ref messageRef) int {
	const headStart = 24 * time.Hour
	return int(min(max(a.tick()-ref.Created+headStart.Milliseconds(), 1), math.MaxInt32))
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
