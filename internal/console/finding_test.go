package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/storetest"
)

func TestAnOldFailureIsFoundByFilterDateAndWords(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, consoleOn+storeSection)
		r.Telegram.SetName(r.Member, "Jörg Müller")
		r.Telegram.SetName(r.Group(1), "Support")
		r.Ask(r.Private(r.Member, "fail the région is closed"), "refused this request")
		r.Ask(r.Private(r.Member, `call activate_skill {"skill_id":"\u62a5\u544a"}`), "done: ")
		r.Ask(r.Private(r.Member, "/new"), "Started a new conversation")
		for n := range turnsPerPage {
			r.Ask(r.Private(r.Member, fmt.Sprint("later ", n)), fmt.Sprint("echo: later ", n))
		}
		topic := r.InGroup(r.Admin, "hello")
		topic.Thread = 7
		r.Ask(topic, "echo: ")
		v, chat := r.signIn(), r.chatPath(r.Member)
		today, tomorrow := time.Now().UTC().Format(time.DateOnly), time.Now().UTC().AddDate(0, 0, 1).Format(time.DateOnly)

		failed := v.get("/chats?failed=1&from=" + today + "&to=" + today)
		assert.NotContains(t, failed.text(), "Support")
		turns := failed.follow("Jörg Müller").texts("article")
		require.Len(t, turns, 1)
		assert.Regexp(t, "région is closed.*The chat was told .*refused this request", turns[0])
		for address, want := range map[string]int{"?q=REGION": 1, "?q=报告": 1, "?q=later+3": 1, "?q=zebra": 0, "?from=" + tomorrow: 0, "?to=" + today: turnsPerPage} {
			assert.Len(t, v.get(chat+address).texts("article"), want, address)
		}
		older := v.get(chat + "?to=" + today).follow("Older turns").text()
		assert.Contains(t, older, `"skill_id": "报告"`)
		assert.Contains(t, v.get(chat).follow("Older turns").text(), "Jörg Müller started afresh with /new")

		for address, found := range map[string]bool{
			"/chats?q=muller": true, "/chats?q=ＭÜＬＬＥＲ&failed=1": true, "/chats?q=muller&from=" + tomorrow: false, "/chats?to=2020-01-01": false,
			"/people?id=jorg": true, "/failures?q=region+muller": true, "/failures?q=zebra": false, "/failures?from=" + tomorrow: false,
			"/audit?person=muller&action=reset": true, "/audit?person=muller&action=deny": false, "/audit?chat=jorg": true, "/audit?chat=support": false,
			"/audit?person=zebra": false, "/audit?from=" + tomorrow: false,
		} {
			assert.Equal(t, found, strings.Contains(v.get(address).text(), "Jörg Müller"), address)
		}
		assert.Contains(t, v.get("/chats?q=topic").text(), "Support › Topic")
		assert.Equal(t, http.StatusBadRequest, v.get("/chats?from=yesterday").StatusCode)
		assert.Contains(t, v.get("/audit?lang=zh&action=refuse").text(), "开启：没有这个技能")
	})
}

// The store is filled by SQL, since the blocks need many chats that are not new.
func TestTheDirectoryFindsWhatReadingEveryChatWould(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		db, ctx, start := queries{s}, t.Context(), time.Now().Add(-time.Hour).UnixMilli()
		require.NoError(t, s.Write(ctx, func(tx *store.Tx) (err error) {
			for n := 0; err == nil && n < 900; n++ {
				session, member := agent.SessionID(fmt.Sprint("tg::", n)), agent.Speaker{ID: fmt.Sprint(n), Name: fmt.Sprint("Zoë 林", n%97), Username: fmt.Sprint("user_", n)}
				if err = tx.Exec(`INSERT INTO chats (session, title, private, turns, last_turn_at) VALUES ($1, '', TRUE, 1, $2)`, session, start+int64(n/7)); err == nil {
					err = tx.RecordMember(session, member)
				}
			}
			return err
		}))
		var indexed, unindexed directory
		require.NoError(t, indexed.update(ctx, db))
		require.Greater(t, len(indexed.blocks), 2)
		_, err := s.WriteOne(ctx, `UPDATE chats SET title = 'Renamed', last_turn_at = $1 WHERE session = 'tg::5'`, time.Now())
		require.NoError(t, err)

		all := func(d *directory, query string) (found []agent.SessionID) {
			for after := (chatCursor{}); ; {
				some, err := d.search(ctx, db, filter{Query: query}, after, pageSize)
				require.NoError(t, err)
				if found = append(found, some...); len(some) < pageSize {
					return found
				}
				last, _, err := db.chatLineOf(ctx, some[pageSize-1])
				require.NoError(t, err)
				after = chatCursor{last.LastTurn.UnixMilli(), last.Session}
			}
		}
		for query, want := range map[string]int{"zoe": 900, "@user_123": 1, "林96": 9, "renamed": 1, "zebra": 0, "tg::89 z": 11} {
			found := all(&indexed, query)
			assert.Len(t, found, want, query)
			assert.Equal(t, all(&unindexed, query), found, query)
		}
		assert.False(t, slices.ContainsFunc(indexed.blocks, func(b *block) bool { return b.mayHold(wordsOf("hippopotamus")) }))
		people, err := db.findPeople(ctx, "@USER_123", "", pageSize)
		require.NoError(t, err)
		assert.Equal(t, []personLine{{Person: "tg:123", Name: "Zoë 林26", Chats: 1, Username: "user_123"}}, people)
	})
}

func TestAStrangerCanBeBlockedAndAnAdmissionRevoked(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, consoleOn+storeSection)
		r.Telegram.SetName(r.Stranger, "Sam")
		v := r.signIn()
		r.Ask(r.Private(r.Stranger, "hello"), "This bot is private")
		v.get("/waiting").press("Block")
		r.Post(r.Private(r.Stranger, "again"))
		r.Ask(r.Private(r.Member, "after them"), "echo: ")
		assert.NotContains(t, v.get("/waiting").text(), "Sam")
		assert.Len(t, r.Texts(r.Stranger), 1)

		v.get("/admissions?q=sam").press("Unblock")
		r.Ask(r.Private(r.Stranger, "please"), "This bot is private")
		v.get("/waiting").press("Allow")
		r.Ask(r.Private(r.Stranger, "thanks"), "echo: thanks")
		admitted := v.get("/admissions")
		assert.Contains(t, admitted.press("Revoke").text(), "The admission of Sam was revoked")
		r.Ask(r.Private(r.Stranger, "still there?"), "This bot is private")
		assert.Equal(t, http.StatusConflict, admitted.press("Revoke").StatusCode)
	})
}

func TestADecisionInTheConsoleTakesTheButtonsOutOfTheChats(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		r := newRig(t, transport)
		r.configure(consoleOn + filesAreOpen + writesWait)
		r.Up()
		v := r.signIn()
		settled := func(chat string, card fake.Shown, want string) {
			t.Helper()
			result := r.Expect(chat, want)
			assert.Equal(t, card.ID, result.ID)
			assert.Empty(t, result.Buttons)
		}
		card := r.Ask(r.InGroup(r.Member, write("a.txt")), "Approval needed")
		r.Ask(r.InGroup(r.Member, "/id"), r.Member) // by now the card's delivery is on record
		v.get("/waiting").press("Deny")
		settled(r.Group(1), card, "was denied in the web console")

		admins := r.Private(r.Admin, "/id")
		r.Ask(admins, r.Admin)
		r.AddBot(r.Group(7), "Sales", r.Stranger)
		card = r.Expect(admins.Chat, "has added me")
		r.Ask(admins, r.Admin)
		v.get("/waiting").press("Allow")
		settled(admins.Chat, card, "An operator has let")
	}, bottest.TelegramPolling, bottest.FeishuWebhook)
}

func TestCallsForAnAdminComeBeforeAnyNumberOfAskersCards(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	r.Configure(bottest.Extra{Allow: []string{"*"}, Sections: consoleOn + filesAreOpen + "access: {cap_files: {confirm: [files_write], approve: [files_delete]}}"})
	r.Up()
	for n := range pageSize {
		r.Post(r.Private(r.User(100+n), "call files_ls {}\n"+write("a.txt")))
	}
	v := r.signIn()
	for n := range pageSize {
		require.NotEmpty(t, r.Expect(r.User(100+n), "a.txt").Buttons)
	}
	r.Ask(r.InGroup(r.Member, `call files_delete {"path":"b.txt"}`), "Approval needed")
	p := v.get("/waiting")
	assert.Contains(t, p.texts("article")[0], "files_delete")
	// A card whose delivery is not yet on record is listed too, as a message.
	assert.Equal(t, 1, strings.Count(p.follow("Next page").text(), "expires at"))
}

func TestFiguresLeadToWhatTheyCountAndServicesShowTheirHealth(t *testing.T) {
	t.Parallel()
	tickets := fakemcp.Start(t, fakemcp.Options{})
	r := startRig(t, consoleOn+"budget: {monthly_cost: 20}\n"+fmt.Sprintf("mcp: {tickets: {description: T, url: %q}, broken: {description: B, command: none}}", tickets.URL))
	v := r.signIn()
	assert.Contains(t, v.get("/").text(), "Not asked yet")
	r.Ask(r.Private(r.Admin, `call activate_skill {"skill_id":"mcp_tickets"}`+"\n"+`call activate_skill {"skill_id":"mcp_broken"}`), "done: ")
	assert.Regexp(t, "mcp_broken B Failed just now .* mcp_tickets T Tools listed just now", v.get("/skills").text())
	overview := v.get("/")
	assert.Contains(t, overview.text(), "Answered just now")
	assert.Contains(t, overview.text(), "Needs attention The latest request to mcp_broken failed")
	turns, err := url.Parse(attribute(overview.all("figcaption")[0].LastChild.FirstChild, "href"))
	require.NoError(t, err)
	assert.Equal(t, time.Now().UTC().Format(time.DateOnly), turns.Query().Get("to"))
	assert.Contains(t, v.get(turns.String()).text(), r.Session(r.Admin))
	assert.Regexp(t, `Of them cached.*This month 0\.\d+ USD / 20.00 USD Each person, a day 5,000,000 tokens`, v.get("/usage").text())

	r.MustRun("cap", "call", "scheduler_add", `{"prompt":"stretch","at":"1s"}`, "--session", r.Session(r.Member))
	r.Expect(r.Member, "stretch")
	assert.Contains(t, v.get(r.chatPath(r.Member)).texts("article")[0], " Schedule ")
}

func TestWaitingKeepsUpInABrowser(t *testing.T) {
	t.Parallel()
	b, r := openBrowser(t), startRig(t, consoleOn+filesAreOpen+writesWait)
	b.signIn(r)
	b.click("Waiting")
	r.Ask(r.InGroup(r.Member, write("plan.txt")), "Approval needed")
	b.sees(`"path": "plan.txt"`)
	b.until(`document.querySelector("#to-waiting .counter")?.textContent === "1"`)
	r.Ask(r.InGroup(r.Admin, "/deny"), "was denied")
	b.sees("This no longer waits")
	r.Process.Crash()
	b.sees("The bot does not answer")
}
