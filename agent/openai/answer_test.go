package openai_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/seeded"
)

func TestRecordedStreamsYieldTheirCallsAndText(t *testing.T) {
	dir, ok := fake.SharedData("streams")
	if !ok {
		t.Skip("the recorded streams are not beside the checkout")
	}
	table, err := os.ReadFile(filepath.Join(dir, "SOURCES.tsv"))
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		columns := strings.Split(row, "\t")
		t.Run(columns[0], func(t *testing.T) {
			recording, err := os.ReadFile(filepath.Join(dir, columns[0]))
			require.NoError(t, err)
			server := answering(t, fakemodel.Reply{Raw: string(recording)})
			model := connect(t, server, openai.Options{})
			reply := complete(t, model, hello())

			var calls []string
			for _, call := range reply.Calls {
				calls = append(calls, fmt.Sprintf(`{"name":%q,"arguments":%s}`, call.Name, call.Arguments))
			}
			require.JSONEq(t, columns[6], "["+strings.Join(calls, ",")+"]")
			require.JSONEq(t, columns[7], quote(reply.Text))
			require.Positive(t, reply.Usage.Input)
			require.Positive(t, reply.Usage.Output)

			complete(t, model, continued(t, hello(), reply))
			for _, field := range []string{"reasoning_content", "reasoning_details"} {
				require.Equal(t, strings.Contains(columns[9], field), strings.Contains(lastBody(server), field), field)
			}
		})
	}
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func TestCallPiecesAddUpToWhatTheProviderMeant(t *testing.T) {
	piece := func(keys, name, arguments string) string {
		return fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, keys, name, arguments)
	}
	const first, second = `"index":0,`, `"index":1,`
	for name, test := range map[string]struct {
		pieces []string
		want   string
	}{
		"no index":             {[]string{piece(`"id":"a",`, "f", `{"x"`), piece("", "", ":1}"), piece(`"id":"b",`, "f", "{}")}, `a f {"x":1}|b f {}|`},
		"no index and no id":   {[]string{piece("", "f", `{"x":1}`), piece("", "f", `{"x":2}`), piece("", "g", "")}, ` f {"x":1}| f {"x":2}| g |`},
		"interleaved by index": {[]string{piece(first, "f", "{"), piece(second, "g", "{"), piece(first, "", "}"), piece(second, "", " }")}, " f {}| g { }|"},
		"interleaved by id":    {[]string{piece(`"id":"a",`, "f", "{"), piece(`"id":"b",`, "g", "{}"), piece(`"id":"a",`, "", "}")}, "a f {}|b g {}|"},
		"one index for all":    {[]string{piece(first+`"id":"a",`, "f", "{}"), piece(first+`"id":"b",`, "f", ""), piece(first, "", "{}")}, "a f {}|b f {}|"},
		"one id for all":       {[]string{piece(first+`"id":"a",`, "f", "{}"), piece(second+`"id":"a",`, "f", "{}")}, "a f {}|a f {}|"},
		"a new id each piece":  {[]string{piece(first+`"id":"a",`, "f", "{"), piece(first+`"id":"b",`, "", "}")}, "a f {}|"},
		"name repeated":        {[]string{piece(first, "f", `{"x":`), piece(first, "f", "{}"), piece(first, "f", "}"), piece(first, "f", "")}, ` f {"x":{}}|`},
		"name in pieces":       {[]string{piece(first, "get_", ""), piece(first, "time", ""), piece(first, "", "{}")}, " get_time {}|"},
		"object arguments":     {[]string{`{"tool_calls":[{"id":7,"function":{"name":"f","arguments":{"x":1}}}]}`}, `7 f {"x":1}|`},
	} {
		t.Run(name, func(t *testing.T) {
			got := ""
			for _, call := range complete(t, connect(t, answering(t, stream(test.pieces...)), openai.Options{}), hello()).Calls {
				got += call.ID + " " + call.Name + " " + call.Arguments + "|"
			}
			require.Equal(t, test.want, got)
		})
	}
}

func TestAnswersAreReadHoweverTheyAreFramed(t *testing.T) {
	hi := event(`{"content":"hi"}`)
	for name, body := range map[string]string{
		"only [DONE]":            hi + done,
		"only a finish reason":   hi + finish("stop"),
		"no final newline":       hi + "data:[DONE]",
		"BOM and CRLF":           "\uFEFF" + strings.ReplaceAll(hi+done, "\n", "\r\n"),
		"a thousand comments":    strings.Repeat(": keep-alive\n\n", 1000) + "event: message\nid: 1\n" + hi + done,
		"a null error":           `data: {"error":null,"choices":[{"delta":{"content":"hi"}}]}` + "\n\n" + done,
		"a refusal":              event(`{"refusal":"hi"}`) + done,
		"a second choice":        hi + `data: {"choices":[{"index":1,"delta":{"content":"ho"}}]}` + "\n\n" + done,
		"plain JSON to a stream": "\n \n{\n \"choices\": [\n{\"message\": {\"content\": \"hi\"}}\n]\n}",
	} {
		t.Run(name, func(t *testing.T) {
			reply := complete(t, connect(t, answering(t, fakemodel.Reply{Raw: body}), openai.Options{}), hello())
			require.Equal(t, agent.Message{Role: agent.RoleAssistant, Text: "hi", Usage: agent.Usage{Model: "main"}}, reply.Message)
		})
	}
}

func TestStreamingOffGivesTheSameReply(t *testing.T) {
	server := answering(t, fakemodel.Reply{
		Text: "so", Reasoning: "hm", Cut: true, NoIDs: true, Usage: fakemodel.Usage{Input: 7, Output: 3},
		Calls: []fakemodel.Call{{Name: "f", Arguments: "{}", Signature: "s"}, {Name: "f", Arguments: `{"cut`}},
	})
	streamed := complete(t, connect(t, server, openai.Options{}), hello())
	require.True(t, streamed.Cut)
	require.Equal(t, `{"cut`, streamed.Calls[1].Arguments)
	require.Equal(t, agent.Usage{Model: "main", Input: 7, Output: 3}, streamed.Usage)
	require.Equal(t, streamed, complete(t, connect(t, server, with(openai.Provider{DisableStream: true})), hello()))
	require.False(t, server.Requests()[1].Stream)
}

func TestUsageIsFoundInAChoiceAndIncludesReasoning(t *testing.T) {
	body := `data: {"choices":[{"finish_reason":"stop","usage":{"prompt_tokens":5,"completion_tokens":2,"total_tokens":50}}]}`
	reply := complete(t, connect(t, answering(t, fakemodel.Reply{Raw: body}), openai.Options{}), hello())
	require.Equal(t, agent.Usage{Model: "main", Input: 5, Output: 45, Reasoning: 43}, reply.Usage)
}

func TestTextIsShownAsItArrives(t *testing.T) {
	pieces := make(chan string, 1)
	model := connect(t, answering(t, fakemodel.Reply{Reasoning: "hm", Text: "a", Pieces: pieces}), openai.Options{})
	var shown []string
	_, err := model.Complete(t.Context(), hello(), func(soFar string) {
		if shown = append(shown, soFar); len(shown) < 3 {
			pieces <- "b"
		} else {
			close(pieces)
		}
	})
	require.NoError(t, err)
	require.Equal(t, []string{"a", "ab", "abb"}, shown)
}

func TestThinkTagsAreHiddenWhereverTheStreamIsCut(t *testing.T) {
	cases := [][2]string{
		{"<think>SECRET</think>\n\nanswer", "answer"},
		{"\n<thought>SECRET ` <b></think></thought> 答案", "答案"},
		{"<thinking>SECRET</thinking>It is 12.", "It is 12."},
		{"one <think>SECRET</think>two<think></think>", "one two"},
		{"<think>SECRET and never closed", ""},
		{"opened by the template</think>\nanswer", "answer"},
		{"`<think>` and\n```\n</think>\n```", "`<think>` and\n```\n</think>\n```"},
		{"the <think> tag", "the <think> tag"},
		{"  1 << 2 <thin", "  1 << 2 <thin"},
	}
	var next atomic.Pointer[fakemodel.Reply]
	model := connect(t, serveFunc(t, fakemodel.Options{}, func(fakemodel.Request) fakemodel.Reply { return *next.Load() }), openai.Options{})
	seeded.Check(t, func(rt *rapid.T) {
		for _, test := range cases {
			var deltas []string
			for rest := []rune(test[0]); len(rest) > 0; {
				n := rapid.IntRange(1, len(rest)).Draw(rt, "cut")
				deltas, rest = append(deltas, `{"content":`+quote(string(rest[:n]))+"}"), rest[n:]
			}
			next.Store(new(stream(deltas...)))
			reply, err := model.Complete(t.Context(), hello(), func(soFar string) { require.NotContains(rt, soFar, "S") })
			require.NoError(rt, err)
			require.Equal(rt, test[1], reply.Text)
		}
	})
}

func TestAPieceWithNothingInItIsNoCall(t *testing.T) {
	server := answering(t, stream(`{"content":"ok","tool_calls":[{"index":0,"id":"","function":{"name":"","arguments":""}}]}`))
	reply := complete(t, connect(t, server, openai.Options{}), hello())
	require.Equal(t, "ok", reply.Text)
	require.Empty(t, reply.Calls)
}
