package fakemodel_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/fake/fakemodel"
)

const (
	user      = `{"role":"user","content":"hi"}`
	assistant = `{"role":"assistant","content":"hello"}`
	result    = `{"role":"tool","tool_call_id":"a","content":"{}"}`
	schema    = `{"type":"object","properties":{}}`
)

func calling(id, arguments string) string {
	return fmt.Sprintf(`{"role":"assistant","content":"","tool_calls":[{"id":%q,"type":"function","function":{"name":"f","arguments":%q}}]}`, id, arguments)
}

func history(messages ...string) string {
	return `{"model":"m","messages":[` + strings.Join(messages, ",") + `]}`
}

func tool(name, schema string) string {
	return fmt.Sprintf(`{"type":"function","function":{"name":%q,"parameters":%s}}`, name, schema)
}

func offering(tools ...string) string {
	return `{"model":"m","messages":[` + user + `],"tools":[` + strings.Join(tools, ",") + `]}`
}

func TestRefusesWhatProvidersRefuse(t *testing.T) {
	call := calling("a", "{}")
	toolTurn := history(user, call, result)
	for name, test := range map[string]struct {
		body, why string
		options   fakemodel.Options
	}{
		"call without result":  {body: history(user, call, user), why: "must be followed"},
		"orphan result":        {body: history(user, assistant, result), why: "must be a response"},
		"doubled result":       {body: history(user, call, result, result), why: "must be a response"},
		"duplicate id":         {body: history(user, call, result, call, result), why: "Duplicate"},
		"empty id":             {body: history(user, calling("", "{}"), result), why: "required"},
		"array arguments":      {body: history(user, calling("a", "[]"), result), why: "JSON object"},
		"empty arguments":      {body: history(user, calling("a", ""), result), why: "JSON object"},
		"missing content":      {body: history(`{"role":"user"}`), why: "missing field"},
		"empty assistant":      {body: history(user, `{"role":"assistant","content":" "}`, user), why: "not be empty"},
		"assistant first":      {body: history(assistant, user), why: "'assistant' after role 'system'"},
		"assistant last":       {body: history(user, assistant), why: "last role"},
		"user after result":    {body: history(user, call, result, user), why: "'user' after role 'tool'"},
		"two users":            {body: history(user, user), why: "'user' after role 'user'"},
		"bad tool name":        {body: offering(tool("a.b", schema)), why: "does not match"},
		"bad argument name":    {body: offering(tool("a", `{"type":"object","properties":{"ids[]":{}}}`)), why: "Property keys"},
		"duplicate tool":       {body: offering(tool("a", schema), tool("a", schema)), why: "unique"},
		"no tools":             {body: offering(), why: "length 0"},
		"too many tools":       {body: offering(strings.Repeat("{},", 128) + "{}"), why: "length 129"},
		"array without items":  {body: offering(tool("a", `{"type":"object","properties":{"x":{"type":["array","null"]}}}`)), why: "missing items"},
		"wrong key":            {toolTurn, "API key", fakemodel.Options{APIKey: "k"}},
		"past the window":      {toolTurn, "context length", fakemodel.Options{ContextTokens: 1}},
		"reasoning left out":   {toolTurn, "reasoning_content", fakemodel.Options{RequireReasoning: true}},
		"signature left out":   {toolTurn, "thought_signature", fakemodel.Options{RequireSignatures: true}},
		"short id for Mistral": {toolTurn, "length of 9", fakemodel.Options{Mistral: true}},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakemodel.StartWith(test.options, fakemodel.Script(fakemodel.Text("ok")))
			defer server.Close()
			response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(test.body))
			require.NoError(t, err)
			defer response.Body.Close()
			require.Equal(t, 4, response.StatusCode/100)
			require.Contains(t, strings.Join(server.Violations(), "\n"), test.why)
			require.Empty(t, server.Requests())
		})
	}
}

func TestThePlainSDKUnderstandsItsAnswers(t *testing.T) {
	server := fakemodel.Start(func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Text(r.System + r.LastUser()) })
	defer server.Close()
	config := sdk.DefaultConfig("")
	config.BaseURL = server.URL
	client := sdk.NewClientWithConfig(config)
	request := sdk.ChatCompletionRequest{Model: "m", Messages: []sdk.ChatCompletionMessage{{Role: "system", Content: "a"}, {Role: "user", Content: "b"}}}

	whole, err := client.CreateChatCompletion(t.Context(), request)
	require.NoError(t, err)
	require.Equal(t, "ab", whole.Choices[0].Message.Content)

	stream, err := client.CreateChatCompletionStream(t.Context(), request)
	require.NoError(t, err)
	defer stream.Close()
	text := ""
	for chunk, err := stream.Recv(); err == nil; chunk, err = stream.Recv() {
		text += chunk.Choices[0].Delta.Content
	}
	require.Equal(t, "ab", text)
}
