package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

// awkward draws text full of what YAML and references give a meaning to.
func awkward(t *rapid.T, label string) string {
	pieces := []string{"$", "{", "}", "${", "$${", "${SKILLGATE_VALUE}", "${file:x}", "\n", "\nlog: {level: debug}\n", ": ", " #", "'", `"`, `\`, "[", ",", "*a", "null", "0x1", " ", "é中"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, label), "")
}

func TestVariablesArriveAsTextWhateverTheyHold(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		value := awkward(t, "value")
		root, err := parse("f", rapid.SampledFrom([]string{
			"agent:\n  instructions: <${SKILLGATE_VALUE}> # ${UNSET}", "agent: {instructions: <${SKILLGATE_VALUE}>}", "agent: {instructions: '<${SKILLGATE_VALUE}>'}",
			`{"agent": {"instructions": "<${SKILLGATE_VALUE}>"}}`, "agent:\n  instructions: |-\n    <${SKILLGATE_VALUE}>\n",
		}).Draw(t, "document"))
		require.NoError(t, err)
		c, err := build(root, "f", &environment{dotenv: map[string]string{"SKILLGATE_VALUE": value}})
		require.NoError(t, err)
		require.Equal(t, "<"+value+">", c.Agent.Instructions)
		require.Equal(t, "info", c.Log.Level)
	})
}

func TestEscapedTextExpandsToItself(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		before, value, after := awkward(t, "before"), awkward(t, "value"), awkward(t, "after")
		escape := strings.NewReplacer("${", "$${").Replace
		env := environment{dotenv: map[string]string{"SKILLGATE_VALUE": value}}
		got, err := env.expand(escape(before)+" ${SKILLGATE_VALUE}"+escape(after), false)
		require.NoError(t, err)
		require.Equal(t, before+" "+value+after, got)
	})
}
