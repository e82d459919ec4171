package cost

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

func (c *chat) smallTalk(turns int) {
	for range turns {
		c.turn(c.Private(c.Member, "Well?"), plan{})
	}
}

// lastTurnRequest passes over a summary that followed the turn.
func (c *chat) lastTurnRequest() fakemodel.Request {
	requests := c.Model.Requests()
	if isSummary(requests[len(requests)-1]) {
		return requests[len(requests)-2]
	}
	return requests[len(requests)-1]
}

func TestAPageIsAskedAboutAndAFileEditedThirtyTurnsAfterTheyWereRead(t *testing.T) {
	// The folder is shared, so after the page an edit would ask.
	c := startChat(t, bottest.Extra{Sections: "access: {cap_files: {confirm: false}}"})
	c.Up()
	text, fetch := c.fetch("menu")
	c.turn(c.Private(c.Member, text), fetch)
	c.turn(c.Private(c.Member, "Read my notes."), c.read("notes.txt", 16*kb))
	c.smallTalk(30)
	quiet := c.lastTurnRequest()
	assert.Less(t, len(quiet.Body), 20*kb)
	assert.Equal(t, []string{"activate_skill", "deactivate_skill", "register_skill", "result_read", "unregister_skill"}, quiet.Tools)

	steps := c.turn(c.Private(c.Member, "How did the menu end?"), plan{needs: factOf("page menu"), from: c.site + "/menu"})
	assert.Equal(t, []string{"result_read"}, steps, "the page is not fetched again")

	edit := fmt.Sprintf(`{"path":"notes.txt","edits":[{"old":%q,"new":"The end."}]}`, factOf("notes.txt"))
	steps = c.turn(c.Private(c.Member, "Change the last sentence of my notes."),
		plan{skill: "cap_files", tool: "files_edit", arguments: edit, needs: factOf("notes.txt"), from: "notes.txt"})
	assert.Equal(t, []string{"activate_skill", "result_read", "files_edit"}, steps)
	assert.Equal(t, strings.TrimSuffix(prose("notes.txt", 16*kb), factOf("notes.txt"))+"The end.", c.Read("files/notes.txt"))

	c.turn(c.Private(c.Member, "Remind me daily."), plan{skill: "cap_scheduler", tool: "scheduler_add", arguments: `{"prompt":"Read the menu.","every":"24h"}`})
	assert.Regexp(t, `(?s)"skills":\s*\[[^\]]*"cap_web"`, c.MustRun("sessions", "export", c.Session(c.PrivateChat(c.Member))), "a schedule gets what was closed as idle")
}

func TestThanksAfterTwoHundredTurnsAndThirteenSkillsIsCheap(t *testing.T) {
	c := startChat(t, bottest.Extra{})
	plans := append([]plan{c.read("notes.txt", 16*kb)}, smallCalls...)
	for len(plans) < 13 {
		plans = append(plans, c.addSkill(fmt.Sprint("report-", len(plans)), 12*kb))
	}
	c.Write("files/tea.csv", "kind,cups\ngreen,3\n")
	c.Up()
	for turn := range 200 {
		p := plan{}
		if turn%15 == 5 {
			p = plans[turn/15]
		}
		c.turn(c.InGroup(c.User(1+turn%3), "Well?"), p)
	}
	c.turn(c.InGroup(c.Member, "Thanks!"), plan{})
	t.Logf("%d KB", len(sent(t, c.lastTurnRequest()))/kb)
	assert.LessOrEqual(t, len(sent(t, c.lastTurnRequest())), 30*kb)
}

func TestEachOfFiveHundredSkillsCanBeFound(t *testing.T) {
	c := startChat(t, bottest.Extra{})
	for i := range 500 {
		description := strings.ReplaceAll(prose(fmt.Sprint("blend", i, "x"), 790), "\n", "")
		c.Write(fmt.Sprintf("data/skills/tea-%03d/SKILL.md", i), fmt.Sprintf("---\ndescription: %s origin%dy\n---\nSteep it.", description, i))
	}
	c.Up()
	for _, i := range []int{0, 250, 499} {
		c.turn(c.Private(c.Member, "Which skill?"), plan{tool: "search_skills", arguments: fmt.Sprintf(`{"query":"steep leaves from origin%dy"}`, i)})
		var found struct{ Skills []struct{ ID string } }
		require.NoError(t, json.Unmarshal([]byte(c.lastTurnRequest().Last().Text), &found))
		assert.Equal(t, fmt.Sprintf("tea-%03d", i), found.Skills[0].ID)
	}
	first := c.Model.Requests()[0]
	assert.Less(t, len(first.System), 14*kb)
	assert.Contains(t, first.System, "- cap_web: ")
	c.turn(c.Private(c.Member, "Use the last."), plan{skill: "tea-499", needs: "Steep it."})
}
