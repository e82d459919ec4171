package feishu

import (
	"context"
	"errors"

	"skillgate/bots"
)

// ShowStatus posts or rewrites a card with buttons, if the rate limits have room for that now.
func (a *Adapter) ShowStatus(ctx context.Context, message bots.Outbound) (bots.MessageRef, error) {
	to, parts := message.To, withButtons(splitText(message.Markdown), message)
	if noCards, _ := a.noCards.get(to.Chat); noCards || len(parts) == 0 || !a.pacer.Spare(to.Chat) {
		return "", bots.ErrSkipped
	}
	if old := decodeRef(message.Replaces); old.Message != "" {
		replaced, err := a.replace(ctx, old, parts[0])
		if !replaced && err == nil {
			err = errors.New("feishu: the card can no longer be changed")
		}
		return message.Replaces, a.previewFailure(to, err)
	}
	sent, err := a.deliver(ctx, to, payload{Type: "interactive", Content: parts[0].card(false)}, uuid(message.Key, "status"))
	if err != nil {
		return "", a.previewFailure(to, err)
	}
	return messageRef{Message: sent}.encode(), nil
}
