package feishu

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/platforms/feishuapi"
)

const (
	titleLife       = 24 * time.Hour
	membersPageSize = 100
	// largeGroupLife is how long the members of a group of several pages are remembered.
	// Each page counts against the app's monthly quota.
	largeGroupLife = time.Minute
)

// expiring is a looked-up value, good until a time.
type expiring[V any] struct {
	value V
	until time.Time
}

// addedEvent says that someone added the bot to a group.
type addedEvent struct {
	ChatID   string `json:"chat_id"`
	Name     string `json:"name"`
	Operator userID `json:"operator_id"`
}

func (a *Adapter) invite(e addedEvent) storeEvent {
	return func(ctx context.Context, receiver bots.Receiver) (eventAnswer, error) {
		lookups, cancel := context.WithTimeout(ctx, a.lookupTime)
		defer cancel()
		by := agent.Speaker{ID: e.Operator.OpenID, Name: a.nameOf(lookups, e.Operator.OpenID), Language: a.language(e.Name)}
		return eventAnswer{}, receiver.AcceptInvitation(ctx, bots.Invitation{Chat: e.ChatID, Title: e.Name, By: by})
	}
}

// lookUpTitle puts a group's name into a.titles, unless it is fresh there. It stays empty where the app may not read it.
func (a *Adapter) lookUpTitle(ctx context.Context, chat string) {
	known, _ := a.titles.get(chat)
	if time.Now().Before(known.until) {
		return
	}
	answer, err := larkim.New(a.asApp).Chat.Get(ctx, larkim.NewGetChatReqBuilder().ChatId(chat).Build())
	known.until = time.Now().Add(titleLife)
	switch {
	case err == nil:
		known.value = feishuapi.Value(feishuapi.Value(answer.Data).Name)
	case feishuapi.Refused(err):
		a.titleLog.Do(func() { slog.Warn("feishu: the model is not told groups' names", "error", err) })
	default:
		known.until = time.Now().Add(namePause)
	}
	a.titles.put(chat, known)
}

// IsMember looks for the user in the group's list of members.
func (a *Adapter) IsMember(ctx context.Context, group, user string) (bool, error) {
	if known, _ := a.members.get(group); time.Now().Before(known.until) && slices.Contains(known.value, user) {
		return true, nil
	}
	var members []string
	request := larkim.NewGetChatMembersReqBuilder().ChatId(group).MemberIdType("open_id").PageSize(membersPageSize)
	for {
		answer, err := larkim.New(a.asApp).ChatMembers.Get(ctx, request.Build())
		if feishuapi.Refused(err) {
			return false, fmt.Errorf("%w: the bot must be in the group, and have the scope im:chat.members:read: %w", bots.ErrChatGone, err)
		} else if err != nil {
			return false, err
		}
		page := feishuapi.Value(answer.Data)
		for _, member := range page.Items {
			members = append(members, feishuapi.Value(feishuapi.Value(member).MemberId))
		}
		if !feishuapi.Value(page.HasMore) || slices.Contains(members, user) {
			break
		}
		request.PageToken(feishuapi.Value(page.PageToken))
	}
	if len(members) > membersPageSize {
		a.members.put(group, expiring[[]string]{members, time.Now().Add(largeGroupLife)})
	}
	return slices.Contains(members, user), nil
}
