package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

// filing is a reply that files tickets.
func filing(texts ...string) (reply fakemodel.Reply) {
	for _, text := range texts {
		reply.Calls = append(reply.Calls, calling("tickets_file", "text", text).Calls...)
	}
	return reply
}

// cardFor has the member ask in the group for a page to be read and tickets to be filed.
func (w *outsideWorld) cardFor(tickets ...string) fake.Shown {
	w.load(fetching(w.site+"/tea"), filing(tickets...))
	return w.Ask(w.InGroup(w.Member, "file what "+w.site+"/tea lists"), "/deny")
}

func TestFiveTicketsShowOneCardThatOnlyTheAskerAnswersEvenAfterARestart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := newOutsideWorld(t, transport, bottest.Extra{})
		group, other := w.InGroup(w.Member, "").Chat, w.User(3)
		tickets := []string{"one", "two", "three", "four", "five"}
		card := w.cardFor(tickets...)
		assert.Equal(t, []string{"Allow", "Allow for this job", "Always here", "Deny"}, card.Buttons)
		assert.Regexp(t, `tickets_file will act in \S*tickets`, card.Text)
		for _, ticket := range tickets {
			assert.Contains(t, card.Text, fmt.Sprintf(`"text": %q`, ticket))
		}

		for _, someoneElse := range []string{other, w.Admin} {
			before := w.Shown(group)
			w.Press(someoneElse, card, "Always here")
			w.Expect(group, "Only the person who asked", before...)
			w.Ask(w.InGroup(someoneElse, "/deny"), "Only the person who asked")
		}
		for _, user := range []string{other, w.Member} {
			cards, _ := w.turn(w.InGroup(user, "meanwhile"))
			assert.Empty(t, cards)
		}
		w.Process.Crash()
		w.Up()
		assert.Empty(t, w.atTicket.received())

		seen := w.Shown(group)
		w.load()
		w.Press(w.Member, card, "Allow")
		cards, _ := w.follow("Deny", group, w.Member, seen)
		assert.Empty(t, cards)
		assert.Equal(t, tickets, w.atTicket.received())
		assert.Equal(t, 5, strings.Count(w.lastResults(), "filed: "))
	}, chatPlatforms...)
}

func TestATypedAnswerTakesTheButtonsOffItsCard(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := newOutsideWorld(t, transport, bottest.Extra{})
		card, deny := w.cardFor("one"), w.InGroup(w.Member, "/deny")
		w.Ask(w.InGroup(w.Admin, "/deny"), "Only the person who asked") // it is sent once the card's delivery is recorded
		w.load()
		w.Ask(deny, "was denied by")
		awaitReplaced(t, w.Bot, deny.Chat, card, "was denied by")
	}, chatPlatforms...)
}

func TestAlwaysHereIsOnePersonsInOneChatUntilItIsRevoked(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := newOutsideWorld(t, transport, bottest.Extra{})
		group := w.InGroup(w.Member, "").Chat
		asks := func(message func(user, text string) fake.Message, user, button string) []string {
			cards, _ := w.turnPressing(button, message(user, "see "+w.site+"/tea"), fetching(w.site+"/tea"), fetching(w.other+"/a?x"), fetching(w.other+"/b?y"))
			return cards
		}
		cards := asks(w.InGroup, w.Member, "Allow for this job")
		require.Len(t, cards, 1)
		assert.Contains(t, cards[0], "will contact 127.0.0.1")
		assert.Len(t, asks(w.InGroup, w.Member, "Always here"), 1, "the job has ended")
		assert.Empty(t, asks(w.InGroup, w.Member, "Deny"))
		assert.Len(t, asks(w.InGroup, w.Admin, "Deny"), 2)
		assert.Len(t, asks(w.Private, w.Member, "Deny"), 2)
		assert.Len(t, w.atOther.received(), 6)

		list := w.Ask(w.InGroup(w.Member, "/allowed"), "any address at 127.0.0.1")
		require.Len(t, list.Buttons, 1)
		w.Press(w.User(3), list, list.Buttons[0])
		w.Expect(group, "You have no such permission")
		w.Press(w.Member, list, list.Buttons[0])
		w.Expect(group, "is revoked")
		assert.Len(t, asks(w.InGroup, w.Member, "Deny"), 2)
		assert.Len(t, w.atOther.received(), 6)
	}, chatPlatforms...)
}

func TestACallThatAlsoNeedsAnAdminHasOneCardWhichMentionsThem(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := newOutsideWorld(t, transport, bottest.Extra{Sections: "access: {mcp_tickets: {who: everyone, approve: [tickets_file]}}"})
		group := w.InGroup(w.Member, "").Chat
		card := w.cardFor("one")
		assert.True(t, slices.Contains(card.Mentions, w.Admin), "%+v", card)
		w.Press(w.Admin, card, "Allow")
		w.Expect(group, "still needs the answer of the person who asked")
		assert.Empty(t, w.atTicket.received())

		seen := w.Shown(group)
		w.Press(w.Member, card, "Allow")
		cards, _ := w.follow("Deny", group, w.Member, seen)
		assert.Empty(t, cards)
		assert.Equal(t, []string{"one"}, w.atTicket.received())

		cards, _ = w.turnPressing("Allow", w.InGroup(w.Admin, "and mine"), filing("two"))
		assert.Len(t, cards, 1, "an admin's one press is both answers")
		assert.Equal(t, []string{"one", "two"}, w.atTicket.received())
	}, chatPlatforms...)
}
