package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
)

func TestAnApprovalSaysHowItEndedAndByWhom(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		sections := storeSection + consoleOn + filesAreOpen + writesWait
		r := startRig(t, sections)
		r.Telegram.SetName(r.Member, "Mei")
		r.Telegram.SetName(r.Admin, "Ada")
		r.Ask(r.Private(r.Admin, "hello"), "echo: ")
		v, chat := r.signIn(), r.chatPath(r.Group(1))
		ask := func(path string) { r.Ask(r.InGroup(r.Member, write(path)), path) }

		ask("first.txt")
		v.get(chat).press("Stop")
		assert.Regexp(t, `Stopped while it waited The operator .*The operator ended the wait for files_write`, v.get(chat).text())

		ask("second.txt")
		r.Say(r.InGroup(r.Member, "/stop"))
		v.await(chat, "Stopped while it waited Mei")

		r.reload(sections + "agent: {approval_timeout: 1s}")
		r.Say(r.InGroup(r.Member, write("third.txt"))) // its card may be gone before it is looked for
		assert.Contains(t, v.await(chat, "The bot gave up asking for files_write").text(), "Nobody answered in time")
		audit := v.get("/audit").text()
		assert.Regexp(t, `The bot gave up asking for files_write nobody answered in time .*Mei \S+ ended the wait .*The operator ended the wait`, audit)
		assert.NotRegexp(t, "(?i) denied files_write", audit+v.get(chat).text())

		r.reload(sections)
		ask("fourth.txt")
		r.Say(r.InGroup(r.Admin, "/deny "+strings.Split(v.get("/waiting").first("form", "Deny", "action"), "/")[2]))
		v.await(chat, "Denied Ada")
	})
}

func TestAWaitingCallSaysWhyItAskedAndWhosePressIsMissing(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	r.configure(consoleOn + filesAreOpen + "access: {cap_files: {confirm: [files_write], approve: [files_write]}}")
	r.Up()
	r.Telegram.SetName(r.Member, "Mei")
	card := r.Ask(r.InGroup(r.Member, "call files_ls {}\n"+write("a.txt")), "a.txt")
	v := r.signIn()

	both := v.get("/waiting")
	assert.Regexp(t, `It acts outside the chat cap_files It needs an admin's approval .*Waits for Mei, and for an admin`, both.text())
	assert.Contains(t, both.press("Allow").text(), "It still waits for Mei")
	for _, address := range []string{"/waiting", r.chatPath(r.Group(1))} {
		p := v.get(address)
		assert.Contains(t, p.text(), "Waits for Mei. Nobody else can allow it.", address)
		assert.NotContains(t, p.texts("button"), "Allow", address)
	}
	assert.Equal(t, http.StatusConflict, both.press("Allow").StatusCode)
	assert.NotContains(t, v.get("/").text(), "waits for approval")
	assert.Contains(t, v.get("/audit").text(), "asked approval for files_write It acts outside the chat")

	r.Press(r.Member, card, card.Buttons[0])
	assert.Regexp(t, `Approved Mei .*Why it asked It acts outside the chat`, v.await(r.chatPath(r.Group(1)), "done: ").text())
}

func TestACallThatAskedForTwoReasonsShowsBoth(t *testing.T) {
	t.Parallel()
	r := newRig(t, bottest.TelegramPolling)
	r.configure(consoleOn + filesAreOpen + "files: {dir: common}\naccess: {cap_files: {confirm: [files_write]}}")
	r.Up()
	r.Ask(r.InGroup(r.Member, "call files_ls {}\n"+write("a.txt")), "a.txt")
	v := r.signIn()
	for _, address := range []string{"/waiting", "/audit"} {
		assert.Regexp(t, `It acts outside the chat .*It changes files in a way that cannot be undone`, v.get(address).text(), address)
	}
}
