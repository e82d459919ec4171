package main

import (
	"context"
	"net/http"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/bots/feishu"
	"skillgate/bots/telegram"
	"skillgate/config"
	"skillgate/internal/metrics"
)

const webhookMode = "webhook"

func newTelegram(c config.Telegram) (*telegram.Adapter, error) {
	return telegram.New(telegram.Options{
		Token: c.Token, APIURL: c.APIURL, Webhook: c.Mode == webhookMode, WebhookURL: c.WebhookURL, WebhookSecret: c.WebhookSecret,
		LinkPreviews: c.LinkPreviews, Streaming: c.Streaming, Menu: bots.Menu, MessagesPerSecond: c.MessagesPerSecond,
		ChatMessagesPerMinute: c.ChatMessagesPerMinute, GroupMessagesPerMinute: c.GroupMessagesPerMinute,
	})
}

func newFeishu(c config.Feishu) (*feishu.Adapter, error) {
	return feishu.New(feishu.Options{
		AppID: c.AppID, AppSecret: c.AppSecret, APIURL: c.APIURL, Mode: c.Mode,
		VerificationToken: c.VerificationToken, EncryptKey: c.EncryptKey, Streaming: c.Streaming,
		MessagesPerSecond: c.MessagesPerSecond, ChatMessagesPerMinute: c.ChatMessagesPerMinute,
	})
}

// newAdapters makes the platforms that are on, and mounts their webhooks.
func newAdapters(c *config.Config, routes *http.ServeMux) (adapters []bots.Adapter, err error) {
	if c.Telegram.Enabled() {
		adapter, err := newTelegram(c.Telegram)
		if err != nil {
			return nil, err
		}
		if adapters = append(adapters, adapter); c.Telegram.Mode == webhookMode {
			routes.Handle("POST /telegram/updates", adapter)
		}
	}
	if c.Feishu.Enabled() {
		adapter, err := newFeishu(c.Feishu)
		if err != nil {
			return nil, err
		}
		if adapters = append(adapters, adapter); c.Feishu.Mode == webhookMode {
			routes.Handle("POST /feishu/events", adapter)
		}
	}
	return adapters, nil
}

// newRuntime runs every session of the adapters, or only the one that is given.
func (a *app) newRuntime(adapters []bots.Adapter, settings bots.Settings, counters *metrics.Metrics, only agent.SessionID) *bots.Runtime {
	return bots.NewRuntime(bots.Options{
		Adapters: adapters, Store: a.store, Sandbox: a.sandbox, Metrics: counters, Skills: a.gate,
		FireSchedules: a.scheduler.FireDue, MaxSessions: a.config.Agent.MaxSessions, Only: only,
		Zone: a.config.Location(), LogText: a.config.Log.MessageText,
	}, settings)
}

// runBots runs the runtime, and Lua's jobs for as long as a turn could start one.
func (a *app) runBots(ctx context.Context, runtime *bots.Runtime) error {
	jobs, endJobs := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		a.lua.Run(jobs)
	}()
	err := runtime.Run(ctx)
	endJobs()
	<-ended
	return err
}
