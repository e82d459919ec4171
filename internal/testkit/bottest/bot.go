package bottest

import (
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
)

// Transport is a platform and the way in which its messages arrive.
type Transport string

// The transports.
const (
	TelegramPolling Transport = "telegram"
	TelegramWebhook Transport = "telegram-webhook"
	FeishuSocket    Transport = "feishu"
	FeishuWebhook   Transport = "feishu-webhook"
)

// Each runs a test on some transports side by side, or on all if none is named.
func Each(t *testing.T, test func(t *testing.T, transport Transport), transports ...Transport) {
	t.Parallel()
	if len(transports) == 0 {
		transports = []Transport{TelegramPolling, TelegramWebhook, FeishuSocket, FeishuWebhook}
	}
	if testing.Short() { // the race run: each test takes one transport, and together they take all
		transports = transports[crc32.ChecksumIEEE([]byte(t.Name()))%uint32(len(transports)):][:1]
	}
	for _, transport := range transports {
		t.Run(string(transport), func(t *testing.T) {
			t.Parallel()
			test(t, transport)
		})
	}
}

// APIKey is the only key that a Bot's model takes.
const APIKey = "sk-test-model-key"

const webhookSecret = "test-webhook-secret"

// Bot is a home with a config for one fake platform and a fake model. User 1 is
// its admin, users 2 and 3 and group 1 are allowed, and all others are strangers.
// The test fails if either fake has had to refuse a request.
type Bot struct {
	*Home
	fake.Platform
	Model *fakemodel.Server
	// Telegram or Feishu is Platform in its own type.
	Telegram *faketelegram.Server
	Feishu   *fakefeishu.Server
	// Process is the latest one that Up started.
	Process *Process

	// Admin, Member and Stranger are user ids.
	Admin, Member, Stranger string
	transport               Transport
}

// Extra is YAML to add to a Bot's config: keys of the llm section, keys of the
// platform's section, and whole sections, none of them indented.
type Extra struct {
	LLM, Platform, Sections string
	// Allow is added to the allow list.
	Allow []string
}

// NewBot starts the fakes and writes the config, but not yet the bot.
func NewBot(t testing.TB, transport Transport, model func(fakemodel.Request) fakemodel.Reply, extra Extra) *Bot {
	b := &Bot{Home: NewHome(t), transport: transport, Model: fakemodel.StartWith(fakemodel.Options{APIKey: APIKey}, model)}
	switch transport {
	case TelegramPolling, TelegramWebhook:
		b.Telegram = faketelegram.Start(faketelegram.Options{})
		b.Platform = b.Telegram
	case FeishuSocket:
		b.Feishu = fakefeishu.Start(fakefeishu.Options{})
		b.Platform = b.Feishu
	case FeishuWebhook:
		b.Feishu = fakefeishu.Start(fakefeishu.Options{VerificationToken: webhookSecret, EncryptKey: webhookSecret})
		b.Platform = b.Feishu
	}
	if setting := os.Getenv("SKILLGATE_TEST_LATENCY"); setting != "" { // such as 500ms, the real services' pace
		latency, err := time.ParseDuration(setting)
		assert.NoError(t, err)
		b.Slow(latency)
	}
	t.Cleanup(func() {
		assert.Empty(t, b.Violations())
		assert.Empty(t, b.Model.Violations())
		b.Close()
		b.Model.Close()
	})
	b.Admin, b.Member, b.Stranger = b.User(1), b.User(2), b.User(9)
	b.Configure(extra)
	return b
}

// Configure writes skillgate.yaml anew. The platforms' rate limits are lifted.
func (b *Bot) Configure(extra Extra) {
	var section, platform, http string
	if b.Telegram != nil {
		section = "telegram"
		platform = fmt.Sprintf("token: %q\napi_url: %s\ngroup_messages_per_minute: 0\n", b.Telegram.Token, b.Telegram.URL)
	} else {
		section = "feishu"
		platform = fmt.Sprintf("app_id: %s\napp_secret: %s\napi_url: %s\n", b.Feishu.AppID, b.Feishu.AppSecret, b.Feishu.URL)
	}
	switch b.transport {
	case TelegramWebhook:
		platform += "mode: webhook\nwebhook_secret: " + webhookSecret + "\n"
	case FeishuWebhook:
		platform += "mode: webhook\nverification_token: " + webhookSecret + "\nencrypt_key: " + webhookSecret + "\n"
	}
	if !strings.Contains("\n"+extra.Sections, "\nhttp:") {
		http = "http:\n  listen: 127.0.0.1:0\n"
	}
	allow := append([]string{b.User(2), b.User(3), b.Group(1)}, extra.Allow...)
	platform += fmt.Sprintf("admins: [%s]\nallow: [\"%s\"]\nmessages_per_second: 0\nchat_messages_per_minute: 0\n", b.Admin, strings.Join(allow, `", "`))
	llm := fmt.Sprintf("base_url: %s\napi_key: %s\nmodel: test-model\n", b.Model.URL, APIKey)
	b.Write("skillgate.yaml", "llm:"+indent(llm+extra.LLM)+section+":"+indent(platform+extra.Platform)+http+extra.Sections+"\n")
}

func indent(lines string) string {
	return strings.ReplaceAll("\n"+strings.TrimSpace(lines), "\n", "\n  ") + "\n"
}

// Up starts `skillgate serve`, points a webhook at it, and waits until it is ready.
func (b *Bot) Up() *Bot {
	b.t.Helper()
	b.Process = b.Serve()
	b.Process.AwaitLog(`msg=ready platform=(tg|feishu)`)
	switch b.transport {
	case TelegramWebhook:
		b.Telegram.SetWebhook(faketelegram.Webhook{URL: b.Process.URL("http.listen") + "/telegram/updates", Secret: webhookSecret, MaxConnections: 1})
	case FeishuWebhook:
		b.Feishu.SetWebhook(b.Process.URL("http.listen") + "/feishu/events")
	}
	return b
}

// Session returns the id of a chat's session.
func (b *Bot) Session(chat string) string {
	if b.Telegram != nil {
		return string(agent.NewSessionID(known.Telegram, chat, ""))
	}
	return string(agent.NewSessionID(known.Feishu, chat, ""))
}

// Private is a message in a person's private chat.
func (b *Bot) Private(user, text string) fake.Message {
	return fake.Message{Chat: b.PrivateChat(user), User: user, Text: text}
}

// InGroup is a message to the bot in group 1.
func (b *Bot) InGroup(user, text string) fake.Message {
	return fake.Message{Chat: b.Group(1), User: user, Text: text, Mention: true}
}

// Post says something, and waits until the bot has acknowledged it.
func (b *Bot) Post(message fake.Message) (id string) {
	b.t.Helper()
	id = b.Say(message)
	Await(b.t, b, "the acknowledgement of "+message.Text, func() bool { return b.Acknowledged(id) })
	return id
}

// Ask says something, and waits for a new message of the bot's that contains want.
func (b *Bot) Ask(message fake.Message, want string) fake.Shown {
	b.t.Helper()
	before := b.Shown(message.Chat)
	b.Say(message)
	return b.Expect(message.Chat, want, before...)
}

// Expect waits until a chat shows a message that contains want, other than those to ignore.
func (b *Bot) Expect(chat, want string, ignore ...fake.Shown) (found fake.Shown) {
	b.t.Helper()
	defer func() {
		if found.ID == "" {
			b.t.Logf("chat %s shows %q", chat, b.Texts(chat))
		}
	}()
	Await(b.t, b, fmt.Sprintf("%q in chat %s", want, chat), func() bool {
		for _, shown := range b.Shown(chat) {
			if strings.Contains(shown.Text, want) && !slices.ContainsFunc(ignore, func(old fake.Shown) bool { return old.ID == shown.ID }) {
				found = shown
				return true
			}
		}
		return false
	})
	return found
}

// Texts returns what a chat shows of the bot's, oldest first.
func (b *Bot) Texts(chat string) []string {
	texts := []string{}
	for _, shown := range b.Shown(chat) {
		texts = append(texts, shown.Text)
	}
	return texts
}
