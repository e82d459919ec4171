package telegram

import (
	"context"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/agent"
)

// ListMembers names nobody, since Telegram gives bots only a number. That includes other bots, of which it tells only those that are admins.
func (a *Adapter) ListMembers(ctx context.Context, group string) (named []agent.Speaker, total int, err error) {
	var admins []models.ChatMember
	err = a.call(ctx, a.timeouts.request, func(ctx context.Context) (err error) {
		if total, err = a.api.GetChatMemberCount(ctx, &bot.GetChatMemberCountParams{ChatID: group}); err == nil {
			admins, err = a.api.GetChatAdministrators(ctx, &bot.GetChatAdministratorsParams{ChatID: group, ReturnBots: new(true)})
		}
		return err
	})
	for _, member := range admins {
		if admin := member.Administrator; admin != nil && admin.User.IsBot && admin.User.ID != a.api.ID() {
			total--
		}
	}
	return nil, max(total-1, 0), err
}
