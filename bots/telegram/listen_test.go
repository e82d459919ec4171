package telegram

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/faketelegram"
)

const secret = "s3cret_token"

func webhookRig(t *testing.T) *rig {
	r := defaultRig(t)
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	r.restart(Options{Webhook: true, WebhookSecret: secret, WebhookURL: site.URL + "/telegram/updates"})
	mux.Handle("/telegram/updates", r.Adapter)
	return r
}

func inBothModes(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("polling", func(t *testing.T) { test(t, defaultRig(t)) })
	t.Run("webhook", func(t *testing.T) { test(t, webhookRig(t)) })
}

func TestNothingIsAcknowledgedBeforeItIsStored(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, r *rig) {
		r.diskFull.Store(true)
		first, last := r.say("one"), r.say("two")
		stop := r.listen()
		r.await(func(seen record) bool { return seen.refusals >= 2 })
		stop()
		assert.False(t, r.server.Acknowledged(first))

		r.diskFull.Store(false)
		r.listen()
		got := r.received(last)
		require.Len(t, got, 2)
		assert.Equal(t, []string{"one", "two"}, []string{got[0].Text, got[1].Text})
	})
}

func TestAPollIsStoredInOneCall(t *testing.T) {
	r := defaultRig(t)
	for range 30 {
		r.say("hi")
	}
	r.listen()
	assert.Len(t, r.await(ready).batches[0], 30)
}

func TestAnUnreadableUpdateBlocksNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		r.server.Inject("message", `{"message_id":"x","chat":7}`)
		r.server.Inject("message", `[]`)
		r.server.Inject("callback_query", `{"id":"1","data":"/skills"}`)
		r.server.Inject("new_kind", `{}`)
		r.server.Inject("message", `{"message_id":9,"from":{"id":42},"chat":{"id":42,"type":"private"},"text":"kept","sticker":"changed"}`)
		r.listen()
		got := r.received(r.say("after"))
		require.Len(t, got, 2)
		assert.Equal(t, []string{"kept\n[not understood: the rest of this message]", "after"}, []string{got[0].Text, got[1].Text})
	})
}

func TestIDsNameTheMessageAndNotTheUpdate(t *testing.T) {
	t.Parallel()
	r := defaultRig(t)
	r.timeouts.longPoll = time.Second
	r.listen()
	id := r.say("hi")
	first := r.received(id)[0]
	r.server.Redeliver(id)
	assert.Equal(t, first.ID, r.received(id)[0].ID)

	polls := r.server.Calls("getUpdates")
	require.NoError(t, r.server.Await(r.ctx, func() bool { return r.server.Calls("getUpdates") > polls }))
	r.server.RestartUpdateIDs()
	other := r.received(r.server.Say(fake.Message{Chat: "43", User: "43", Text: "hi"}))
	require.Len(t, other, 1, "a lower update id after an idle spell")
	assert.Equal(t, first.At.Message, other[0].At.Message)
	assert.NotEqual(t, first.ID, other[0].ID)
}

func TestAGroupMovesBetweenItsOldAndNewMessages(t *testing.T) {
	inBothModes(t, func(t *testing.T, r *rig) {
		r.server.Say(fake.Message{Chat: "-5", User: ann, Text: "old"})
		r.server.Migrate("-5", group)
		r.listen()
		r.received(r.server.Say(fake.Message{Chat: group, User: ann, Text: "new"}))
		assert.Equal(t, []string{"old", "-5 to " + group, "-5 to " + group, "new"}, r.await(ready).events)
	})
}

func TestAPressIsAnsweredOnceStoredAndItsMessageCanBeReplaced(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, r *rig) {
		r.send(bots.Outbound{To: toAnn, Markdown: "Sure?", Buttons: []bots.Button{{Label: "Allow", Command: "/approve 1"}}})
		r.diskFull.Store(true)
		r.server.Press(ann, r.server.Shown(ann)[0], "Allow")
		r.listen()
		r.await(func(seen record) bool { return seen.refusals >= 2 })
		assert.Zero(t, r.server.Calls("answerCallbackQuery"))
		r.diskFull.Store(false)
		require.NoError(t, r.server.Await(r.ctx, func() bool { return r.server.Calls("answerCallbackQuery") == 1 }))

		press := r.await(ready).batches[0][0]
		assert.Equal(t, "/approve 1", press.Text)
		assert.Equal(t, ann, press.From.ID)
		r.send(bots.Outbound{To: press.At, Markdown: "Allowed.", Replaces: press.Pressed})
		assert.Equal(t, []fake.Shown{{ID: "42:1", Chat: ann, Text: "Allowed."}}, r.server.Shown(ann))
	})
}

func TestListeningOutlastsPassingFailures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		method, cause string
		fault         faketelegram.Fault
	}{
		"network down":   {"getMe", "EOF", faketelegram.Fault{Drop: true}},
		"silent poll":    {"getUpdates", "deadline exceeded", faketelegram.Fault{Hang: true}},
		"outage":         {"getUpdates", "HTTP 502", faketelegram.Fault{Code: 502}},
		"another poller": {"getUpdates", "another program", faketelegram.Fault{Code: 409, Description: "Conflict: terminated"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := defaultRig(t)
			if c.fault.Hang {
				r.timeouts.pollGrace = 300 * time.Millisecond
			}
			r.failAt(c.method, c.fault, 1)
			r.listen()
			assert.Len(t, r.received(r.say("hi")), 1)
			failure := r.await(ready).health[0]
			require.ErrorContains(t, failure, c.cause)
			assert.NotContains(t, failure.Error(), r.server.Token)
		})
	}
}

func TestListenNamesWhatTheOperatorMustMend(t *testing.T) {
	r := newRig(t, faketelegram.Options{PrivacyMode: true}, Options{})
	r.server.SetWebhook(faketelegram.Webhook{URL: r.server.URL + "/" + r.server.Token})
	assert.ErrorContains(t, r.Listen(r.ctx, r), "deleteWebhook")
	status, err := r.Check(r.ctx)
	require.NoError(t, err)
	assert.Equal(t, Status{Username: faketelegram.BotUsername, PrivacyMode: true, WebhookURL: r.server.URL + "/***"}, status)

	r.restart(Options{Webhook: true, WebhookSecret: secret, WebhookURL: "no url"})
	assert.ErrorContains(t, r.Listen(r.ctx, r), "telegram.webhook_url")

	wrong, err := New(Options{Token: "1:wrong", APIURL: r.server.URL})
	require.NoError(t, err)
	assert.ErrorContains(t, wrong.Listen(r.ctx, r), "telegram.token")
	_, err = wrong.Check(r.ctx)
	assert.ErrorContains(t, err, "telegram.token")
}

func TestNewNamesTheBadSetting(t *testing.T) {
	for key, options := range map[string]Options{
		"telegram.token":          {Token: "1:hush hush"},
		"telegram.api_url":        {Token: "1:hush", APIURL: "localhost"},
		"needs telegram.webhook_": {Token: "1:hush", Webhook: true},
		"webhook_secret may have": {Token: "1:hush", Webhook: true, WebhookSecret: "hush!"},
	} {
		_, err := New(options)
		require.ErrorContains(t, err, key)
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestTheMenuIsSetWithoutDelayingMessages(t *testing.T) {
	r := newRig(t, faketelegram.Options{}, Options{Commands: bots.Commands{{Name: "tea", Help: bots.Phrase{En: "en", Zh: "茶"}}}})
	release := make(chan struct{})
	r.server.Intercept(func(request faketelegram.Request) *faketelegram.Fault {
		if request.Method == "setMyCommands" {
			select {
			case <-release:
			case <-r.ctx.Done():
			}
		}
		return nil
	})
	r.listen()
	assert.Len(t, r.received(r.say("hi")), 1)
	close(release)
	require.NoError(t, r.server.Await(r.ctx, func() bool { return r.server.Calls("setMyCommands") == 2 }))
	assert.Contains(t, r.server.Menu(""), "tea: en")
	assert.Contains(t, r.server.Menu("zh"), "tea: 茶")
}

func TestTheWebhookTakesOnlyTelegramsUpdates(t *testing.T) {
	const update = `{"message":{"message_id":1,"from":{"id":42},"chat":{"id":42},"text":"hi"}}`
	r := webhookRig(t)
	post := func(method, secret, body string) int {
		request, response := httptest.NewRequest(method, "/", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set(secretHeader, secret)
		r.ServeHTTP(response, request)
		return response.Code
	}
	assert.Equal(t, 503, post("POST", secret, update), "before listening")
	stop := r.listen()
	r.await(ready)
	assert.Equal(t, 1, r.server.Webhook().MaxConnections)
	assert.Equal(t, 401, post("POST", "", update))
	assert.Equal(t, 401, post("POST", secret+"x", update))
	assert.Equal(t, 405, post("GET", secret, update))
	assert.Equal(t, 400, post("POST", secret, update[1:]))
	assert.Equal(t, 413, post("POST", secret, update+strings.Repeat(" ", maxUpdateBytes)))
	assert.Equal(t, 200, post("POST", secret, update))
	stop()
	assert.Equal(t, 503, post("POST", secret, update), "after listening")

	r.restart(Options{})
	r.server.SetWebhook(faketelegram.Webhook{})
	r.listen()
	r.received(r.say("polled"))
	assert.Equal(t, 503, post("POST", "", update), "while polling")
	assert.Equal(t, []string{"hi", "polled"}, r.await(ready).events)
}
