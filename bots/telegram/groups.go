package telegram

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/bots"
)

// membershipChange is the bot's own place in a chat, before and after someone changed it.
type membershipChange struct {
	Chat models.Chat `json:"chat"`
	From models.User `json:"from"`
	Old  membership  `json:"old_chat_member"`
	New  membership  `json:"new_chat_member"`
}

type membership struct {
	Status   models.ChatMemberType `json:"status"`
	IsMember bool                  `json:"is_member"`
}

// present is false also for someone who left while restricted.
func (m membership) present() bool {
	switch m.Status {
	case models.ChatMemberTypeOwner, models.ChatMemberTypeAdministrator, models.ChatMemberTypeMember:
		return true
	}
	return m.Status == models.ChatMemberTypeRestricted && m.IsMember
}

// invitation reports whether the update says that the bot was added to a group.
func (u update) invitation() (bots.Invitation, bool) {
	change := u.Membership
	if change == nil || change.Old.present() || !change.New.present() ||
		change.Chat.Type != models.ChatTypeGroup && change.Chat.Type != models.ChatTypeSupergroup {
		return bots.Invitation{}, false
	}
	return bots.Invitation{
		Chat: formatID(change.Chat.ID), Title: change.Chat.Title, By: person(&change.From), MayBeMove: change.Chat.Type == models.ChatTypeSupergroup,
	}, true
}

// IsMember asks Telegram, which is sure to answer only a bot that is an admin of the group.
func (a *Adapter) IsMember(ctx context.Context, group, user string) (bool, error) {
	userID, err := strconv.ParseInt(user, 10, 64)
	if err != nil {
		return false, err
	}
	var member *models.ChatMember
	err = a.call(ctx, a.timeouts.request, func(ctx context.Context) (err error) {
		member, err = a.api.GetChatMember(ctx, &bot.GetChatMemberParams{ChatID: group, UserID: userID})
		return err
	})
	switch {
	case err == nil:
		return membership{Status: member.Type, IsMember: member.Restricted != nil && member.Restricted.IsMember}.present(), nil
	case says(err, "user not found", "member not found", "participant_id_invalid"):
		return false, nil
	case errors.Is(err, bot.ErrorBadRequest), errors.Is(err, bot.ErrorForbidden), movedTo(err) != "":
		return false, fmt.Errorf("%w: check the id, and make the bot an admin of the group: %w", bots.ErrChatGone, err)
	}
	return false, err
}
