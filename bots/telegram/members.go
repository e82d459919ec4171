package telegram

import (
	"context"

	"github.com/go-telegram/bot"

	"skillgate/agent"
)

// ListMembers names nobody, since Telegram gives bots only a number. Other bots count as members.
func (a *Adapter) ListMembers(ctx context.Context, group string) (named []agent.Speaker, total int, err error) {
	err = a.call(ctx, a.timeouts.request, func(ctx context.Context) (err error) {
		total, err = a.api.GetChatMemberCount(ctx, &bot.GetChatMemberCountParams{ChatID: group})
		return err
	})
	return nil, max(total-1, 0), err
}
