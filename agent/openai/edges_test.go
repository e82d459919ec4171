package openai_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/internal/testkit/fake/fakemodel"
)

func withPhoto() agent.Request {
	request := hello()
	request.Whole, request.Messages[0].Images = true, []agent.Image{{MediaType: "image/png", Data: []byte("png")}}
	return request
}

func TestAProviderCoolsDownOnlyIfTheBarestRequestFailsToo(t *testing.T) {
	for _, status := range []int{401, 404, 429, 500} {
		for outage, next := range map[bool]string{false: "main", true: "spare"} {
			var over atomic.Bool
			main := serveFunc(t, fakemodel.Options{}, func(r fakemodel.Request) fakemodel.Reply {
				if len(r.Last().Images) > 0 || outage && !over.Load() {
					return fakemodel.Error(status, "", "No endpoints found that support image input")
				}
				return ok
			})
			model := connect(t, main, withSpare(answering(t, ok), time.Hour))
			require.Equal(t, "spare", complete(t, model, withPhoto()).Usage.Model)
			over.Store(true)
			assert.Equal(t, next, complete(t, model, hello()).Usage.Model, status)
		}
	}
}

func TestATrialIsNotRetriedAndCoolsNobody(t *testing.T) {
	main := answering(t, overloaded, ok)
	model := connect(t, main, withSpare(answering(t, ok), time.Hour))
	trial := hello()
	trial.Trial = true
	assert.Equal(t, "spare", complete(t, model, trial).Usage.Model)
	assert.Equal(t, "main", complete(t, model, hello()).Usage.Model)
}

func TestAStreamThatTricklesForEverEndsAtTheCallTimeout(t *testing.T) {
	server := serveFunc(t, fakemodel.Options{}, func(r fakemodel.Request) fakemodel.Reply {
		pieces := make(chan string)
		go func() {
			for {
				select {
				case pieces <- ".":
					time.Sleep(time.Millisecond)
				case <-r.Context.Done():
					return
				}
			}
		}()
		return fakemodel.Reply{Pieces: pieces}
	})
	failed := failing(t, connect(t, server, openai.Options{CallTimeout: 50 * time.Millisecond, Retries: 2}))
	assert.Equal(t, agent.FailureTimeout, failed.Kind)
	assert.ErrorContains(t, failed, "call_timeout")
	assert.LessOrEqual(t, len(server.Requests()), 1)
}

func TestQwensThrottleIsARateLimit(t *testing.T) {
	throttle := fakemodel.Error(429, "insufficient_quota", "You exceeded your current quota. For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit")
	assert.Equal(t, agent.FailureRateLimit, failing(t, connect(t, answering(t, throttle), openai.Options{})).Kind)
}

func TestAWaitInTheBodyIsKept(t *testing.T) {
	waiting := func(delay string) fakemodel.Reply {
		return fakemodel.Reply{Status: 429, Raw: `[{"error":{"code":429,"details":[{"@type":"QuotaFailure"},{"@type":"RetryInfo","retryDelay":"` + delay + `"}]}}]`}
	}
	start := time.Now()
	complete(t, connect(t, answering(t, waiting("0.05s"), ok), openai.Options{Retries: 1}), hello())
	assert.GreaterOrEqual(t, time.Since(start), 50*time.Millisecond)
	assert.True(t, failing(t, connect(t, answering(t, waiting("600s"), ok), openai.Options{Retries: 1})).Outage)
}

func TestEmptyContentBesideCallsIsSentInTheFormThatIsAccepted(t *testing.T) {
	request := continued(t, hello(), complete(t, connect(t, answering(t, fakemodel.CallTool("f", "{}")), openai.Options{}), hello()))
	for refuses, want := range map[bool]string{true: `"content":null`, false: `"content":"","tool_calls"`} {
		server := serve(t, fakemodel.Options{RefuseEmptyContent: refuses}, ok)
		model := connect(t, server, openai.Options{})
		complete(t, model, request)
		complete(t, model, request)
		assert.Contains(t, lastBody(server), want)
		assert.LessOrEqual(t, len(server.Violations()), 2, "the form is learnt once")
	}
}

func TestAToolCallWrittenAsTextIsNeverShown(t *testing.T) {
	const call = `<tool_call>{"name":"f","arguments":{}}</tool_call>`
	for _, text := range []string{call, "\n" + call + "\n", "<think>hm</think>" + call, "<tool_call>\n{\"name\":", "Let me look.\n" + call, "<function=f>\n</function>"} {
		var deltas []string
		for _, letter := range text {
			deltas = append(deltas, `{"content":`+quote(string(letter))+"}")
		}
		server := answering(t, stream(deltas...), ok)
		reply, err := connect(t, server, openai.Options{}).Complete(t.Context(), hello(), func(soFar string) { assert.NotContains(t, soFar, "<") })
		require.NoError(t, err)
		assert.Equal(t, "ok", reply.Text)
		assert.Contains(t, server.Requests()[1].System, "tool call as text")
	}

	stubborn := answering(t, fakemodel.Reply{Text: call, Usage: fakemodel.Usage{Input: 10, Output: 1}})
	request, discarded := hello(), 0
	request.Discard = func(_ agent.Request, got agent.Reply) { discarded += got.Usage.Input }
	reply := complete(t, connect(t, stubborn, openai.Options{}), request)
	assert.Empty(t, reply.Text)
	assert.Equal(t, 30, discarded+reply.Usage.Input, "all three tries count")

	for _, text := range []string{"Qwen writes " + call, "```\n" + call + "\n```", "It looks so:\n" + call + "\nThat is all."} {
		assert.Equal(t, text, complete(t, connect(t, answering(t, fakemodel.Text(text)), openai.Options{}), hello()).Text)
	}
}

func TestImpossibleTokenCountsAreNotReported(t *testing.T) {
	for _, count := range []string{"9223372036854775807", "18446744073709551615", "-5", "1e300", `"many"`} {
		body := event(`{"content":"hi"}`) + `data: {"choices":[],"usage":{"prompt_tokens":` + count + `,"completion_tokens":2}}` + "\n\n" + done
		reply := complete(t, connect(t, answering(t, fakemodel.Reply{Raw: body}), openai.Options{}), hello())
		assert.Equal(t, "hi", reply.Text)
		assert.Equal(t, agent.Usage{Model: "main"}, reply.Usage, count)
	}
}

func TestAPlainSchemaKeepsOnlyWhatEveryProviderKnows(t *testing.T) {
	server := answering(t, ok)
	request := hello()
	request.Tools = []agent.ToolSpec{{Name: "f", Plain: true, Schema: []byte(`{"additionalProperties":false,"required":["url","gone"],"properties":{
		"url":{"type":"string","format":"uri","pattern":"(?=x)"}, "size":{"description":"d","anyOf":[{"type":"null"},{"type":"integer","enum":[1]}]},
		"mode":{"type":["null","string"],"enum":["a",null]}, "tree":{"$ref":"#/$defs/tree"}},
		"$defs":{"tree":{"type":"array","items":{"$ref":"#/$defs/tree"}}}}`)}}
	complete(t, connect(t, server, openai.Options{}), request)
	assert.Contains(t, lastBody(server), `{"type":"object","properties":{"mode":{"type":"string","enum":["a"]},"size":{"type":"integer","description":"d"},"tree":{"type":"array","items":{"type":"array"`)
	assert.Contains(t, lastBody(server), `"url":{"type":"string"}},"required":["url"]}`)
}

// FuzzStreamPieces holds that whatever a provider sends ends in a reply that can be stored, or in a ModelError.
func FuzzStreamPieces(f *testing.F) {
	for _, seed := range []string{
		stream(`{"content":"<think>a</think>b"}`, `{"content":"\n<tool_call>{}"}`).Raw,
		stream(`{"tool_calls":[{"index":0,"id":1,"function":{"name":"f","arguments":{"a":1}},"extra_content":{}}]}`).Raw,
		stream(`{"reasoning_details":[{"type":"reasoning.text","text":"a"},null,7]}`, `{"content":[{"type":"thinking","thinking":[{"text":"a"}]}]}`).Raw,
		`{"choices":[{"message":{"content":"hi"}}],"usage":{"prompt_tokens":1e99,"total_tokens":null}}`,
		`data: {"type":"response.output_text.delta","delta":"<think>"}` + "\n\n" + `data: {"type":"response.completed","response":{"output":null}}`,
		`{"object":"response","output":[{"type":"reasoning","encrypted_content":"x","summary":null},{"type":"function_call","arguments":{}}]}`,
		"event: error\ndata: 5\n\n", "error: [\n", "data: [{\"error\":{\"details\":[{\"retryDelay\":\"-1s\"}]}}]\n\n", "data: null\n\n" + done,
	} {
		f.Add(seed)
	}
	var next atomic.Pointer[string]
	server := serveFunc(f, fakemodel.Options{NoRecord: true}, func(fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Status: 200, Raw: *next.Load()}
	})
	models := []*openai.Model{connect(f, server, openai.Options{}), connect(f, server, responses)}
	f.Fuzz(func(t *testing.T, body string) {
		next.Store(&body)
		for _, model := range models {
			reply, err := model.Complete(context.Background(), hello(), func(string) {})
			if err != nil {
				require.ErrorAs(t, err, new(*agent.ModelError))
				continue
			}
			_, err = json.Marshal(reply.Message)
			require.NoError(t, err)
			require.GreaterOrEqual(t, min(reply.Usage.Input, reply.Usage.Output), 0)
		}
	})
}

func TestAPromptThatOllamaHasCutIsTooLong(t *testing.T) {
	for _, text := range []string{strings.Repeat("Steep the leaves. ", 1000), strings.Repeat("把茶叶泡三分钟。", 1000)} {
		for _, test := range []struct {
			fingerprint string
			read        int
			cut         bool
		}{{"fp_ollama", 2050, true}, {"fp_ollama", 4000, false}, {"fp_ollama", 0, false}, {"fp_other", 2050, false}} {
			server := answering(t, fakemodel.Reply{Raw: event(`{"content":"hi"}`) + finish("stop") + fmt.Sprintf(
				"data: {\"system_fingerprint\":%q,\"choices\":[],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":1}}\n\ndata: [DONE]\n\n", test.fingerprint, test.read)})
			counted := 0
			request := agent.Request{Messages: []agent.Message{user(text)}, Discard: func(_ agent.Request, got agent.Reply) { counted = got.Usage.Input }}
			reply, err := connect(t, server, openai.Options{}).Complete(t.Context(), request, nil)
			if !test.cut {
				require.NoError(t, err, test)
				continue
			}
			var failure *agent.ModelError
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, agent.FailureTooLong, failure.Kind)
			assert.ErrorContains(t, err, "OLLAMA_CONTEXT_LENGTH")
			assert.Empty(t, reply.Text)
			assert.Equal(t, test.read, counted)
		}
	}
}
