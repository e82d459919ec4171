// Package telegram connects a bot to Telegram, by long polling or by webhook.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/format/markdown"
	"skillgate/internal/pace"
	"skillgate/internal/platforms/known"
)

const (
	defaultAPIURL  = "https://api.telegram.org"
	secretAlphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	maxSecretBytes = 256
)

// Options configures an Adapter. A rate of zero is no limit.
type Options struct {
	Token string
	// APIURL is the Bot API server. Empty is Telegram's own.
	APIURL string
	// LocalFiles is the folder in which a self-hosted server keeps the files that people send.
	LocalFiles string

	// Webhook takes updates through ServeHTTP instead of polling. It needs WebhookSecret.
	Webhook       bool
	WebhookSecret string
	// WebhookURL, if set, is registered with Telegram when listening starts.
	WebhookURL string

	LinkPreviews bool
	// NoRichMessages sends headings and tables as ordinary messages.
	NoRichMessages bool
	// Streaming shows an answer while it is being written.
	Streaming bool

	MessagesPerSecond      int
	ChatMessagesPerMinute  int
	GroupMessagesPerMinute int

	// Commands are the features' chat commands. With any, the menu is published.
	Commands bots.Commands
}

// Adapter is one Telegram bot. In webhook mode it is also the handler of the updates.
type Adapter struct {
	options Options
	client  *http.Client
	api     *bot.Bot
	pacer   *pace.Pacer
	// previewPauses holds the waits that Telegram asked of previews, which no answer keeps.
	previewPauses *pace.Pacer
	parts         markdown.Memo[[]markdown.Block]
	timeouts      timeouts

	// me is set once Telegram has said who the bot is.
	me atomic.Pointer[models.User]
	// listener is set while the webhook takes updates.
	listener atomic.Pointer[listener]
	// Older servers answer 404 to these methods, and are not asked again.
	noRichMessages, noDrafts atomic.Bool
}

type timeouts struct {
	request, transfer time.Duration
	// longPoll is how long Telegram may hold a poll, and pollGrace how much longer we wait.
	longPoll, pollGrace time.Duration
}

var (
	_ bots.Adapter       = (*Adapter)(nil)
	_ bots.Previewer     = (*Adapter)(nil)
	_ bots.Fetcher       = (*Adapter)(nil)
	_ bots.WaitMarker    = (*Adapter)(nil)
	_ bots.MemberChecker = (*Adapter)(nil)
	_ bots.Describer     = (*Adapter)(nil)
	_ http.Handler       = (*Adapter)(nil)
)

// New checks the options. It makes no request.
func New(options Options) (*Adapter, error) {
	options.Token = strings.TrimSpace(options.Token)
	options.APIURL = strings.TrimRight(cmp.Or(options.APIURL, defaultAPIURL), "/")
	if err := options.validate(); err != nil {
		return nil, err
	}
	client := newHTTPClient()
	api, err := bot.New(options.Token, bot.WithSkipGetMe(), bot.WithServerURL(options.APIURL),
		bot.WithHTTPClient(0, apiClient{client}))
	if err != nil {
		return nil, fmt.Errorf("telegram: %w", err)
	}
	return &Adapter{
		options:       options,
		client:        client,
		api:           api,
		pacer:         pace.New(pace.Options{PerSecond: options.MessagesPerSecond, ChatPerMinute: options.perMinute}),
		previewPauses: pace.New(pace.Options{}),
		timeouts:      timeouts{request: 30 * time.Second, transfer: 5 * time.Minute, longPoll: 30 * time.Second, pollGrace: 10 * time.Second},
	}, nil
}

func (o Options) validate() error {
	server, err := url.Parse(o.APIURL)
	switch {
	case o.Token == "" || strings.Trim(o.Token, secretAlphabet+":") != "":
		return errors.New("telegram.token is not a bot token: @BotFather gives one like 123456:ABC-def")
	case err != nil || server.Host == "" || server.Scheme != "https" && server.Scheme != "http":
		return errors.New("telegram.api_url must be an http or https URL, such as " + defaultAPIURL)
	case o.Webhook && o.WebhookSecret == "":
		return errors.New("webhook mode needs telegram.webhook_secret: without it anyone could post as any user")
	case o.Webhook && (len(o.WebhookSecret) > maxSecretBytes || strings.Trim(o.WebhookSecret, secretAlphabet) != ""):
		return fmt.Errorf("telegram.webhook_secret may have up to %d letters, digits, _ and -", maxSecretBytes)
	}
	return nil
}

func (o Options) perMinute(chat string) int {
	if isGroup(chat) {
		return o.GroupMessagesPerMinute
	}
	return o.ChatMessagesPerMinute
}

// isGroup reads the sign of a chat id: a private chat has its user's, which is positive.
func isGroup(chat string) bool { return strings.HasPrefix(chat, "-") }

// Platform returns known.Telegram.
func (a *Adapter) Platform() agent.Platform { return known.Telegram }

// Status is what Telegram knows about the bot.
type Status struct {
	// Username has no "@".
	Username string
	// PrivacyMode keeps plain mentions from the bot in groups where it is no admin.
	PrivacyMode bool
	// WebhookURL is the registered webhook, with the token hidden. Polling needs it empty.
	WebhookURL string
}

// Check tries the token, once, and changes nothing.
func (a *Adapter) Check(ctx context.Context) (Status, error) {
	me, err := a.getMe(ctx)
	if err != nil {
		return Status{}, err
	}
	var webhook *models.WebhookInfo
	err = a.call(ctx, a.timeouts.request, func(ctx context.Context) (err error) {
		webhook, err = a.api.GetWebhookInfo(ctx)
		return err
	})
	if err != nil {
		return Status{}, err
	}
	return Status{Username: me.Username, PrivacyMode: !me.CanReadAllGroupMessages, WebhookURL: a.hideToken(webhook.URL)}, nil
}

func (a *Adapter) getMe(ctx context.Context) (me *models.User, err error) {
	err = a.call(ctx, a.timeouts.request, func(ctx context.Context) (err error) {
		me, err = a.api.GetMe(ctx)
		return err
	})
	if errors.Is(err, bot.ErrorUnauthorized) || errors.Is(err, bot.ErrorNotFound) {
		return nil, errTokenRejected
	}
	if err == nil {
		a.me.Store(me)
	}
	return me, err
}

// Traits describes Telegram. A draft lapses unless it is renewed. It is no message, so a late one cannot overwrite the answer.
func (a *Adapter) Traits() bots.Traits {
	traits := bots.Traits{Name: "Telegram", GroupPrefix: "-", MaxFileBytes: maxUploadBytes}
	if me := a.me.Load(); me != nil {
		traits.BotName = me.FirstName + " (@" + me.Username + ")"
	}
	if !a.noDrafts.Load() {
		traits.Previews = bots.PreviewRules{Sequenced: true, RenewEvery: draftRenewal}
	}
	return traits
}
