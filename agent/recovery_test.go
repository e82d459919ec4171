package agent_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/capabilities"
	"skillgate/capabilities/skill"
	"skillgate/internal/testkit/fake/fakemodel"
)

// poison is refused as text and, being the path and so the bytes of a picture, as a picture.
const poison = "POISON"

func picture(path string) []agent.Image { return []agent.Image{{Path: path, MediaType: "image/png"}} }

func holds(r request, text string) bool {
	return strings.Contains(string(r.Body), text) || strings.Contains(string(r.Body), base64.StdEncoding.EncodeToString([]byte(text)))
}

// refusing gives the refusal to any request that holds the poison.
func refusing(refusal reply, answer func(request) reply) func(request) reply {
	return func(r request) reply {
		if holds(r, poison) {
			return refusal
		}
		return summarizing(answer)(r)
	}
}

var unheardOf = fakemodel.Error(400, "E77", "Computer says no.")

func (r *rig) toldKinds() (kinds []agent.PartKind) {
	for _, part := range r.told {
		kinds = append(kinds, part.Kind)
	}
	return kinds
}

// requestsOf counts the requests that something makes.
func (r *rig) requestsOf(act func()) int {
	before := len(r.server.Requests())
	act()
	return len(r.server.Requests()) - before
}

// openKit activates a skill with a document and with twenty tools, kit0 to kit19, which change may alter.
func (r *rig) openKit(document string, change func(tools []capabilities.Tool)) {
	var tools []capabilities.Tool
	for i := range 20 {
		tools = append(tools, r.tool(fmt.Sprint("kit", i)))
	}
	if change != nil {
		change(tools)
	}
	r.setKit(document, tools)
	require.NoError(r.t, r.gate.Activate(r.t.Context(), agent.Caller{Session: session}, "kit"))
}

func (r *rig) setKit(document string, tools []capabilities.Tool) {
	_, err := r.gate.Configure(capabilities.Options{Groups: []capabilities.Group{
		skill.Group(r.gate),
		{Name: "test", Tools: []capabilities.Tool{r.tool("look").SafeToRepeat(), capabilities.Define("fetch", "Fetches.",
			func(context.Context, agent.Caller, struct{}) (toolResult, error) {
				return toolResult{json.RawMessage(`"` + poison + `"`)}, nil
			})}},
		{Name: "kit", Tools: tools, Skill: capabilities.Skill{ID: "kit", Summary: "A kit", Document: document}},
	}})
	require.NoError(r.t, err)
}

// fetchOnRequest calls the tool whose result is the poison when the user says "fetch".
func fetchOnRequest(r request) reply {
	if r.Last().Text == "fetch" && r.HasTool("fetch") {
		return fakemodel.CallTool("fetch", "{}")
	}
	return done
}

func TestWhateverTheProviderRefusesTheNextPlainMessageIsAnswered(t *testing.T) {
	for seed := range 3 * seedCount() {
		random := rand.New(rand.NewPCG(seed, 1))
		statuses := []int{400, 401, 402, 403, 404, 408, 413, 415, 422, 429, 451, 500, 502, 503, 504}
		words := []string{"", "nope", "不支持", "No endpoints found that support image input", "maximum context length", "invalid signature", "insufficient_quota"}
		status, said := statuses[random.IntN(len(statuses))], words[random.IntN(len(words))]
		t.Run(fmt.Sprint("seed ", seed, " ", status, " ", said), func(t *testing.T) {
			r := newRig(t, fakemodel.Options{}, refusing(fakemodel.Error(status, "", said), fetchOnRequest))
			r.api = []openai.API{openai.Chat, openai.Responses}[seed%2]
			r.restart()
			r.openKit("Use the kit.", nil)
			r.seed(chatter(2*random.IntN(30), 20)...)
			for range 3 {
				switch random.IntN(6) {
				case 0:
					r.images = picture(poison)
					r.say("see")
				case 1:
					r.openKit("Use the kit.", func(tools []capabilities.Tool) { tools[random.IntN(20)].Description = poison })
				case 2:
					r.say("fetch")
				case 3:
					r.seed(agent.Message{Role: agent.RoleUser, Text: "hi"}, agent.Message{Role: agent.RoleAssistant, Text: poison})
				case 4:
					_, err := r.try(poison)
					require.Error(t, err)
				case 5:
					r.openKit(poison, nil)
				}
				r.images = nil
				require.Equal(t, "done", r.say("a plain message"))
			}
			r.say("by now it is known")
			if !slices.Contains(r.toldKinds(), agent.PartOldTurns) { // which try for a summary each turn
				assert.Equal(t, 1, r.requestsOf(func() { r.say("and costs nothing more") }))
			}
			assert.True(t, r.lastRequest().HasTool("activate_skill"))
			assert.Empty(t, r.server.Violations())
		})
	}
}

func TestOnlyTheRefusedPartIsLeftOutAndEveryoneIsTold(t *testing.T) {
	for kind, test := range map[agent.PartKind]struct {
		arrange func(r *rig)
		message string
		// note is what the model is told.
		note  string
		tools int
	}{
		agent.PartPictures: {func(r *rig) { r.images = picture(poison) }, "see", "Some pictures, which the model provider refused", 26},
		agent.PartResult:   {func(*rig) {}, "fetch", "the model provider refused this result", 26},
		agent.PartSkill:    {func(r *rig) { r.openKit(poison, nil) }, "hi", "provider refused: kit.", 26},
		agent.PartTool: {func(r *rig) {
			r.openKit("Use the kit.", func(tools []capabilities.Tool) { tools[7].Description = poison })
		}, "hi", "provider refused: kit7.", 25},
		agent.PartSchema: {func(r *rig) {
			r.openKit("Use the kit.", func(tools []capabilities.Tool) {
				tools[7].Schema = &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"odd": {Type: "string", Format: poison}}}
			})
		}, "hi", `"odd":{"type":"string"}`, 26},
		agent.PartTurn: {func(r *rig) {
			r.seed(agent.Message{Role: agent.RoleUser, Text: "hi"}, agent.Message{Role: agent.RoleAssistant, Text: poison})
			r.seed(chatter(4, 1)...)
		}, "hi", "Some earlier messages", 26},
	} {
		t.Run(string(kind), func(t *testing.T) {
			r := newRig(t, fakemodel.Options{}, refusing(unheardOf, fetchOnRequest))
			r.openKit("Use the kit.", nil)
			r.images = picture("cat")
			r.say("my name is Ann")
			r.images = nil
			test.arrange(r)
			assert.LessOrEqual(t, r.requestsOf(func() { r.say(test.message) }), 16)
			r.images = nil

			assert.Equal(t, 1, r.requestsOf(func() { r.say("again") }), "it is remembered")
			assert.Equal(t, []agent.PartKind{kind}, r.toldKinds())
			last := r.lastRequest()
			assert.Contains(t, string(last.Body), test.note)
			assert.Equal(t, "my name is Ann", last.Messages[0].Text)
			assert.Len(t, last.Messages[0].Images, 1)
			assert.Len(t, last.Tools, test.tools)
			assert.EqualValues(t, len(slices.DeleteFunc(r.server.Requests(), func(r request) bool { return holds(r, poison) })), r.usage()[0].Calls,
				"every accepted trial is counted")
		})
	}
}

func TestTwoRefusedToolsAreBothFound(t *testing.T) {
	r := newRig(t, fakemodel.Options{}, refusing(unheardOf, fetchOnRequest))
	r.openKit("Use the kit.", func(tools []capabilities.Tool) { tools[3].Description, tools[4].Description = poison, poison })
	r.say("hi")
	r.say("hi")
	assert.Len(t, r.lastRequest().Tools, 24)
}

func TestALeftOutPartComesBack(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"when it has changed": func(r *rig) { r.openKit("Use the kit.", nil) },
		"for another model":   func(r *rig) { r.Model = connect(t, r.server, "other") },
		"after /new": func(r *rig) {
			_, err := r.store.Reset(t.Context(), session)
			require.NoError(t, err)
		},
		"after a day": func(r *rig) {
			r.accept("hi")
			turn, _, err := r.store.NextTurn(t.Context(), session)
			require.NoError(t, err)
			history, err := turn.History(t.Context())
			require.NoError(t, err)
			require.WithinDuration(t, time.Now().Add(24*time.Hour), history.Omissions[0].Until, time.Hour)
			history.Omissions[0].Until = time.Now()
			require.NoError(t, turn.SaveOmissions(t.Context(), history.Omissions))
		},
	} {
		t.Run(name, func(t *testing.T) {
			var mended atomic.Bool
			r := newRig(t, fakemodel.Options{}, func(r request) reply {
				if holds(r, poison) && !mended.Load() {
					return unheardOf
				}
				return done
			})
			r.openKit("Use the kit.", func(tools []capabilities.Tool) { tools[7].Description = poison })
			r.say("hi")
			mended.Store(true)
			r.say("hi")
			require.False(t, r.lastRequest().HasTool("kit7"))
			change(r)
			r.say("hi")
			assert.True(t, r.lastRequest().HasTool("kit7"))
		})
	}
}

func TestAPassingFailureOfAnyStatusDropsNothing(t *testing.T) {
	for _, status := range []int{400, 401, 404, 429, 500, 503} {
		for _, failures := range []int64{1, 2, 3, 1000} {
			var left atomic.Int64
			r := newRig(t, fakemodel.Options{}, summarizing(func(r request) reply {
				// A long outage fails everything; a short one spares the barest request, which misleads more.
				if (failures == 1000 || len(r.Messages) > 1) && left.Add(-1) >= 0 {
					return fakemodel.Error(status, "", "oops")
				}
				return done
			}))
			r.images = picture("cat")
			r.say("my name is Ann")
			r.images = nil
			left.Store(failures)
			asked := r.requestsOf(func() { _, _ = r.try("hi") })
			if failures == 1000 {
				assert.Equal(t, 2, asked, "an outage costs one more request")
			}
			left.Store(0)
			r.say("hi")
			assert.Len(t, r.lastRequest().Messages[0].Images, 1)
			assert.Equal(t, r.server.Requests()[0].Tools, r.lastRequest().Tools)
			assert.Empty(t, r.told)
		}
	}
}

func TestAThrottleOnLargeRequestsCostsTheHistoryOnlyThatTurn(t *testing.T) {
	var throttled atomic.Bool
	r := newRig(t, fakemodel.Options{}, summarizing(func(r request) reply {
		if throttled.Load() && r.Tokens > 3000 {
			return fakemodel.Error(429, "", "too many tokens this minute")
		}
		return done
	}))
	r.seed(chatter(20, 1000)...)
	throttled.Store(true)
	r.say("hi")
	assert.Contains(t, r.toldKinds(), agent.PartTurn)
	throttled.Store(false)
	r.say("hi")
	assert.Len(t, r.lastRequest().Messages, 23)
}

func TestAnOverflowInUnknownWordsLeadsToASummary(t *testing.T) {
	for name, past := range map[string][]agent.Message{"just over": chatter(28, 1000), "far over": chatter(120, 1000)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fakemodel.Options{}, func(r request) reply {
				if r.Tokens > 7500 {
					return unheardOf
				}
				return summarizing(fakemodel.Script(done))(r)
			})
			r.seed(past...)
			r.say("hi")
			assert.Equal(t, 1, r.requestsOf(func() { r.say("hi") }))
			assert.Contains(t, r.lastRequest().System, "THE GIST")
			assert.Equal(t, r.server.Requests()[0].Tools, r.lastRequest().Tools)
			assert.Empty(t, r.told)

			r.say("a long paste " + fill(0, 100_000))
			assert.Greater(t, len(r.lastRequest().LastUser()), 10_000)
			assert.Equal(t, []agent.PartKind{agent.PartMessageEnd}, r.toldKinds())
		})
	}
}

func TestARefusedSummaryIsLeftOut(t *testing.T) {
	r := newRig(t, fakemodel.Options{}, refusing(unheardOf, fetchOnRequest))
	r.Summarizer = connect(t, serve(t, fakemodel.Options{}, fakemodel.Script(fakemodel.Text(poison))), "cheap")
	r.seed(chatter(202, 1)...)
	r.say("one")
	assert.Equal(t, 1, r.requestsOf(func() { r.say("two") }))
	assert.Equal(t, []agent.PartKind{agent.PartSummary}, r.toldKinds())
	assert.Len(t, r.lastRequest().Messages, 43)
}

// flakySummaries fails each summary with the stored status, until that is zero.
func flakySummaries(status *atomic.Int64) func(request) reply {
	return func(r request) reply {
		if isSummary(r) && status.Load() != 0 {
			return fakemodel.Error(int(status.Load()), "", "oops")
		}
		return summarizing(fakemodel.Script(done))(r)
	}
}

func TestASummaryThatFailsIsWrittenLaterAndNothingIsLost(t *testing.T) {
	for _, test := range []struct {
		status, window int
		past           []agent.Message
	}{{503, 0, chatter(202, 1)}, {400, 0, chatter(202, 1)}, {401, 0, chatter(1000, 1)}, {503, 8000, chatter(20, 1000)}} {
		var status atomic.Int64
		r := newRig(t, fakemodel.Options{ContextTokens: test.window}, flakySummaries(&status))
		r.seed(test.past...)
		status.Store(int64(test.status))
		r.say("hi")
		if test.window == 0 {
			assert.Len(t, r.lastRequest().Messages, len(test.past)+1)
			assert.NotContains(t, r.toldKinds(), agent.PartOldTurns)
		} else {
			assert.Contains(t, r.lastRequest().System, "Some older messages do not fit")
			assert.Contains(t, r.toldKinds(), agent.PartOldTurns)
		}
		status.Store(0)
		r.say("hi")
		requests := r.server.Requests()
		assert.Contains(t, requests[len(requests)-2].LastUser(), "user: m0 ")
		assert.Contains(t, r.lastRequest().System, "THE GIST")
		assert.Empty(t, r.server.Violations())
	}
}

func TestTurnsThatAreNeverSummarisedAreGivenUpAndTheChatIsTold(t *testing.T) {
	var status atomic.Int64
	status.Store(500)
	r := newRig(t, fakemodel.Options{}, flakySummaries(&status))
	r.seed(chatter(402, 1)...)
	r.say("one")
	assert.NotContains(t, r.toldKinds(), agent.PartDroppedTurns)
	r.say("two")
	assert.Contains(t, r.toldKinds(), agent.PartDroppedTurns)
	r.say("three")
	assert.Contains(t, r.lastRequest().System, "dropped without a summary")
	assert.Len(t, r.lastRequest().Messages, 103)
}

func TestASkillThatGrewPastTheWindowDoesNotLockTheChat(t *testing.T) {
	for kind, configured := range map[agent.PartKind]int{agent.PartLargeSkill: 0, agent.PartSkill: 128_000} {
		r := newRig(t, fakemodel.Options{ContextTokens: 16_384}, summarizing(fakemodel.Script(done)))
		r.ContextTokens = cmp.Or(configured, r.ContextTokens)
		tools := []capabilities.Tool{r.tool("kit0")}
		r.openKit("Use the kit.", nil)
		r.setKit(fill(0, 72_000), tools)
		r.say("hi")
		r.say("hi")
		assert.Equal(t, []agent.PartKind{kind}, r.toldKinds())
		assert.Contains(t, r.lastRequest().System, ": kit.")
		assert.True(t, r.lastRequest().HasTool("deactivate_skill"))

		r.setKit("Short again.", tools)
		r.say("hi")
		assert.Contains(t, r.lastRequest().System, "Short again.")
		assert.True(t, r.lastRequest().HasTool("kit0"))
	}
}
