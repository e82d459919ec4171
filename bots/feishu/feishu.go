// Package feishu connects Feishu and Lark: events arrive over the long
// connection or a webhook, and answers leave as text or cards.
package feishu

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

	"github.com/cenkalti/backoff/v5"
	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	"golang.org/x/time/rate"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/format/markdown"
	"skillgate/internal/pace"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/platforms/known"
)

const (
	defaultAPIURL = "https://open.feishu.cn"
	modeSocket    = "websocket"
	modeWebhook   = "webhook"
)

// Options describes one self-built app.
type Options struct {
	AppID, AppSecret string
	// APIURL is https://open.feishu.cn when empty. Lark's is https://open.larksuite.com.
	APIURL string
	// Mode is "websocket", also when empty, or "webhook".
	Mode string
	// A webhook needs at least one of these, and checks each that is set.
	VerificationToken, EncryptKey string
	// Streaming shows a growing answer in a card.
	Streaming bool
	// Zero lifts a rate limit.
	MessagesPerSecond, ChatMessagesPerMinute int
	// Commands are the features' chat commands.
	Commands bots.Commands
	// Zone is where the times of shared events and forwarded messages are given: the machine's when nil.
	Zone *time.Location
	// MentionIDs writes a mention as "@Ann (ou_…)", for tools that take people by id.
	MentionIDs bool
}

// Adapter is a Feishu bot. In webhook mode it is also the handler for its events.
type Adapter struct {
	options Options
	api     *feishuapi.Client
	// asApp makes a generated service for each call. A service in a field would link every one of its methods.
	asApp      *larkcore.Config
	pacer      *pace.Pacer
	parts      markdown.Memo[[]markdown.Block]
	reconnect  backoff.ExponentialBackOff
	lookupTime time.Duration

	bot      atomic.Pointer[identity]
	receiver atomic.Pointer[bots.Receiver] // set while Listen runs
	lines    lines

	names            memo[string] // by open id
	namesPausedUntil atomic.Int64
	titles           memo[expiring[string]]   // by group
	members          memo[expiring[[]string]] // of large groups
	threads          memo[string]             // a message in each thread
	firstAsked       memo[string]             // by thread and person, their first message to the bot there
	noCards          memo[bool]               // chats that take no cards
	updates          memo[updateCount]        // by card
	answered         memo[bool]               // cards that hold their answer
	lastTick         atomic.Int64

	refusalLog, scopeLog, lookupLog, nameLog, titleLog, previewLog, storeLog rate.Sometimes
}

var (
	_ bots.Adapter       = (*Adapter)(nil)
	_ bots.Previewer     = (*Adapter)(nil)
	_ bots.WaitMarker    = (*Adapter)(nil)
	_ bots.Fetcher       = (*Adapter)(nil)
	_ bots.MemberChecker = (*Adapter)(nil)
	_ bots.Describer     = (*Adapter)(nil)
	_ http.Handler       = (*Adapter)(nil)
)

type identity struct {
	OpenID string `json:"open_id"`
	Name   string `json:"app_name"`
}

// New checks the options. It makes no request.
func New(options Options) (*Adapter, error) {
	options.APIURL = strings.TrimRight(cmp.Or(options.APIURL, defaultAPIURL), "/")
	options.Mode = cmp.Or(options.Mode, modeSocket)
	options.Zone = cmp.Or(options.Zone, time.Local)
	base, err := url.Parse(options.APIURL)
	switch {
	case options.AppID == "" || options.AppSecret == "":
		return nil, errors.New("feishu.app_id and feishu.app_secret must both be set")
	case err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http":
		return nil, errors.New("feishu.api_url must be an address such as " + defaultAPIURL)
	case options.Mode != modeSocket && options.Mode != modeWebhook:
		return nil, fmt.Errorf("feishu.mode is %q, but must be %s or %s", options.Mode, modeSocket, modeWebhook)
	case options.Mode == modeWebhook && options.VerificationToken == "" && options.EncryptKey == "":
		return nil, errors.New("webhook mode needs feishu.encrypt_key or feishu.verification_token: without one, anyone could post messages in any name")
	}
	api := feishuapi.New(options.APIURL, options.AppID, options.AppSecret)
	return &Adapter{
		options: options, lookupTime: lookupBudget,
		api: api, asApp: api.AsApp(),
		pacer: pace.New(pace.Options{
			PerSecond:     options.MessagesPerSecond,
			ChatPerMinute: func(string) int { return options.ChatMessagesPerMinute },
		}),
		reconnect:  reconnectPauses(),
		refusalLog: rate.Sometimes{Interval: time.Minute},
		storeLog:   rate.Sometimes{Interval: time.Minute},
		lookupLog:  rate.Sometimes{Interval: time.Minute},
		nameLog:    rate.Sometimes{Interval: 24 * time.Hour},
		titleLog:   rate.Sometimes{Interval: 24 * time.Hour},
		scopeLog:   rate.Sometimes{Interval: time.Hour},
		previewLog: rate.Sometimes{Interval: time.Hour},
	}, nil
}

// Platform returns known.Feishu.
func (a *Adapter) Platform() agent.Platform { return known.Feishu }

// Check verifies the credentials and returns the bot's name.
func (a *Adapter) Check(ctx context.Context) (string, error) {
	var answer struct {
		Bot identity `json:"bot"`
	}
	err := feishuapi.Call(ctx, a.api.AsApp(), &larkcore.ApiReq{HttpMethod: http.MethodGet, ApiPath: "/open-apis/bot/v3/info"}, &answer)
	if feishuapi.HasCode(err, feishuapi.CodeQuotaSpent) {
		return "", errQuotaSpent
	} else if err != nil && !feishuapi.Refused(err) {
		return "", err
	}
	if answer.Bot.OpenID == "" {
		return "", errors.Join(errors.New("the Feishu app has no bot: add the Bot feature and publish a version"), err)
	}
	a.bot.Store(&answer.Bot)
	return answer.Bot.Name, nil
}

// Traits describes Feishu. A late preview is harmless, since CardKit refuses a lower sequence number.
func (a *Adapter) Traits() bots.Traits {
	cards := bots.PreviewRules{Sequenced: true}
	return bots.Traits{
		Name: "Feishu (Lark)", BotName: feishuapi.Value(a.bot.Load()).Name, GroupPrefix: "oc_", FlatThreads: true,
		MaxFileBytes: maxFileBytes, Previews: cards, GroupPreviews: cards,
	}
}
