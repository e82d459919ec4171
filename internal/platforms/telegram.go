package platforms

import (
	"cmp"
	"context"
	"net/http"
	"os"

	"skillgate/bots"
	"skillgate/bots/telegram"
	"skillgate/config"
	"skillgate/internal/ops/check"
	"skillgate/internal/ops/logging"
	"skillgate/internal/platforms/known"
)

func telegramPlatform(c *config.Config) Platform {
	return Platform{
		Name: known.Telegram, Enabled: c.Telegram.Enabled(), Roster: bots.Roster{Allow: c.Telegram.Allow, Admins: c.Telegram.Admins},
		Connect: func(routes *http.ServeMux, commands bots.Commands) (bots.Adapter, error) {
			adapter, err := newTelegram(c.Telegram, commands)
			if err == nil && c.Telegram.Mode == webhookMode {
				routes.Handle("POST /telegram/updates", adapter)
			}
			return adapter, err
		},
		Probe: check.Probe{Name: "telegram", Run: func(ctx context.Context, name string) []check.Finding { return checkTelegram(ctx, name, c.Telegram) }},
	}
}

func newTelegram(c config.Telegram, commands bots.Commands) (*telegram.Adapter, error) {
	return telegram.New(telegram.Options{
		Token: c.Token, APIURL: c.APIURL, LocalFiles: c.LocalFiles, Webhook: c.Mode == webhookMode, WebhookURL: c.WebhookURL, WebhookSecret: c.WebhookSecret,
		LinkPreviews: c.LinkPreviews, NoRichMessages: !c.RichMessages, Streaming: c.Streaming, Commands: commands, MessagesPerSecond: c.MessagesPerSecond,
		ChatMessagesPerMinute: c.ChatMessagesPerMinute, GroupMessagesPerMinute: c.GroupMessagesPerMinute,
	})
}

func checkTelegram(ctx context.Context, name string, c config.Telegram) []check.Finding {
	var status telegram.Status
	adapter, err := newTelegram(c, nil)
	if err == nil {
		status, err = adapter.Check(ctx)
	}
	if err != nil {
		return []check.Finding{check.Fail(name, err.Error(),
			"Copy the token from @BotFather again. If Telegram cannot be reached, check telegram.api_url, or set HTTPS_PROXY.")}
	}
	privacy := check.Pass("telegram privacy mode", "off")
	if status.PrivacyMode {
		privacy = check.Warn(privacy.Check, "on, so in groups the bot hears commands and replies, but no mentions",
			"Make it an admin of each group; or send /setprivacy to @BotFather, choose Disable, and add it to the groups again.")
	}
	return append([]check.Finding{check.Pass(name, "@"+status.Username), privacy, checkWebhook(c, status.WebhookURL)}, checkLocalFiles(c.LocalFiles)...)
}

func checkLocalFiles(folder string) []check.Finding {
	const name = "telegram.local_files"
	if folder == "" {
		return nil
	}
	if _, err := os.ReadDir(folder); err != nil {
		return []check.Finding{check.Fail(name, err.Error(), "Mount the Bot API server's folder there, and let this user read it.")}
	}
	return []check.Finding{check.Pass(name, folder)}
}

func checkWebhook(c config.Telegram, registered string) check.Finding {
	const name = "telegram webhook"
	switch {
	case c.Mode != webhookMode && registered != "":
		return check.Fail(name, "polling is refused while a webhook is registered: "+registered,
			`Stop whatever uses it and run curl "`+logging.Redact(c.APIURL)+`/bot$TELEGRAM_BOT_TOKEN/deleteWebhook", or set telegram.mode to webhook.`)
	case c.Mode != webhookMode:
		return check.Pass(name, "none, as polling needs")
	case registered == "" && c.WebhookURL == "":
		return check.Fail(name, "none is registered, so no message will arrive", "Set telegram.webhook_url, or call setWebhook yourself.")
	case c.WebhookURL != "" && logging.Redact(registered) != logging.Redact(c.WebhookURL):
		return check.Warn(name, "Telegram has "+cmp.Or(registered, "none")+", not telegram.webhook_url", "`skillgate serve` registers it as it starts.")
	}
	return check.Pass(name, registered)
}
