package telegram

import (
	"context"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/bots"
	"skillgate/internal/text/phrase"
)

var _ bots.Overhearer = (*Adapter)(nil)

var privacyModeAdvice = phrase.Phrase{
	En: "But Telegram's privacy mode keeps that talk from me. Make me an admin of this group; " +
		"or send `/setprivacy` to @BotFather, choose Disable, and add me to the group again.",
	Zh: "但 Telegram 的隐私模式使我收不到这些消息。请把我设为本群管理员；或向 @BotFather 发送 `/setprivacy`，选择 Disable，再重新把我加入本群。",
}

// OverhearingAdvice says how to mend privacy mode, unless it is off or the bot is an admin of the group.
func (a *Adapter) OverhearingAdvice(ctx context.Context, at bots.Address, language string) string {
	me, err := a.getMe(ctx)
	if err != nil || me.CanReadAllGroupMessages {
		return ""
	}
	var member *models.ChatMember
	err = a.call(ctx, a.timeouts.request, func(ctx context.Context) (err error) {
		member, err = a.api.GetChatMember(ctx, &bot.GetChatMemberParams{ChatID: at.Chat, UserID: me.ID})
		return err
	})
	if err == nil && member.Type == models.ChatMemberTypeAdministrator {
		return ""
	}
	return privacyModeAdvice.In(language)
}
