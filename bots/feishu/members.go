package feishu

import (
	"context"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"skillgate/agent"
	"skillgate/internal/platforms/feishuapi"
)

const maxListedMembers = 1000

// ListMembers names a group's people, unless they are more than maxListedMembers. Feishu leaves bots out.
func (a *Adapter) ListMembers(ctx context.Context, group string) (named []agent.Speaker, total int, err error) {
	request := larkim.NewGetChatMembersReqBuilder().ChatId(group).MemberIdType("open_id").PageSize(membersPageSize)
	for {
		answer, err := larkim.New(a.asApp).ChatMembers.Get(ctx, request.Build())
		if err != nil {
			return nil, 0, err
		}
		page := feishuapi.Value(answer.Data)
		for _, item := range page.Items {
			member := feishuapi.Value(item)
			named = append(named, agent.Speaker{ID: feishuapi.Value(member.MemberId), Name: feishuapi.Value(member.Name)})
		}
		total = max(feishuapi.Value(page.MemberTotal), len(named))
		if !feishuapi.Value(page.HasMore) || total > maxListedMembers {
			return named, total, nil
		}
		request.PageToken(feishuapi.Value(page.PageToken))
	}
}
