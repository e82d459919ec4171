package cost

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

var smallCalls = []plan{
	{skill: "cap_scheduler", tool: "scheduler_list", arguments: `{}`},
	{skill: "cap_memory", tool: "memory_list", arguments: `{}`},
	{skill: "cap_history", tool: "history_search", arguments: `{"query":"coffee"}`},
	{skill: "cap_lua_run", tool: "lua_list_scripts", arguments: `{}`},
	{skill: "cap_office", tool: "office_query", arguments: `{"paths":["tea.csv"]}`},
}

// The limits are about 5% above what was measured. Runs differ by less than 1%.
func TestOneChatsWeek(t *testing.T) {
	playWeek(t, "").staysWithin(t, 4900, 1800)
}

// The tools are added as at OpenAI's own address, so an activation keeps the cache.
func TestOneChatsWeekOnTheResponsesAPI(t *testing.T) {
	playWeek(t, "api: responses\nadd_tools: true").staysWithin(t, 4950, 1600)
}

// playWeek plays twelve sittings of ten turns.
func playWeek(t *testing.T, llm string) *bill {
	c := startChat(t, bottest.Extra{LLM: llm})
	reports := []plan{c.addSkill("report-a", 10*kb), c.addSkill("report-b", 10*kb), c.addSkill("report-c", 10*kb)}
	c.Write("files/tea.csv", "kind,cups\ngreen,3\n")
	c.Up()
	var week bill
	for sitting := range 12 {
		for turn := 1; turn <= 10; turn++ {
			text, p := "", plan{}
			switch {
			case turn == 1:
				text, p = c.fetch(fmt.Sprint(sitting))
			case turn == 2:
				p.needs = factOf(fmt.Sprint("page ", sitting))
			case turn == 4:
				p = c.read(fmt.Sprint("notes-", sitting, ".txt"), 16*kb)
			case turn == 7:
				p = smallCalls[sitting%len(smallCalls)]
			case turn == 8 && sitting%4 == 3:
				p = reports[sitting/4]
			}
			assert.NotContains(t, c.turn(c.Private(c.Member, "Well? "+text), p), "result_read", "turn 2 must still have the whole page")
		}
		week.endSitting(c)
	}
	return &week
}

// TestABusyGroup has three people who talk among themselves between 60 turns, in three sittings.
func TestABusyGroup(t *testing.T) {
	c := startChat(t, bottest.Extra{})
	c.Up()
	c.Ask(c.InGroup(c.Admin, "/listen on"), "")
	var day bill
	for turn := range 60 {
		for i := range 3 {
			c.Post(fake.Message{Chat: c.Group(1), User: c.User(1 + i), Text: prose(fmt.Sprint("Remark ", turn, "-", i), messageBytes)})
		}
		text, p := "", plan{}
		switch turn % 10 {
		case 1:
			text, p = c.fetch(fmt.Sprint(turn))
		case 4: // someone else comes back to the page, after other work
			p = plan{needs: factOf(fmt.Sprint("page ", turn-3)), from: fmt.Sprint(c.site, "/", turn-3)}
		case 3, 8:
			p = smallCalls[turn/5%3]
		}
		c.turn(c.InGroup(c.User(1+turn%3), "Well? "+text), p)
		if turn%20 == 19 {
			day.endSitting(c)
		}
	}
	day.staysWithin(t, 3900, 1070)
}

func TestTenQuestionsAboutOneLongDocument(t *testing.T) {
	c := startChat(t, bottest.Extra{})
	c.Up()
	c.turn(c.Private(c.Member, "Read the contract."), c.read("contract.txt", 45*kb))
	for range 10 {
		assert.Empty(t, c.turn(c.Private(c.Member, "And?"), plan{needs: factOf("contract.txt"), from: "contract.txt"}), "the document stays")
	}
	var sitting bill
	sitting.endSitting(c)
	sitting.staysWithin(t, 634, 119)
}
