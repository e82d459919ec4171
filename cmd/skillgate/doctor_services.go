package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"skillgate/bots/telegram"
	"skillgate/capabilities/mcp"
	"skillgate/config"
)

func storeCheck(c *config.Config) func(context.Context, string) []finding {
	kind, advice := "SQLite in "+storeDir(c), "Check that this user may write there and that the disk has room; restore a damaged file from a backup."
	if c.Store.PostgresURL != "" {
		kind, advice = "PostgreSQL", "Check store.postgres_url, that the server is up, and that its user may create tables."
	}
	return func(ctx context.Context, name string) []finding {
		opened, err := openStore(ctx, c)
		if err != nil {
			return []finding{{name, failed, err.Error(), advice}}
		}
		defer opened.Close()
		switch backlog, err := opened.Backlog(ctx); {
		case err != nil:
			return []finding{{name, failed, err.Error(), advice}}
		case backlog.Undelivered > 0:
			return []finding{{name, warned, fmt.Sprintf("%s; messages that could not be delivered: %d", kind, backlog.Undelivered),
				"See why with `skillgate outbox list`."}}
		}
		return []finding{{name, passed, kind, ""}}
	}
}

func botProbes(c *config.Config) (probes []probe) {
	if c.Telegram.Enabled() {
		probes = append(probes, probe{"telegram", func(ctx context.Context, name string) []finding { return checkTelegram(ctx, name, c.Telegram) }})
	}
	if c.Feishu.Enabled() {
		probes = append(probes, probe{"feishu", func(ctx context.Context, name string) []finding { return checkFeishu(ctx, name, c.Feishu) }})
	}
	return probes
}

func checkTelegram(ctx context.Context, name string, c config.Telegram) []finding {
	var status telegram.Status
	adapter, err := newTelegram(c)
	if err == nil {
		status, err = adapter.Check(ctx)
	}
	if err != nil {
		return []finding{{name, failed, err.Error(),
			"Copy the token from @BotFather again. If Telegram cannot be reached, check telegram.api_url, or set HTTPS_PROXY."}}
	}
	privacy := finding{"telegram privacy mode", passed, "off", ""}
	if status.PrivacyMode {
		privacy = finding{privacy.Check, warned, "on, so in groups the bot hears commands and replies, but no mentions",
			"Make it an admin of each group; or send /setprivacy to @BotFather, choose Disable, and add it to the groups again."}
	}
	return []finding{{name, passed, "@" + status.Username, ""}, privacy, checkWebhook(c, status.WebhookURL)}
}

func checkWebhook(c config.Telegram, registered string) finding {
	const name = "telegram webhook"
	switch {
	case c.Mode != webhookMode && registered != "":
		return finding{name, failed, "polling is refused while a webhook is registered: " + registered,
			`Stop whatever uses it and run curl "` + redact(c.APIURL) + `/bot$TELEGRAM_BOT_TOKEN/deleteWebhook", or set telegram.mode to webhook.`}
	case c.Mode != webhookMode:
		return finding{name, passed, "none, as polling needs", ""}
	case registered == "" && c.WebhookURL == "":
		return finding{name, failed, "none is registered, so no message will arrive", "Set telegram.webhook_url, or call setWebhook yourself."}
	case c.WebhookURL != "" && redact(registered) != redact(c.WebhookURL):
		return finding{name, warned, "Telegram has " + cmp.Or(registered, "none") + ", not telegram.webhook_url", "`skillgate serve` registers it as it starts."}
	}
	return finding{name, passed, registered, ""}
}

func checkFeishu(ctx context.Context, name string, c config.Feishu) []finding {
	var bot string
	adapter, err := newFeishu(c)
	if err == nil {
		bot, err = adapter.Check(ctx)
	}
	if err != nil {
		return []finding{{name, failed, err.Error(),
			"In the developer console, check the app's credentials and that a version with the Bot feature is published. Check feishu.api_url too."}}
	}
	return []finding{{name, passed, bot, ""}}
}

// mcpProbe has a pool of its own, so that the server's process ends with the check.
func mcpProbe(c *config.Config, server string) probe {
	return probe{"mcp " + server, func(ctx context.Context, name string) []finding {
		pool, s := mcp.NewPool(mcp.Options{Dir: c.Source.Dir, Version: buildVersion()}), c.MCP[server]
		defer pool.Close()
		tools, err := pool.Configure([]mcp.Server{mcpServer(server, s)})[0].Source.Tools(ctx)
		switch key := "mcp." + server; {
		case err != nil && s.URL != "":
			return []finding{{name, failed, cmp.Or(errors.Unwrap(err), err).Error(), "Check that the server is up, and " + key + ".url and its headers."}}
		case err != nil:
			return []finding{{name, failed, cmp.Or(errors.Unwrap(err), err).Error(), "Run " + key + ".command yourself, with its args and env, to see what it lacks."}}
		case len(tools) < max(len(s.Tools), 1):
			return []finding{{name, warned, fmt.Sprint("tools on offer: only ", len(tools)), "Compare " + key + ".tools with the names that the server has."}}
		}
		return []finding{{name, passed, fmt.Sprint("tools on offer: ", len(tools)), ""}}
	}}
}
