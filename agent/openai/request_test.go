package openai_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/seeded"
)

func TestSettingsReachTheProviderUnjudgedByTheSDK(t *testing.T) {
	server := answering(t, fakemodel.Text("ok"))
	complete(t, connect(t, server, with(openai.Provider{
		Model: "gpt-5", Temperature: new(0.0), MaxOutputTokens: 9, TokenLimitField: "max_completion_tokens",
		ExtraBody: map[string]any{"thinking": map[string]any{"type": "disabled"}},
	})), hello())
	require.JSONEq(t, `{"model":"gpt-5","temperature":0,"max_completion_tokens":9,"thinking":{"type":"disabled"},
		"stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"hello"}]}`, lastBody(server))
	require.NotContains(t, server.Requests()[0].Header, "Authorization")

	complete(t, connect(t, server, with(openai.Provider{MaxOutputTokens: 9, Temperature: new(1.0), ExtraBody: map[string]any{"temperature": 2}})), hello())
	require.Contains(t, lastBody(server), `{"max_tokens":9,"temperature":2,"model"`)
}

func TestKeysAndAzureVersionsGoWhereTheyBelong(t *testing.T) {
	server := serve(t, fakemodel.Options{APIKey: "secret"}, fakemodel.Text("ok"))
	for want, provider := range map[string]openai.Provider{
		"/v1/chat/completions":                 {BaseURL: server.URL + "/", APIKey: "secret\n"},
		"/v1/d/chat/completions?api-version=1": {BaseURL: server.URL + "/d?api-version=1", Headers: map[string]string{"api-key": "secret"}},
		"/v1/chat/completions?api-version=2":   {Headers: map[string]string{"api-key": "secret", "API-Version": "2"}},
	} {
		complete(t, connect(t, server, with(provider)), hello())
		requests := server.Requests()
		require.Equal(t, want, requests[len(requests)-1].URL.String())
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	const url = "http://127.0.0.1/v1"
	for want, provider := range map[string]openai.Provider{
		"model":             {BaseURL: url},
		"base_url":          {Model: "m", BaseURL: "user:SECRET@host"},
		"api_key":           {Model: "m", BaseURL: url, APIKey: "SECRET\nx"},
		"X-Token":           {Model: "m", BaseURL: url, Headers: map[string]string{"X-Token": "SECRET\nx"}},
		"token_limit_field": {Model: "m", BaseURL: url, TokenLimitField: "limit"},
		`"messages"`:        {Model: "m", BaseURL: url, ExtraBody: map[string]any{"messages": nil}},
	} {
		_, err := openai.New(openai.Options{Provider: openai.Provider{Model: "m", BaseURL: url}, Fallbacks: []openai.Provider{provider}})
		require.ErrorContains(t, err, "fallback 1")
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "SECRET")
	}
}

func TestEachRequestExtendsThePreviousOne(t *testing.T) {
	server := answering(t, fakemodel.Reply{Reasoning: "hm", Calls: []fakemodel.Call{{Name: "f", Arguments: "{}", Signature: "s"}}}, fakemodel.Text("<a> & b"))
	options := with(openai.Provider{ExtraBody: map[string]any{"a": 1, "b": 2, "c": 3, "d": 4}})
	request := hello()
	request.System, request.Tools = "Be brief.", []agent.ToolSpec{{Name: "f", Schema: []byte(`{"properties":{"b":{"type":"array"},"a":{}}}`)}}
	previous := ""
	for range 4 {
		request = continued(t, request, complete(t, connect(t, server, options), request))
		require.Equal(t, previous, lastBody(server)[:len(previous)])
		previous = strings.TrimSuffix(lastBody(server), "]}")
	}
}

func TestReasoningGoesBackOnlyToTheProviderThatGaveIt(t *testing.T) {
	call := `{"tool_calls":[{"id":"functions.f:0","function":{"name":"f","arguments":"{}"}%s}]}`
	detail := func(fields string) string { return `{"reasoning_details":[{` + fields + `}]}` }
	for want, deltas := range map[string][]string{
		`"reasoning_content":"SECRET"`:                              {`{"reasoning_content":"SEC"}`, `{"reasoning_content":"RET"}`, `{"reasoning_content":null}`},
		`"reasoning_content":""`:                                    {`{"reasoning_content":""}`},
		`"reasoning":"SECRET"`:                                      {`{"reasoning":"SECRET"}`},
		`"id":"functions.f:0"`:                                      nil,
		`"extra_content":{"google":{"thought_signature":"SECRET"}}`: {fmt.Sprintf(call, `,"extra_content":{"google":{"thought_signature":"SECRET"}}`)},
		`"content":[{"type":"thinking","thinking":[{"type":"text","text":"SECRET"}]}]`: {`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"SECRET"}]}]}`},
		`"reasoning_details":[{"index":0,"signature":"s","text":"SECRET","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`: {
			detail(`"type":"reasoning.text","index":0,"text":"SEC","signature":""`), detail(`"type":"reasoning.text","index":0,"text":"RET"`),
			detail(`"type":"reasoning.text","index":0,"signature":"s"`), detail(`"type":"reasoning.encrypted","data":"x"`),
		},
	} {
		if !strings.Contains(want, "extra_content") {
			deltas = append(deltas, fmt.Sprintf(call, ""))
		}
		server := answering(t, stream(deltas...))
		reply := complete(t, connect(t, server, openai.Options{}), hello())
		require.Empty(t, reply.Text)
		next := continued(t, hello(), reply)

		complete(t, connect(t, server, openai.Options{}), next)
		require.Contains(t, lastBody(server), want)

		mistral := serve(t, fakemodel.Options{Mistral: true}, fakemodel.Text("ok"))
		complete(t, connect(t, mistral, openai.Options{}), next)
		require.NotContains(t, lastBody(mistral), "SECRET")
		require.Empty(t, mistral.Violations())
	}
}

func TestAProvidersDemandIsLearntFromOneRefusal(t *testing.T) {
	foreign := continued(t, hello(), complete(t, connect(t, answering(t, fakemodel.CallTool("f", "{}")), openai.Options{}), hello()))
	for want, rules := range map[string]fakemodel.Options{
		`"reasoning_content":" "`:          {RequireReasoning: true},
		"skip_thought_signature_validator": {RequireSignatures: true},
		`"stream":true,"messages"`:         {RefuseStreamOptions: true},
	} {
		server := serve(t, rules, fakemodel.Text("ok"))
		model := connect(t, server, openai.Options{})
		complete(t, model, foreign)
		complete(t, model, foreign)
		require.Contains(t, lastBody(server), want)
		require.Len(t, server.Violations(), 1)
	}
}

func TestReasoningIsSwitchedOffWhereToolsNeedItUnlessTheOperatorChose(t *testing.T) {
	server := serveFunc(t, fakemodel.Options{}, func(r fakemodel.Request) fakemodel.Reply {
		if strings.Contains(string(r.Body), `"reasoning_effort":"none"`) {
			return fakemodel.Text("ok")
		}
		return fakemodel.Error(400, "invalid_request_error",
			"Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.")
	})
	model := connect(t, server, openai.Options{})
	complete(t, model, hello())
	complete(t, model, hello())
	require.Len(t, server.Requests(), 3)

	model = connect(t, server, with(openai.Provider{ExtraBody: map[string]any{"reasoning_effort": "high"}}))
	require.ErrorContains(t, failing(t, model), "set reasoning_effort to 'none'")
}

func TestEmptyReasoningThatIsRefusedBecomesABlank(t *testing.T) {
	server := serve(t, fakemodel.Options{RequireReasoning: true}, fakemodel.CallTool("f", "{}"),
		fakemodel.Error(400, "invalid_request_error", "The `reasoning_content` in the thinking mode must be passed back to the API."), fakemodel.Text("ok"))
	model := connect(t, server, openai.Options{})
	complete(t, model, continued(t, hello(), complete(t, model, hello())))
	require.Contains(t, string(server.Requests()[1].Body), `"reasoning_content":""`)
	require.Contains(t, lastBody(server), `"reasoning_content":" "`)
}

func TestARecordThatTheProviderRefusesDoesNotEndTheSession(t *testing.T) {
	for refused, why := range map[string]string{
		"image_url": "unknown variant `image_url`, expected `text`",
		"stale":     "Corrupted thought signature.",
		"pondering": "'messages.1': property 'reasoning_content' is unsupported",
	} {
		server := answering(t, fakemodel.Reply{Reasoning: "pondering", Calls: []fakemodel.Call{{Name: "f", Arguments: "{}", Signature: "stale"}}},
			fakemodel.Error(400, "invalid_request_error", why), fakemodel.Text("ok"))
		model := connect(t, server, openai.Options{})
		request := hello()
		request.Messages[0].Images = []agent.Image{{MediaType: "image/png", Data: []byte("png")}}
		request = continued(t, request, complete(t, model, request))
		require.Equal(t, "ok", complete(t, model, request).Text)
		require.Contains(t, string(server.Requests()[1].Body), refused)
		require.NotContains(t, lastBody(server), refused)

		complete(t, model, request)
		require.Equal(t, []string{"data:image/png;base64,cG5n"}, server.Requests()[3].Messages[0].Images, "other chats keep their pictures")
	}
}

func TestSchemasAreMadeAcceptable(t *testing.T) {
	const sound = `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"default":{"type":"array"}}}}`
	server := answering(t, fakemodel.Text("ok"))
	model := connect(t, server, openai.Options{})
	for schema, want := range map[string]string{
		"":                  `{"type":"object","properties":{}}`,
		`{"type":"object"}`: `{"properties":{},"type":"object"}`,
		sound:               sound,
		`{"properties":{"default":{"type":"array"}}}`:                         `"default":{"items":{"description":"any value"},"type":"array"}`,
		`{"properties":{"p":{"type":"array","items":[{"type":"number"}]}}}`:   `"items":{"anyOf":[{"type":"number"}]}`,
		`{"anyOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`:         `{"properties":{"a":{},"b":{}},"type":"object"}`,
		`{"$ref":"#/$defs/A","$defs":{"A":{"properties":{"a":{"const":1}}}}}`: `"properties":{"a":{"const":1}},"type":"object"}`,
	} {
		request := hello()
		request.Tools = []agent.ToolSpec{{Name: "f", Schema: []byte(schema)}}
		complete(t, model, request)
		require.Contains(t, lastBody(server), want)
	}

	seeded.Check(t, func(rt *rapid.T) {
		schema, err := json.Marshal(drawSchema(rt, 3))
		require.NoError(rt, err)
		request := hello()
		request.Tools = []agent.ToolSpec{{Name: "f", Schema: schema}}
		_, err = model.Complete(t.Context(), request, nil)
		require.NoError(rt, err)
	})
}

func TestAnArgumentIsOfferedUnderANameThatProvidersTakeAndComesBackUnderItsOwn(t *testing.T) {
	long := strings.Repeat("n", 64)
	request := hello()
	request.Tools = []agent.ToolSpec{{Name: "f", Schema: []byte(`{"required":["ids[]"],"allOf":[{"properties":{"订单号":true}}],"properties":{
		"ids[]":{"type":"array","items":{"type":"integer"}}, "filter[name]":{"description":"a name"}, "id":{"$ref":"#/properties/ids%5B%5D/items"},
		"time":{"type":"string"}, "time<":{}, "time>":{}, "` + long + `a":{}, "` + long + `b":{}}}`)}}
	for given, want := range map[string]string{
		`{"ids":[9007199254740993],"argument":"A&B","time":"1","time_3":"2"}`: `{"ids[]":[9007199254740993],"time":"1","time>":"2","订单号":"A&B"}`,
		`{"ids[]":[7]}`:           `{"ids[]":[7]}`,
		`{"ids":[1],"ids[]":[2]}`: `{"ids":[1],"ids[]":[2]}`,
		`{"ids":`:                 `{"ids":`,
	} {
		server := answering(t, fakemodel.Reply{Calls: []fakemodel.Call{{Name: "f", Arguments: given}}})
		require.Equal(t, want, complete(t, connect(t, server, openai.Options{}), request).Calls[0].Arguments)

		var sent struct {
			Tools []struct {
				Function struct{ Parameters json.RawMessage }
			}
		}
		require.NoError(t, json.Unmarshal([]byte(lastBody(server)), &sent))
		require.JSONEq(t, `{"type":"object","required":["ids"],"properties":{
			"ids":{"type":"array","items":{"type":"integer"},"description":"(ids[])"}, "filter_name":{"description":"(filter[name]) a name"},
			"id":{"$ref":"#/properties/ids/items"}, "argument":{"description":"(订单号)"},
			"time":{"type":"string"}, "time_2":{"description":"(time<)"}, "time_3":{"description":"(time>)"},
			"`+long+`":{"description":"(`+long+`a)"}, "`+long[2:]+`_2":{"description":"(`+long+`b)"}}}`, string(sent.Tools[0].Function.Parameters))
	}
}

func drawSchema(rt *rapid.T, depth int) map[string]any {
	schema := map[string]any{"type": rapid.SampledFrom([]any{"array", "object", "string", []string{"array", "null"}}).Draw(rt, "type")}
	keywords := rapid.SampledFrom([]string{"items", "additionalProperties", "anyOf", "allOf", "prefixItems", "properties", "$defs"})
	for _, keyword := range rapid.SliceOfN(keywords, 0, depth).Draw(rt, "keywords") {
		switch child := drawSchema(rt, depth-1); keyword {
		case "items", "additionalProperties":
			schema[keyword] = child
		case "properties", "$defs":
			schema[keyword] = map[string]any{rapid.SampledFrom([]string{"a", "enum", "properties"}).Draw(rt, "name"): child}
		default:
			schema[keyword] = []any{child, true}
		}
	}
	return schema
}

// BenchmarkComplete includes the fake server's work, which is in the same process.
func BenchmarkComplete(b *testing.B) {
	deltas := make([]string, 50)
	for i := range deltas {
		deltas[i] = `{"content":"word "}`
	}
	model := connect(b, serve(b, fakemodel.Options{NoRecord: true}, stream(deltas...)), openai.Options{})
	request := hello()
	for range 20 {
		request = continued(b, request, agent.Reply{Message: agent.Message{Role: agent.RoleAssistant, Text: strings.Repeat("word ", 100)}})
	}
	for i := range 8 {
		request.Tools = append(request.Tools, agent.ToolSpec{Name: fmt.Sprint("f", i), Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`)})
	}
	b.ReportAllocs()
	for b.Loop() {
		complete(b, model, request)
	}
}
