package capabilities_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
)

// mirror is a tool that answers with the arguments that reached it.
func mirror(t *testing.T, schema string) capabilities.Options {
	tool := capabilities.Tool{Name: "mirror", Run: func(_ context.Context, _ agent.Caller, arguments json.RawMessage) (agent.Result, error) {
		return agent.Result{JSON: arguments}, nil
	}}
	require.NoError(t, json.Unmarshal([]byte(schema), &tool.Schema))
	return withGroups(capabilities.Group{Name: "base", Tools: []capabilities.Tool{tool}})
}

func TestASchemaThatTakesAnythingIsNeverSentAsTrue(t *testing.T) {
	f := newFixture(t, mirror(t, `{"type":"object","properties":{"value":{},"list":{"type":"array","items":{}},"either":{"anyOf":[true]}}}`))
	const anything = `{"description":"any value"}`
	assert.JSONEq(t, `{"type":"object","properties":{"value":`+anything+`,"list":{"type":"array","items":`+anything+`},"either":{"anyOf":[`+anything+`]}}}`,
		string(f.offer(member).Tools[0].Schema))
	assert.JSONEq(t, `{"value":"3","list":[1,{}]}`, f.call(member, "mirror", `{"value":"3","list":[1,{}]}`))
}

func TestQuotedArgumentsAreTakenWhereTheSchemaLeavesNoDoubt(t *testing.T) {
	f := newFixture(t, mirror(t, `{"type":"object","$defs":{"row":{"type":"object","properties":{"n":{"type":"integer"}}},"loop":{"$ref":"#/$defs/loop"}},"properties":{
		"limit":{"type":"integer"}, "full":{"type":"boolean"}, "text":{"type":"string"}, "id":{"type":["string","integer"]},
		"rows":{"type":"array","items":{"$ref":"#/$defs/row"}}, "optional":{"anyOf":[{"type":"number"},{"type":"null"}]},
		"doubt":{"anyOf":[{"type":"number"},{"type":"boolean"}]}}}`))
	for given, want := range map[string]string{
		`{"limit":"3"}`:                       `{"limit":3}`,
		`{"limit":" 9007199254740993 "}`:      `{"limit":9007199254740993}`,
		`{"full":"true","text":"7","id":"7"}`: `{"full":true,"id":"7","text":"7"}`,
		`{"rows":"[{\"n\":\"1\"}]"}`:          `{"rows":[{"n":1}]}`,
		`{"optional":"1.5", "limit": null}`:   `{"optional":1.5}`,
		`{"rows": [ "{\"n\":2}" ]}`:           `{"rows":[{"n":2}]}`,
	} {
		assert.Equal(t, want, f.call(member, "mirror", given))
	}
	for _, given := range []string{`{"limit":"three"}`, `{"limit":"3.5"}`, `{"limit":""}`, `{"full":"1"}`, `{"rows":"{}"}`, `{"doubt":"1"}`, `{"text":7}`} {
		assert.Contains(t, f.call(member, "mirror", given), "invalid arguments", given)
	}
}

func TestAnArgumentMayBeOfferedNarrowerThanItIsChecked(t *testing.T) {
	type args struct {
		Value any `json:"value" jsonschema:"what to keep"`
	}
	tool := capabilities.Define("keep", "", func(_ context.Context, _ agent.Caller, a args) (args, error) { return a, nil })
	f := newFixture(t, withGroups(capabilities.Group{Name: "base", Tools: []capabilities.Tool{tool.OfferAs("value", jsonschema.Schema{Type: "object"})}}))
	assert.Contains(t, string(f.offer(member).Tools[0].Schema), `"value":{"type":"object","description":"what to keep"}`)
	assert.JSONEq(t, `{"ok":true,"value":[1]}`, f.call(member, "keep", `{"value":[1]}`))
}

func TestASkillThatLeavesNoRoomToTalkIsRefusedWithTheSizes(t *testing.T) {
	f := newFixture(t, capabilities.Options{ContextTokens: 16384})
	for id, size := range map[string]int{"huge": 72_000, "half": 25_000, "other": 25_000} {
		require.NoError(t, os.MkdirAll(filepath.Join(f.dir, id), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(f.dir, id, "SKILL.md"), []byte("---\ndescription: d\n---\n"+strings.Repeat("x", size)), 0o644))
	}
	err := f.Activate(t.Context(), member, "huge")
	assert.ErrorContains(t, err, "72000 bytes (about 24000 tokens)")
	assert.ErrorContains(t, err, "13107 of the 16384 in llm.context_tokens")
	f.activate(member, "half")
	assert.ErrorContains(t, f.Activate(t.Context(), member, "other"), "deactivate another skill")
	active, err := f.Activated(t.Context(), member)
	require.NoError(t, err)
	assert.Equal(t, []string{"half"}, active)
}
