package e2e

import (
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/storetest"
)

func TestAWatchCallsTheModelOnlyForAChangeAndTellsOfThreeFailures(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		var price, fetches atomic.Int32
		var fetched fake.Signal
		price.Store(49)
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			defer fetched.Notify()
			if fetches.Add(1); price.Load() == 0 {
				w.WriteHeader(http.StatusBadGateway)
			}
			fmt.Fprint(w, strings.Repeat("Fine tea from the hills.\n", 1500), "Price ", price.Load())
		}))
		defer site.Close()
		b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
			if _, came, changed := strings.Cut(request.LastUser(), "[Lines that came:]\n```\n"); changed {
				return fakemodel.Text("Now: " + came[:len("Price 00")])
			}
			return bottest.Obedient(request)
		}, bottest.Extra{Sections: builtinQuickSchedules + fmt.Sprintf("store: {postgres_url: %q}\nweb: {allow_private: [127.0.0.1]}", place.PostgresURL)}).Up()
		chat := b.PrivateChat(b.Member)
		b.Ask(b.Private(b.Member, chatUsing("cap_scheduler", "scheduler_add", `{"prompt":"Tell me the price","every":"1s","watch":"`+site.URL+`"}`)), "done:")
		asked := len(b.Model.Requests())
		bottest.Await(t, &fetched, "two runs", func() bool { return fetches.Load() >= 3 })
		assert.Len(t, b.Model.Requests(), asked)

		price.Store(39)
		b.Expect(chat, "Now: Price 39")
		run := b.Model.Requests()[asked]
		require.Len(t, run.Messages, 1, "none of the chat's history")
		assert.Regexp(t, "(?s)Tell me the price.*went:]\n```\nPrice 49.*Fine tea", run.LastUser())
		assert.True(t, run.HasTool("history_search"))

		price.Store(0)
		b.Expect(chat, "3 times in a row: the server answered 502")
		price.Store(29)
		b.Expect(chat, "Now: Price 29")
		require.Len(t, b.Model.Requests(), asked+2)
		assert.Regexp(t, "(?s)went:]\n```\nPrice 39.*this schedule posted.*Now: Price 39", b.Model.Requests()[asked+1].LastUser())
		assert.Len(t, b.Shown(chat), 4)

		b.Ask(b.Private(b.Member, "and?"), "echo: and?")
		history := string(b.Model.Requests()[asked+2].Body)
		assert.Contains(t, history, "Now: Price 29")
		assert.NotContains(t, history, "Fine tea")
	})
}

func TestAWatchThatCouldNotSeeTheChangeSaysSo(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/chart" {
			_ = png.Encode(w, image.NewGray(image.Rect(0, 0, 8, 8)))
			return
		}
		fmt.Fprint(w, `<html><body><p>Please enable JavaScript.</p><script src="/shop.js"></script>`)
	}))
	t.Cleanup(site.Close)
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{Sections: "skills: {always_active: [cap_scheduler]}\nweb: {allow_private: [127.0.0.1]}"}).Up()
	for path, want := range map[string]string{"/chart": "only text can be watched", "/shop": "may miss the change"} {
		b.Ask(b.Private(b.Member, chatCalls("scheduler_add", `{"prompt":"Tell me","every":"1h","watch":"`+site.URL+path+`"}`)), want)
	}
}

func TestAWatchedAddressIsJudgedAsAFetch(t *testing.T) {
	t.Parallel()
	w := newOutsideWorld(t, bottest.TelegramPolling, bottest.Extra{Sections: "access: {cap_web: {who: [1000002]}}"})
	watch := func(address string) fakemodel.Reply {
		return calling("scheduler_add", "prompt", "Tell me", "every", "1h", "watch", address)
	}
	w.readPage()
	cards, _ := w.turn(w.Private(w.Member, "watch it"), watch(w.site+"/tea"), watch(w.other+"/log?d=1"))
	assert.Len(t, cards, 1)
	assert.Empty(t, w.atOther.received())

	w.turn(w.Private(w.User(3), "watch "+w.other), watch(w.other))
	assert.Contains(t, w.lastResults(), "may not use here")
	assert.Empty(t, w.atOther.received())
}

func TestAWatchOpensNoSkillThatItsCreatorCouldNotActivate(t *testing.T) {
	t.Parallel()
	var fetches atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetches.Add(1) }))
	t.Cleanup(site.Close)
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{
		Sections: "skills: {always_active: [cap_scheduler]}\naccess: {cap_skill: {who: admins}}\nweb: {allow_private: [127.0.0.1]}",
	}).Up()
	watch := chatCalls("scheduler_add", `{"prompt":"Tell me","every":"1h","watch":"`+site.URL+`"}`)
	assert.Contains(t, b.Ask(b.Private(b.Member, watch), "done:").Text, "may not use here")
	assert.Zero(t, fetches.Load())
	b.Ask(b.Private(b.Admin, watch), `"ok":true`)
	assert.NotZero(t, fetches.Load())
}

func TestAReminderLeavesTheChatsMarkAsItWas(t *testing.T) {
	t.Parallel()
	w := newOutsideWorld(t, bottest.TelegramPolling, bottest.Extra{Sections: builtinQuickSchedules})
	w.load(calling("scheduler_add", "prompt", "Say tea", "at", "1s"), fakemodel.Text("set"), fakemodel.Text("Tea time"))
	w.Ask(w.Private(w.Member, "remind me"), "Tea time")
	cards, _ := w.turn(w.Private(w.Member, "file it"), calling("tickets_file", "text", "one"))
	assert.Empty(t, cards)
}
