package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
)

func TestACallIsAllowedOrDeniedOnceUnderTheOperatorsName(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := newRig(t, bottest.TelegramPolling)
		r.configure(storeSection + operators(r.person(r.User(3))) + filesAreOpen + writesWait)
		r.Up()
		config := r.Read("skillgate.yaml")
		v := r.signInWith(r.askForLink(r.User(3)))
		r.Ask(r.InGroup(r.Member, `call files_write {"path":"a.txt","content":"x`+"\u202e"+`y"}`+"\n"+write("b.txt")), "Approval needed")

		waiting := v.get("/waiting")
		assert.Equal(t, []string{`{ "path": "a.txt", "content": "x\u202ey" }`}, waiting.texts("pre"))
		assert.Contains(t, waiting.press("Allow").text(), "The call was allowed")
		r.Expect(r.Group(1), `"path": "b.txt"`)
		assert.Equal(t, http.StatusConflict, waiting.press("Allow").StatusCode, "a stale page does not allow the next call")
		v.get(r.chatPath(r.Group(1))).press("Deny")
		r.Expect(r.Group(1), "denied this call")

		chat := v.get(r.chatPath(r.Group(1)))
		operator := r.person(r.User(3))
		assert.Regexp(t, `Approved .*`+operator+` approved files_write .*Denied .*`+operator+` denied files_write`, chat.text())
		assert.Regexp(t, `Files a.txt 5 B$`, chat.text())
		assert.Equal(t, config, r.Read("skillgate.yaml"))
	})
}

func TestPeopleAreLetInOrTurnedAway(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn)
		v := r.signIn()
		r.Ask(r.Private(r.User(8), "hello"), "This bot is private")
		assert.Contains(t, v.get("/waiting").press("Deny").text(), "The request was denied")
		r.Ask(r.Private(r.Stranger, "hello"), "This bot is private")
		waiting := v.get("/waiting")
		assert.NotContains(t, waiting.text(), r.User(8))
		waiting.press("Allow")
		r.Expect(r.Stranger, "let you in")
		r.Ask(r.Private(r.Stranger, "thanks"), "echo: thanks")
		assert.Equal(t, http.StatusConflict, waiting.press("Deny").StatusCode)
		assert.Regexp(t, `operator admitted .*`+r.Stranger+`.* operator turned away .*`+r.User(8), v.get("/audit").text())
	})
}

func TestUndeliveredMessagesAreRetriedOrDropped(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn)
		v := r.signIn()
		r.refuseSends(r.Member, "Forbidden: bot was blocked by the user")
		for _, step := range [][2]string{{"one", "1 message could not"}, {"two", "2 messages could not"}, {"three", "3 messages could not"}, {"four", "4 messages could not"}} {
			r.Post(r.Private(r.Member, step[0]))
			v.await("/", step[1])
		}
		r.Telegram.Intercept(nil)
		waiting := v.get("/waiting")
		assert.Regexp(t, `Given up .*blocked by the user.* echo: one`, waiting.text())

		dropped := waiting.press("Drop")
		assert.Regexp(t, "The message to .+ was dropped", dropped.text())
		assert.Equal(t, []string{"Sign out"}, dropped.texts("button"), "without scripts, a second click finds no row")
		waiting = dropped.follow("Go back")
		assert.NotContains(t, waiting.text(), "echo: one")
		v.do(http.MethodPost, attribute(waiting.all("form")[1], "action"))
		r.Expect(r.Member, "echo: two")
		waiting.press("Retry all")
		r.Expect(r.Member, "echo: four")
		assert.Regexp(t, `(?s)^\[echo: two.* echo: three.* echo: four`, fmt.Sprint(r.Texts(r.Member)))
		assert.Len(t, r.Texts(r.Member), 3)
		assert.Regexp(t, `operator retried outbox all .*operator retried outbox \d+ .*operator dropped outbox \d+`, v.get("/audit").text())
	})
}

func TestAPersonIsExportedAndThenErasedFromEveryPage(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn+"skills: {always_active: [cap_files, cap_memory]}\naccess: {cap_files: {approve: [files_delete]}}")
		r.Telegram.SetName(r.Member, "Zebra Jones")
		r.Ask(r.Private(r.Member, write("zebra.txt")+"\n"+`call memory_store {"content":"zebra note"}`), "done: ")
		r.Ask(r.InGroup(r.Member, "fail zebra cause"), "refused this request")
		r.Ask(r.InGroup(r.User(3), "otter"), "echo: ")
		r.Ask(r.InGroup(r.Member, `call files_delete {"path":"zebra still waits"}`), "Approval needed")
		v := r.signIn()
		assert.Contains(t, v.get("/chats?q=jones").follow("Zebra Jones").texts("aside")[0], "zebra note")

		person := v.get("/people").follow("Zebra Jones")
		export := person.follow("Export")
		assert.Contains(t, export.Header.Get("Content-Disposition"), "attachment")
		assert.JSONEq(t, r.MustRun("people", "export", r.person(r.Member)), export.body)
		assert.Contains(t, export.body, "zebra still waits")
		question := person.follow("Erase…")
		assert.Contains(t, question.text(), "Private chats, with their files 1 Turns in groups 2")
		assert.Contains(t, question.press("Erase for good").text(), "The person was erased")

		for address, p := range v.crawl() {
			assert.NotRegexp(t, "(?i)zebra|"+r.Member, p.body, address)
		}
		assert.Contains(t, v.get("/chats?q=jones").text(), "No chat matches")
		assert.Contains(t, v.get(r.chatPath(r.Group(1))).text(), "echo: otter")
		assert.Contains(t, v.get("/audit").text(), "operator erased")
	})
}

func TestAFailureShowsNoKeyFromAnAddress(t *testing.T) {
	t.Parallel()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	const key = "key-in-the-path"
	r := startRig(t, consoleOn+"mcp: {tickets: {description: Tickets, url: '"+hangsUp.URL+"/s/"+key+"/mcp?auth="+key+"'}}\n"+
		"models: {other: {model: m, base_url: '"+hangsUp.URL+"/"+key+"/v1'}}")
	v := r.signIn()
	for _, test := range []string{"/test/servers/tickets", "/test/models"} {
		findings := v.do(http.MethodPost, test)
		assert.Contains(t, findings.text(), "Failed")
		assert.NotContains(t, findings.text(), key)
	}
}

func TestNoPageOrExportShowsASecret(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	const header = "mcp-header-secret"
	r.configure(operators(r.person(r.User(3))) + filesAreOpen + writesWait +
		"mcp: {tickets: {description: Tickets, url: '" + r.Model.URL + "/mcp', headers: {Authorization: " + header + "}}}")
	r.Up()
	v := r.signIn()
	r.Telegram.SetName(r.Member, "Ann")
	r.Ask(r.Private(r.Member, "fail the key "+bottest.APIKey+" is wrong"), "refused this request")
	r.Ask(r.Private(r.Member, "my token is "+r.Telegram.Token), "echo: ")
	r.Ask(r.Private(r.Admin, write(header)), "Approval needed")
	r.refuseSends(r.User(3), "Forbidden: bot was blocked by the user")
	r.Post(r.Private(r.User(3), "/console"))
	assert.Contains(t, v.await("/waiting", "Given up").text(), "console_token=[secret]")

	for address, p := range v.crawl() {
		for _, secret := range []string{bottest.APIKey, r.Telegram.Token, header} {
			assert.NotContains(t, p.body, secret, address)
		}
	}
}
