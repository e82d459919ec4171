package console

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
	"skillgate/internal/testkit/storetest"
)

func (r *rig) failSends() {
	r.Telegram.Intercept(func(request faketelegram.Request) *faketelegram.Fault {
		if strings.HasPrefix(request.Method, "send") {
			return &faketelegram.Fault{Code: http.StatusBadGateway, Description: "Bad Gateway"}
		}
		return nil
	})
}

func TestATurnIsAnsweredOnlyOnceItsAnswerHasArrived(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn)
		v, chat := r.signIn(), r.chatPath(r.Member)
		r.refuseSends(r.Member, "Forbidden: bot was blocked by the user")
		r.Post(r.Private(r.Member, "refused"))
		assert.Regexp(t, `Not delivered .*could not be reached .*blocked by the user`, v.await(chat, "Not delivered").text())
		assert.NotContains(t, v.get(chat).text()+v.get("/chats").text(), "Answered")

		r.Telegram.Intercept(nil)
		v.get("/waiting").press("Retry")
		assert.NotContains(t, v.await(chat, "Answered").text(), "Not delivered")

		r.failSends()
		r.Post(r.Private(r.Member, "dropped"))
		assert.Contains(t, v.await(chat, "Not delivered yet").texts("article")[0], "HTTP 502")
		v.get("/waiting").press("Drop")
		assert.Regexp(t, `Not delivered .*the operator dropped it`, v.get(chat).texts("article")[0])
		assert.Contains(t, v.get("/chats").text(), "Not delivered")

		r.Post(r.Private(r.Member, "/help"))
		assert.NotContains(t, strings.Join(v.await(chat, "Not delivered yet").texts("article"), " "), "Not delivered yet", "a command's reply belongs to no turn")
	})
}

func TestFailingSendsAndProvidersNeedAttentionUntilTheyWorkAgain(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		var keyIsGood atomic.Bool
		fallback := fakemodel.Start(bottest.Obedient)
		defer fallback.Close()
		r := &rig{t: t}
		r.Bot = bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
			if !keyIsGood.Load() {
				return fakemodel.Error(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key "+bottest.APIKey)
			}
			return bottest.Obedient(request)
		}, bottest.Extra{})
		r.Configure(bottest.Extra{
			LLM:      fmt.Sprintf("retries: 0\ncooldown: 0s\nfallbacks: [{model: spare, base_url: %q}]", fallback.URL),
			Platform: "streaming: false", Sections: storeSection + consoleOn,
		})
		r.Up()
		v := r.signIn()
		r.failSends()
		r.Post(r.Private(r.Member, "hello"))

		overview := v.await("/", "1 message is not getting through").text()
		assert.Regexp(t, `Needs attention .*HTTP 502.*The latest request to test-model failed.*Incorrect API key.*Telegram · sends fail.*test-model Failing`, overview)
		assert.NotRegexp(t, "spare Failing|"+bottest.APIKey, overview)

		r.Telegram.Intercept(nil)
		keyIsGood.Store(true)
		r.Ask(r.Private(r.Member, "again"), "echo: again")
		v.await("/", "Nothing needs attention")
	})
}

func TestATurnCostsWhatUsageSays(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := newRig(t, bottest.TelegramPolling)
		pieces := make(chan string)
		defer close(pieces)
		r.scripts = map[string][]fakemodel.Reply{"long": {fakemodel.CallTool("activate_skill", `{"skill_id":"cap_files"}`), {Pieces: pieces}}}
		r.configure(storeSection + consoleOn)
		r.Up()
		v := r.signIn()
		r.Say(r.Private(r.Member, "long"))
		pieces <- strings.Repeat("word ", 500)
		v.get(r.chatPath(r.Member)).press("Stop")

		turn := v.await(r.chatPath(r.Member), "1 model call that left no message")
		amount := regexp.MustCompile(`[\d.]+\+? USD`)
		total := amount.FindString(v.get("/usage").texts("tfoot")[0])
		require.NotEmpty(t, total)
		assert.Equal(t, total, amount.FindString(turn.text()))
	})
}

func TestUsageKeepsARowForDeletedChats(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := newRig(t, bottest.TelegramPolling)
		r.scripts = map[string][]fakemodel.Reply{"dear": {{Text: "yes", Usage: fakemodel.Usage{Input: 1_000_000, Output: 500_000}}}}
		r.configure(storeSection + consoleOn)
		r.Up()
		r.Ask(r.Private(r.Admin, "dear"), "yes")
		r.Ask(r.InGroup(r.Member, "dear"), "yes")
		r.Ask(r.Private(r.Member, "dear"), "yes")
		r.MustRun("sessions", "delete", r.Session(r.Group(1)))
		r.MustRun("sessions", "delete", r.Session(r.Member))

		v := r.signIn()
		for _, by := range []string{"person", "session", "model", "day"} {
			p := v.get("/usage?by=" + by)
			assert.Equal(t, []string{"Total 3 3,000,000 0 1,500,000 18.00 USD"}, p.texts("tfoot"), by)
			assert.Regexp(t, `By month \S+ 18.00 USD`, p.text(), by)
			assert.NotContains(t, p.text(), r.Member, by)
		}
		assert.Contains(t, v.get("/usage").texts("tr"), "Deleted chats 2 2,000,000 0 1,000,000 12.00 USD")
		assert.Contains(t, v.get("/usage.csv").body, "Deleted chats,test-model,2,")
		assert.Regexp(t, `\(deleted chats\) .* 2 +2000000`, r.MustRun("usage", "--by", "session"))
	})
}

func TestAnUpgradeCorrectsWhatAReleaseRecorded(t *testing.T) {
	const variable, release = "SKILLGATE_TEST_RELEASED", "0130ff2"
	binaries := filepath.SplitList(os.Getenv(variable))
	i := slices.IndexFunc(binaries, func(path string) bool { return strings.Contains(path, release) })
	if i < 0 {
		t.Skip("set " + variable + " to a binary whose path names the release " + release)
	}
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := newRig(t, bottest.TelegramPolling)
		r.scripts = map[string][]fakemodel.Reply{"dear": {{Text: "yes", Usage: fakemodel.Usage{Input: 1_000_000, Output: 500_000}}}}
		r.scripts["write"] = []fakemodel.Reply{{Calls: fakemodel.CallTool("files_write", `{"path":"a","content":"x"}`).Calls, Usage: fakemodel.Usage{Input: 1}}}
		r.configure(storeSection + consoleOn + filesAreOpen + writesWait)
		r.Binary = binaries[i]
		r.Up()
		r.Telegram.SetName(r.Member, "Zoe")
		r.Ask(r.Private(r.Member, "dear"), "yes")
		r.Telegram.SetName(r.Member, "Ann")
		r.Ask(r.InGroup(r.Member, "dear"), "yes")
		r.Ask(r.Private(r.Admin, "dear"), "yes")
		r.MustRun("sessions", "delete", r.Session(r.Admin))
		r.Ask(r.InGroup(r.Member, "write"), "Approval needed")
		r.signIn().get(r.chatPath(r.Group(1))).press("Stop")
		r.Process.Crash()
		r.Binary = ""
		r.Up()

		v := r.signIn()
		assert.Equal(t, []string{
			"Ann " + r.person(r.Member) + " 3 2,000,001 0 1,000,000 12.00 USD", "Deleted chats 1 ~1,500,000 0 ~0 6.00 USD", "Total 4 ~3,500,001 0 ~1,000,000 18.00 USD",
		}, v.get("/usage").texts("tr")[1:])
		chat := v.get(r.chatPath(r.Group(1))).text()
		assert.Contains(t, chat, "Stopped while it waited")
		trail := strings.Join(v.get("/audit").texts("tr"), "\n") // the filter above it names every action
		assert.Contains(t, trail, "ended the wait for files_write")
		assert.NotContains(t, chat+trail, "denied")
	})
}

func TestAKeptReportNamesNobodyWhoHasBeenErasedSince(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	r.configure(consoleOn)
	ctx, db := t.Context(), storetest.OpenAt(t, store.Options{Dir: filepath.Join(r.Dir, "data", "store")})
	message := store.Incoming{Key: "1", Session: "tg::77", From: agent.Speaker{ID: "77", Name: "Zebra"}, At: store.Address{Private: true}, Text: "hello"}
	require.NoError(t, db.Accept(ctx, []store.Incoming{message}, 1, nil))
	turn, _, err := db.NextTurn(ctx, message.Session)
	require.NoError(t, err)
	for range largeReport + 1 {
		require.NoError(t, turn.Spend(ctx, agent.Usage{Model: "m", Input: 1}))
	}
	require.NoError(t, turn.End(ctx, store.Ending{Outcome: store.Answered}))
	r.Up()
	v := r.signIn()
	addresses := []string{"/usage", "/usage?by=session", "/usage.csv"}
	for _, address := range addresses {
		assert.Contains(t, v.get(address).body, "Zebra", address)
	}
	assert.Contains(t, v.get("/usage").text(), "Counted at")

	r.MustRun("people", "delete", "--yes", "tg:77")
	for _, address := range addresses {
		assert.NotRegexp(t, "Zebra|tg::?77", v.get(address).body, address)
	}
}

func TestPeopleAreFoundByNameAndShownByTheirNewest(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn)
		v := r.signIn()
		find := func(typed string) page { return v.get("/people?id=" + url.QueryEscape(typed)) }
		r.Telegram.SetName(r.Member, "Zoë Ünal")
		r.Ask(r.Private(r.Member, "one"), "echo: one")
		r.Telegram.SetName(r.Member, "Ann: Sales")
		r.Ask(r.InGroup(r.Member, "two"), "echo: two")

		row := "Ann: Sales " + r.person(r.Member) + " 2"
		for _, typed := range []string{"", "ann", "Ann:", "üNAL zoë", r.Member} {
			assert.Equal(t, []string{row}, find(typed).texts("tbody"), typed)
		}
		assert.Equal(t, []string{"Ann: Sales"}, find(r.person(r.Member)).texts("h1"))
		assert.Contains(t, v.get("/usage").texts("tbody")[0], "Ann: Sales")
		assert.Contains(t, v.get(r.chatPath(r.Member)).texts("aside")[0], "Ann: Sales")
		for _, typed := range []string{"Bob", "%", r.Member[:len(r.Member)-1], "tg:7"} {
			assert.Contains(t, find(typed).text(), "No such person", typed)
		}

		r.Telegram.SetName(r.Member, "Zoë Ünal")
		r.Ask(r.Private(r.Member, "three"), "echo: three")
		assert.Contains(t, find("").texts("tbody")[0], "Zoë Ünal")
	})
}

func TestAccessGivesTheTrueReasonOrNoVerdict(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	group := r.Session(r.Group(1))
	sections := consoleOn + fmt.Sprintf("skills: {profile_only: [cap_memory]}\nprofiles: [{sessions: [%q], skills: [cap_files]}]\n", group)
	r.configure(sections)
	r.Up()
	for id, name := range map[string]string{r.Admin: "Mei Lin", r.Member: "Lin Dan", r.Group(1): "Support"} {
		r.Telegram.SetName(id, name)
	}
	r.Ask(r.InGroup(r.Admin, "one"), "echo: one")
	r.Ask(r.InGroup(r.Member, "two"), "echo: two")
	r.Ask(r.Private(r.Member, "three"), "echo: three")
	v := r.signIn()
	access := func(chat, person string) page {
		return v.get("/skills/access?chat=" + url.QueryEscape(chat) + "&person=" + url.QueryEscape(person))
	}

	assert.Regexp(t, `Mei Lin `+r.person(r.Admin)+` · Support Admin May talk here`, access("support", "mei").text())
	assert.Contains(t, access(group, "lin").follow("Lin Dan").text(), r.person(r.Member)+" · Support May talk here")
	assert.Contains(t, access(group, "tg:7").text(), "No such person has written")
	for _, c := range [][3]string{
		{group, "Bob", "No such person"}, {group, "lin", "Which person"}, {"tg::-7", "mei", "No such chat"}, {"Sales", "", "No such chat"},
		{r.Session(r.Member), "mei", "someone else's private chat"},
	} {
		p := access(c[0], c[1])
		assert.Contains(t, p.text(), c[2], c)
		assert.NotRegexp(t, "May talk here|Not let in|Closed", p.text(), c)
	}

	inGroup := access(group, "dan").text()
	assert.Contains(t, inGroup, "Closed this chat's profile leaves the skill cap_scheduler out of profiles[0].skills")
	assert.Contains(t, inGroup, "Closed the skill cap_memory is in skills.profile_only, and this chat's profile does not name it")
	assert.Contains(t, access(r.Session(r.Member), "").text(), "Closed the skill cap_memory is in skills.profile_only, and this chat has no profile")

	r.reload(sections + "access: {cap_skill: {who: admins}}")
	inGroup = access(group, "dan").text()
	assert.Contains(t, inGroup, "Closed the skill cap_files would open it; the group cap_skill is only for admins")
	assert.NotContains(t, inGroup, "may be activated")
}
