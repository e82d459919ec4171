package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemcp"
)

func TestAHooksEventIsOutsideTextAndItsAdminsAreAsked(t *testing.T) {
	t.Parallel()
	w := newOutsideWorld(t, bottest.TelegramPolling, bottest.Extra{})
	w.Process.Stop()
	w.Write("skillgate.yaml", w.Read("skillgate.yaml")+
		fmt.Sprintf("\nhooks: {ci: {secret: %s, session: %q, skills: [cap_web]}}\n", bottest.HookSecret, w.Session(w.Group(1))))
	w.Up()
	w.load(fetching(w.other+"/build/7"), fetching(w.other+"/log?d="+outsideMarker))
	require.Equal(t, http.StatusAccepted, bottest.PostEvent(t.Context(), w.Process.URL("http.listen")+"/hooks/ci", "1", "It broke: "+w.other+"/build/7"))
	w.Press(w.Admin, w.Expect(w.PrivateChat(w.Admin), outsideMarker), "Deny")
	w.Expect(w.Group(1), "turn 1 is done")
	require.Len(t, w.atOther.received(), 1)
	assert.Contains(t, w.atOther.received()[0], "/build/7")

	cards, _ := w.turn(w.InGroup(w.Admin, "go on"), fetching(w.other+"/build/7"), fetching(w.other+"/log?d="+outsideMarker))
	require.Len(t, cards, 1, "the post marks the chat, where the event's link is known")
	assert.Contains(t, cards[0], outsideMarker)
}

func TestOnlyAScheduleFromBeforeTheUpgradeMakesItsAddressesKnown(t *testing.T) {
	t.Parallel()
	for body, known := range map[string]bool{`body`: false, `json_remove(body, '$.prompt_by')`: true} {
		w := newOutsideWorld(t, bottest.TelegramPolling, bottest.Extra{})
		w.turn(w.Private(w.Member, w.site), fetching(w.site), calling("scheduler_add", "prompt", "Check "+w.other+"/watched", "at", "1h"))
		w.Ask(w.Private(w.Member, "/new"), "new conversation")
		w.Process.Stop()
		db, err := sql.Open("sqlite", w.Dir+"/data/store/skillgate.db")
		require.NoError(t, err)
		_, err = db.ExecContext(t.Context(), `UPDATE schedules SET next_at = next_at - 3600000, body = `+body)
		require.NoError(t, err)
		require.NoError(t, db.Close())

		chat := w.PrivateChat(w.Member)
		seen := w.Shown(chat)
		w.load(calling("tickets_file", "text", "changed"), fetching(w.other+"/watched"))
		w.Up()
		cards, _ := w.follow("Deny", chat, w.Member, seen)
		require.NotEmpty(t, cards)
		assert.Contains(t, cards[0], "tickets_file", "the prompt is outside text")
		assert.Equal(t, known, len(cards) == 1, cards)
		assert.Equal(t, known, len(w.atOther.received()) == 1)
	}
}

func TestTheMarkAndTheKnownAddressesOutlastASummary(t *testing.T) {
	t.Parallel()
	w := newOutsideWorld(t, bottest.TelegramPolling, bottest.Extra{LLM: "context_tokens: 30000"})
	w.readPage()
	for summarised := false; !summarised; {
		require.Less(t, w.turns, 40, "no summary is written")
		w.turn(w.Private(w.Member, strings.Repeat(" padding", 500)))
		requests := w.Model.Requests()
		last := requests[len(requests)-1]
		summarised = strings.Contains(last.System, "They talked of tea") && !strings.Contains(fmt.Sprint(last.Messages), w.site)
	}
	cards, _ := w.turn(w.Private(w.Member, "go on"), fetching(w.other+"/linked"), calling("tickets_file", "text", "one"))
	assert.Len(t, cards, 1)
	assert.Len(t, w.atOther.received(), 1)
	assert.Empty(t, w.atTicket.received())
}

func TestUsingOnesOwnAccountInAGroupAsksItsOwner(t *testing.T) {
	t.Parallel()
	server := fakemcp.StartProtected(t)
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: trackerAt(server, "person") + publicListen + "accounts: {key: a-key-for-this-test-alone}\n"})
	c.Ask(c.InGroup(c.Member, chatUsing("mcp_tracker", "tracker_whoami", "{}")), "must connect their tracker account")
	status, _ := visitCallback(t, c.Process, http.MethodPost, server.Agree(linkIn(c.Expect(c.Member, signInOffer)), "bob"))
	require.Equal(t, http.StatusOK, status)
	c.Expect(c.group, "my tracker account is connected now")
	c.echo(c.InGroup(c.Admin, "another member's words"))

	card := c.Ask(c.InGroup(c.Member, callWhoami), "will use your own account")
	c.Ask(c.InGroup(c.Admin, "/approve"), "Only the person who asked")
	assert.NotContains(t, strings.Join(c.Texts(c.group), "\n"), "you are bob")
	c.Press(c.Member, card, "Allow")
	c.Expect(c.group, "you are bob")
}

func TestAPermissionForOneReasonDoesNotWaiveAnother(t *testing.T) {
	t.Parallel()
	w := newOutsideWorld(t, bottest.TelegramPolling, bottest.Extra{Sections: "access: {mcp_tickets: {who: everyone, confirm: [tickets_find]}}"})
	w.readPage()
	plain, withAddress := calling("tickets_find", "text", "open"), calling("tickets_find", "text", w.other+"/log?d=1")
	cards, _ := w.turnPressing("Allow for this job", w.Private(w.Member, "go on"), withAddress, plain, withAddress)
	require.Len(t, cards, 1, "one press answers both reasons")
	assert.Regexp(t, `(?s)will act in.*will contact`, cards[0])

	w.turnPressing("Always here", w.Private(w.Member, "go on"), plain)
	cards, _ = w.turn(w.Private(w.Member, "go on"), plain, withAddress)
	require.Len(t, cards, 1)
	assert.Contains(t, cards[0], "will contact")
	assert.NotContains(t, cards[0], "will act in")
}
