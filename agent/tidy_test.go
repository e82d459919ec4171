package agent_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/testkit/fake/fakemodel"
)

// obeying makes the calls that the user lists as "TOOL JSON", one line a step.
func obeying(r request) reply {
	if isSummary(r) {
		return fakemodel.Text("THE GIST")
	}
	steps := strings.Split(r.LastUser(), "\n")
	if made := len(r.Results()); made < len(steps) && strings.Contains(steps[made], "{") {
		name, arguments, _ := strings.Cut(steps[made], " ")
		return fakemodel.CallTool(name, arguments)
	}
	return done
}

func tidyRig(t *testing.T) *rig {
	r := newRig(t, fakemodel.Options{}, obeying)
	r.readsBack, r.holdsSummaries = true, true
	r.configure("pay")
	t.Cleanup(func() { assert.Empty(t, r.server.Violations()) })
	return r
}

func (r *rig) talk(turns, size int) {
	for range turns {
		r.say("so " + fill(0, size))
	}
}

var shrunkID = regexp.MustCompile(`"id":"(r[\d.]+)"`)

func readBack(t *testing.T, line string) string {
	t.Helper()
	require.Regexp(t, shrunkID, line)
	return fmt.Sprintf(`result_read {"id":%q}`, shrunkID.FindStringSubmatch(line)[1])
}

func TestResultsArgumentsAndPicturesShrinkAndComeBackExactly(t *testing.T) {
	r := tidyRig(t)
	arguments := fmt.Sprintf(`{"tag":%q,"text":4,"bytes":9000}`, fill(1, 3000))
	r.images = []agent.Image{{Path: "cat", MediaType: "image/png"}}
	r.say("look " + arguments)
	r.images = nil
	whole := r.lastRequest()
	r.talk(3, 0)
	assert.Equal(t, whole.Messages, r.lastRequest().Messages[:3])
	assert.False(t, r.lastRequest().HasTool("result_read"))

	r.say(`look {"tag":"other"}`)
	shrunk := r.lastRequest()
	assert.Less(t, shrunk.Tokens, whole.Tokens-2500)
	assert.Empty(t, shrunk.Messages[0].Images)
	assert.True(t, json.Valid([]byte(shrunk.Messages[2].Text)))

	r.say(readBack(t, shrunk.Messages[2].Text) + "\n" + readBack(t, shrunk.Messages[1].Calls[0].Arguments))
	back := []string{whole.Messages[2].Text, `{"ok":true,"arguments":` + arguments + `}`}
	assert.Equal(t, back, r.lastRequest().Results())
	assert.Equal(t, 1, r.ran[fill(1, 3000)])

	r.restart()
	r.talk(4, 0)
	r.say(`look {"tag":"another"}`)
	assert.Contains(t, r.lastRequest().Messages, fakemodel.Message{Role: "tool", Text: back[0], CallID: "c00000003"}, "what was read back stays")

	r.say(readBack(t, shrunk.Messages[0].Text))
	assert.Contains(t, string(r.lastRequest().Body), "data:image/png;base64,Y2F0")
}

func TestNothingIsReadBackFromBeforeAFreshStart(t *testing.T) {
	r := tidyRig(t)
	var first string
	for range 2 {
		_, err := r.store.Reset(t.Context(), session)
		require.NoError(t, err)
		r.say(`look {"tag":"a","bytes":9000}`)
		r.talk(13, 0)
		if first == "" {
			first = r.lastRequest().Messages[2].Text
		}
	}
	r.say(readBack(t, first) + "\nresult_read {}")
	results := r.lastRequest().Results()
	assert.Contains(t, results[0], `"ok":false`)
	assert.Equal(t, `{"ok":true,"results":[`+r.lastRequest().Messages[2].Text+`]}`, results[1])
}

func TestALongTurnIsWarnedAStepBeforeItsResultsShrinkAndReadsThemBackAcrossAWait(t *testing.T) {
	r := newRig(t, fakemodel.Options{}, func(r request) reply {
		switch made := len(r.Results()); {
		case r.LastUser() != "research" || made == 8:
			return done
		case made == 6:
			return fakemodel.CallTool("result_read", strings.TrimPrefix(readBack(t, r.Results()[0]), "result_read "))
		case made == 7:
			return calls(call("pay", "p"))
		default:
			return calls(sizedCall("look", fmt.Sprint("page", made), 0, 30_000))
		}
	})
	r.readsBack, r.MaxSteps = true, 10
	r.configure("pay")
	outcome, err := r.try("research")
	require.NoError(t, err)
	require.NotNil(t, outcome.Awaiting)
	warned, after := r.server.Requests()[5], r.server.Requests()[6]
	assert.Contains(t, warned.Messages[len(warned.Messages)-1].Text, "shrinks to one line")
	assert.Greater(t, len(warned.Results()[0]), 30_000)
	assert.Contains(t, after.Results()[3], `"shrunk":"result of look page3"`)
	assert.Greater(t, len(after.Results()[4]), 30_000)

	r.say("meanwhile")
	require.True(t, r.decide(agent.Approved))
	_, err = r.resume()
	require.NoError(t, err)
	assert.Equal(t, warned.Results()[0], r.lastRequest().Results()[6], "its messages have new ids")
	assert.Empty(t, r.server.Violations())
}

func TestTheModelsNotesAreNotForTheChat(t *testing.T) {
	assert.False(t, agent.IsInterimAnswer("<notes>"+fill(0, 1000)+"</notes>"))
}

func TestADocumentFollowsItsActivationOutlastsASummaryAndLeavesWhenIdle(t *testing.T) {
	r := tidyRig(t)
	r.say(`activate_skill {"skill_id":"extra"}`)
	before, after := r.server.Requests()[0], r.lastRequest()
	assert.Equal(t, before.System, after.System)
	assert.Contains(t, after.Messages[len(after.Messages)-1].Text, "Use extra.")

	r.holdsSummaries = false
	for range 10 {
		r.say(fmt.Sprintf(`extra {"tag":%q}`, fill(0, 500)))
		r.talk(1, 500)
	}
	for _, request := range r.server.Requests()[1:] {
		assert.True(t, isSummary(request) || strings.Count(string(request.Body), "Use extra.") == 1)
	}
	r.holdsSummaries = true
	r.talk(1, 0)
	assert.Regexp(t, `(?s)Use extra\..*THE GIST`, r.lastRequest().System)
	r.talk(24, 0)
	assert.NotContains(t, string(r.lastRequest().Body), "Use extra.")
	assert.False(t, r.lastRequest().HasTool("extra"))
	r.say(`extra {"tag":"closed"}`)
	assert.Zero(t, r.ran["closed"])
}

func TestAnEarlySummaryIsDroppedIfTheHistoryWasClearedMeanwhile(t *testing.T) {
	for _, cleared := range []bool{false, true} {
		r := tidyRig(t)
		r.talk(12, 1000)
		outcome, err := r.try("and")
		require.NoError(t, err)
		require.NotNil(t, outcome.Summarize)
		r.say("this turn does not wait")
		if cleared {
			_, err = r.store.Reset(t.Context(), session)
			require.NoError(t, err)
		}
		require.NoError(t, outcome.Summarize(t.Context(), nil))
		assert.Empty(t, r.lastRequest().Tools)
		r.say("next")
		assert.Equal(t, !cleared, strings.Contains(r.lastRequest().System, "THE GIST"))
		assert.Equal(t, !cleared, strings.Contains(string(r.lastRequest().Body), "this turn does not wait"))
	}
}

func TestNoTurnThatFitsWaitsForASummary(t *testing.T) {
	for _, failing := range []bool{false, true} {
		r := tidyRig(t)
		r.summariesFail = failing
		r.seed(chatter(500, 1)...)
		outcome, err := r.try("one")
		require.NoError(t, err)
		r.say("two")
		require.Len(t, r.server.Requests(), 2)
		assert.Len(t, r.lastRequest().Messages, 503)
		if !failing {
			require.NoError(t, outcome.Summarize(t.Context(), nil))
		}
		r.say("three")
		assert.Less(t, len(r.lastRequest().Messages), 120)
		assert.Equal(t, !failing, strings.Contains(r.lastRequest().System, "THE GIST"))
		assert.Equal(t, failing, slices.Contains(r.toldKinds(), agent.PartDroppedTurns))
	}
}

func TestTheModelIsToldWhereASkillThatItActivatedHasClosed(t *testing.T) {
	r := tidyRig(t)
	r.say(`activate_skill {"skill_id":"extra"}`)
	r.talk(24, 0)
	assert.False(t, r.lastRequest().HasTool("extra"))
	assert.Contains(t, r.lastRequest().Messages[4].Text, "has closed since")
	r.say(`activate_skill {"skill_id":"extra"}`)
	assert.NotContains(t, r.lastRequest().Instructions(), "has closed since")
	assert.Contains(t, r.lastRequest().Instructions(), "Use extra.")
}
