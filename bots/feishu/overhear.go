package feishu

import (
	"context"

	"skillgate/bots"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/text/phrase"
)

var (
	_ bots.Overhearer = (*Adapter)(nil)
	_ bots.Namer      = (*Adapter)(nil)
)

var groupScopeAdvice = phrase.Phrase{
	En: "But Feishu will not send me that talk yet. In the developer console, give the app the scopes " +
		"`im:message.group_msg` and `im:message:readonly`, and publish a new version.",
	Zh: "但飞书目前不会把这些消息发给我。请在开发者后台为应用开通 `im:message.group_msg` 和 `im:message:readonly` 权限，并发布新版本。",
}

// OverhearingAdvice fetches the command's own message, which takes the same scope as hearing a group's talk.
func (a *Adapter) OverhearingAdvice(ctx context.Context, at bots.Address, language string) string {
	if _, _, err := a.getMessage(ctx, at.Message); feishuapi.HasCode(err, codeMissingScope, codeNoPermission) {
		return groupScopeAdvice.In(language)
	}
	return ""
}

// NameOf returns a person's name, or "" where the app may not read it.
func (a *Adapter) NameOf(ctx context.Context, openID string) string { return a.nameOf(ctx, openID) }
