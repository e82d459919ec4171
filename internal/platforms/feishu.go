package platforms

import (
	"context"
	"fmt"
	"net/http"

	"skillgate/bots"
	"skillgate/bots/feishu"
	"skillgate/config"
	"skillgate/internal/ops/check"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/platforms/known"
)

func feishuPlatform(c *config.Config) Platform {
	return Platform{
		Name: known.Feishu, Enabled: c.Feishu.Enabled(), Roster: bots.Roster{Allow: c.Feishu.Allow, Admins: c.Feishu.Admins},
		Connect: func(routes *http.ServeMux, commands bots.Commands) (bots.Adapter, error) {
			adapter, err := newFeishu(c, commands)
			if err == nil && c.Feishu.Mode == webhookMode {
				routes.Handle("POST /feishu/events", adapter)
			}
			return adapter, err
		},
		Probe: check.Probe{Name: "feishu", Run: func(ctx context.Context, name string) []check.Finding { return checkFeishu(ctx, name, c) }},
	}
}

func newFeishu(all *config.Config, commands bots.Commands) (*feishu.Adapter, error) {
	c := all.Feishu
	return feishu.New(feishu.Options{
		Commands: commands,
		AppID:    c.AppID, AppSecret: c.AppSecret, APIURL: c.APIURL, Mode: c.Mode,
		VerificationToken: c.VerificationToken, EncryptKey: c.EncryptKey, Streaming: c.Streaming,
		MessagesPerSecond: c.MessagesPerSecond, ChatMessagesPerMinute: c.ChatMessagesPerMinute,
		Zone: all.Location(), MentionIDs: c.UsesWorkspace(),
	})
}

func checkFeishu(ctx context.Context, name string, c *config.Config) []check.Finding {
	var bot string
	adapter, err := newFeishu(c, nil)
	if err == nil {
		bot, err = adapter.Check(ctx)
	}
	if err != nil {
		return []check.Finding{check.Fail(name, err.Error(),
			"In the developer console, check the app's credentials and that a version with the Bot feature is published. Check feishu.api_url too.")}
	}
	return append([]check.Finding{check.Pass(name, bot)}, checkScopes(ctx, name+" scopes", c)...)
}

// checkScopes only warns, because Feishu may take a broader scope that the table does not know of.
func checkScopes(ctx context.Context, name string, c *config.Config) (findings []check.Finding) {
	api := feishuapi.New(c.Feishu.APIURL, c.Feishu.AppID, c.Feishu.AppSecret)
	missing, err := api.MissingScopes(ctx, feishuapi.Features{Workspace: c.Feishu.Workspace, GroupMessages: true})
	if err != nil {
		return []check.Finding{check.Skip(name, "Feishu did not list them, so compare them with docs/feishu.md ("+err.Error()+")")}
	} else if len(missing) == 0 {
		return []check.Finding{check.Pass(name, "the app has all that it needs")}
	}
	for _, scope := range missing {
		detail := fmt.Sprintf("%s is missing, which is needed for %s", scope.Name, scope.For)
		if scope.Feature == feishuapi.GroupMessages { // which many an operator leaves out on purpose
			findings = append(findings, check.Skip(name, detail+"; it is optional"))
			continue
		}
		kind := "a tenant"
		if scope.Feature != feishuapi.Chat && c.Feishu.Workspace == feishuapi.AsPerson {
			kind = "a user"
		}
		findings = append(findings, check.Warn(name, detail, "In the developer console, add it as "+kind+" token scope, and publish a version."))
	}
	return findings
}
