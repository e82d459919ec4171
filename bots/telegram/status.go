package telegram

import (
	"context"

	"skillgate/bots"
)

// ShowStatus posts or edits a message with buttons, if the rate limits have room for that now.
func (a *Adapter) ShowStatus(ctx context.Context, message bots.Outbound) (bots.MessageRef, error) {
	parts, ref := split(message.Markdown), message.Replaces
	if len(parts) == 0 {
		return ref, bots.ErrSkipped
	}
	out := addressed(message.To)
	out.text, out.keyboard, out.noLinkPreview = parts[0], keyboard(message.Buttons), message.NoLinkPreview
	err := a.spare(ctx, out.chat, func(ctx context.Context) error {
		if chat, id, ok := parseMessageRef(ref); ok {
			out.chat = chat
			return a.edit(ctx, out, id, form{})
		}
		posted, err := a.create(ctx, out, form{})
		if err == nil {
			ref = messageRef(out.chat, posted.ID)
		}
		return err
	})
	return ref, err
}
