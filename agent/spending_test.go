package agent_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/internal/testkit/fake/fakemodel"
)

// withFallback gives the rig a main model that is tried three times, and a spare at a price of its own.
func (r *rig) withFallback(main openai.Provider) {
	main.BaseURL, main.Model, main.Price = r.server.URL, "main", dear
	spare := main
	spare.Model, spare.Price = "spare", &agent.Price{Output: agent.MoneyOf(1e6)}
	var err error
	r.Model, err = openai.New(openai.Options{Provider: main, Fallbacks: []openai.Provider{spare}, Retries: 2, RetryDelay: time.Nanosecond})
	require.NoError(r.t, err)
}

func TestEveryAttemptThatProducedOutputIsCounted(t *testing.T) {
	words := fill(0, 60_000)
	piece := `data: {"choices":[{"delta":{"content":"` + words + "\"}}]}\n\n"
	for name, test := range map[string]struct {
		provider openai.Provider
		failing  reply
	}{
		"text":           {failing: reply{Text: words, Broken: true}},
		"reasoning":      {failing: reply{Reasoning: words, Broken: true}},
		"arguments":      {failing: reply{Calls: []fakemodel.Call{call("look", words)}, Broken: true}},
		"an error event": {failing: reply{Raw: piece + `data: {"error":{"message":"oops"}}` + "\n\n"}},
		"a bad finish":   {failing: reply{Raw: piece + `data: {"choices":[{"delta":{},"finish_reason":"error"}]}` + "\n\ndata: [DONE]\n\n"}},
		"responses":      {openai.Provider{API: openai.Responses}, reply{Text: words, Broken: true}},
		"not streamed":   {openai.Provider{DisableStream: true}, reply{Text: words + words, Broken: true}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fakemodel.Options{}, func(request request) reply {
				if request.Model == "main" && request.LastUser() == "go" {
					return test.failing
				}
				return costing(10, done)
			})
			r.withFallback(test.provider)
			require.Equal(t, "done", r.say("go"))
			main, spare := r.usage()[0], r.usage()[1]
			assert.EqualValues(t, len(r.server.Requests()), main.Calls+spare.Calls, "the request that tests the provider too")
			assert.InEpsilon(t, 3*20_000, main.Output, 0.05)
			assert.Equal(t, agent.MoneyOf(float64(main.Input+10*main.Output)), *main.Cost)
			assert.Equal(t, agent.MoneyOf(1), *spare.Cost)
		})
	}
}

func TestRetriesOfBrokenRepliesEndAtACap(t *testing.T) {
	r := scripted(t, reply{Text: fill(0, 60_000), Broken: true})
	r.withFallback(openai.Provider{})
	r.CostBudget.Day = agent.MoneyOf(0.01)
	for range 3 {
		_, err := r.try("go")
		assert.Equal(t, &agent.BudgetError{Scope: agent.DailyCostBudget}, err)
	}
	assert.Len(t, r.server.Requests(), 1)
}

func TestARefusalWithoutOutputIsNotCounted(t *testing.T) {
	r := scripted(t, fakemodel.Error(503, "overloaded", "later"))
	_, err := r.try("go")
	assert.Equal(t, agent.FailureUnavailable, failureKind(err))
	assert.Empty(t, r.usage())
}

func TestCacheWritesArePriced(t *testing.T) {
	for _, details := range []string{`"prompt_tokens_details":{"cache_write_tokens":100000}`, `"cache_creation_input_tokens":100000`} {
		for want, own := range map[float64]*agent.Money{0.5: nil, 0.8: new(agent.MoneyOf(8))} {
			r := scripted(t, reply{Raw: `{"choices":[{"message":{"content":"hi"}}],"usage":{"prompt_tokens":100000,` + details + `}}`})
			r.Model = connectTo(t, r.server, openai.Provider{Model: "main", Price: &agent.Price{Input: agent.MoneyOf(4), CacheWrite: own}})
			r.say("go")
			assert.Equal(t, agent.MoneyOf(want), *r.usage()[0].Cost, details)
		}
	}
}

func TestAFlaggedRequestIsNeverSentAgain(t *testing.T) {
	failed := func(code string) reply {
		return reply{Raw: `data: {"type":"response.failed","response":{"status":"failed","error":{"code":"` + code + `","message":"No image or signature."}}}` + "\n\n"}
	}
	for _, refusal := range []reply{
		failed("bio_policy"), failed("cyber_policy"), failed("some_new_policy"), fakemodel.Error(403, "cyber_policy", "No."),
		fakemodel.Error(400, "content_policy_violation", "No."),
		fakemodel.Error(400, "invalid_prompt", "Your prompt was flagged as potentially violating our usage policy."),
		fakemodel.Error(400, "invalid_request_error", "This safety_identifier is blocked."),
	} {
		r := newRig(t, fakemodel.Options{}, func(request request) reply {
			if strings.Contains(string(request.Body), "FORBIDDEN") {
				return refusal
			}
			return done
		})
		r.withFallback(openai.Provider{API: openai.Responses})
		r.seed(chatter(6, 10)...)
		_, err := r.try("FORBIDDEN")
		assert.Equal(t, agent.FailureRejected, failureKind(err), refusal.Raw)
		assert.Equal(t, "done", r.say("hello"))
		assert.Len(t, r.server.Requests(), 2, refusal.Raw)
	}
}

func TestAFlaggedSummaryIsNotAskedForAgain(t *testing.T) {
	r := newRig(t, fakemodel.Options{}, func(request request) reply {
		if isSummary(request) {
			return fakemodel.Error(400, "bio_policy", "No.")
		}
		return done
	})
	r.Summarizer = connect(t, r.server, "cheap")
	r.seed(chatter(202, 1)...)
	r.say("one")
	r.say("two")
	assert.Len(t, r.server.Requests(), 3)
	require.Len(t, r.told, 1)
	assert.Equal(t, agent.PartDroppedTurns, r.told[0].Kind)
}

func TestTheSafetyIdentifierIsAKeyedHashOfTheSpeaker(t *testing.T) {
	server := serve(t, fakemodel.Options{}, fakemodel.Script(done))
	sent := func(api openai.API, secret string, session agent.SessionID, speaker string) string {
		model, err := openai.New(openai.Options{Provider: openai.Provider{BaseURL: server.URL, Model: "main", API: api}, CacheSecret: secret})
		require.NoError(t, err)
		_, err = model.Complete(t.Context(), agent.Request{Session: session, Speaker: speaker, Messages: chatter(1, 1)}, nil)
		require.NoError(t, err)
		var body struct {
			ID string `json:"safety_identifier"`
		}
		require.NoError(t, json.Unmarshal(server.Requests()[len(server.Requests())-1].Body, &body))
		return body.ID
	}
	id := sent(openai.Responses, "secret", "tg::1", "42")
	assert.Regexp(t, `^[0-9a-f]{32}$`, id)
	assert.Equal(t, id, sent(openai.Responses, "secret", "tg::-5", "42"))
	assert.NotEqual(t, id, sent(openai.Responses, "secret", "tg::1", "43"))
	assert.NotEqual(t, id, sent(openai.Responses, "secret", "feishu::1", "42"))
	assert.NotEqual(t, id, sent(openai.Responses, "other", "tg::1", "42"))
	assert.Empty(t, sent(openai.Chat, "secret", "tg::1", "42"), "other providers may refuse the field")

	r := scripted(t, fakemodel.Error(400, "unknown_parameter", "Unknown parameter: 'safety_identifier'."), done)
	r.Model = connectTo(t, r.server, openai.Provider{Model: "main", API: openai.Responses})
	r.say("go")
	assert.Contains(t, string(r.server.Requests()[0].Body), "safety_identifier")
	assert.NotContains(t, string(r.lastRequest().Body), "safety_identifier")
}

func TestACallThatACrashCutOffIsCountedOnce(t *testing.T) {
	r := scripted(t, costing(100, calls(call("look", "a"))), costing(100, done))
	r.accept("go")
	turn, _, err := r.store.NextTurn(t.Context(), session)
	require.NoError(t, err)
	_, err = turn.Append(t.Context(), agent.Message{Role: agent.RoleUser, Text: "go"})
	require.NoError(t, err)

	r.cutShort = true
	_, err = r.resume()
	require.NoError(t, err)
	used := r.usage()[0]
	assert.EqualValues(t, 3, used.Calls)
	assert.EqualValues(t, 1, used.Estimated)
	assert.EqualValues(t, 3*99, used.Input)
}
