package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamedModelsInheritFromLLMOnlyAtItsAddress(t *testing.T) {
	c := mustLoad(t, `
llm: {base_url: "http://main/v1", api_key: main-key, model: m, context_tokens: 9000, vision: false}
models:
  smart: {model: big}
  far: {base_url: "http://far/v1", model: f, who: everyone, context_tokens: 2000, vision: true, fallbacks: [{model: g}]}
  alone: {model: a, fallbacks: []}
`, "")
	smart, far := c.Models["smart"], c.Models["far"]
	assert.Equal(t, []any{"main-key", []string{"admins"}, 9000, false}, []any{smart.APIKey, smart.Who, smart.ContextTokens, *smart.Vision})
	assert.Equal(t, []any{"", []string{"everyone"}, 2000, true}, []any{far.APIKey, far.Who, far.ContextTokens, *far.Vision})
	assert.Equal(t, Endpoint{BaseURL: "http://far/v1", Model: "g"}, far.Fallbacks[0].Endpoint)
	assert.Nil(t, smart.Fallbacks)
	assert.NotNil(t, c.Models["alone"].Fallbacks)
}

func TestAModelWithItsOwnAddressSendsOnlyWhereTheOperatorSays(t *testing.T) {
	c := mustLoad(t, `
llm: {base_url: "http://main/v1", model: m, fallbacks: [{model: spare}]}
models:
  smart: {model: big}
  local: {base_url: "http://local/v1", model: l, also_uses: Summary}
`, "")
	smart, local := c.Models["smart"], c.Models["local"]
	assert.Len(t, c.FallbacksOf(smart), 1)
	assert.Empty(t, c.FallbacksOf(local))
	assert.True(t, smart.MaySend(UseTranscription, local.Endpoint))
	assert.True(t, local.MaySend(UseSummary, c.LLM.Endpoint))
	assert.False(t, local.MaySend(UseTranscription, c.LLM.Endpoint))
	assert.True(t, local.MaySend(UseTranscription, Endpoint{BaseURL: "http://local/v1/"}))
	_, err := load(t, "models: {a: {model: m, also_uses: [all]}}", "")
	assert.ErrorContains(t, err, "models.a.also_uses")
}

func TestAProfileDecidesWhichSkillsExist(t *testing.T) {
	c := mustLoad(t, `
skills: {profile_only: ["sales-*", payroll]}
profiles:
  - {sessions: "tg::1"}
  - {sessions: "tg::2", skills: []}
  - {sessions: "tg::3", skills: [cap_files, "sales-*"]}
  - {sessions: "tg::4", skills: ["*", payroll]}
  - {sessions: "tg::5", always_active: sales-eu}
`, "")
	for i, want := range [][]string{
		{"cap_files", "cap_web"}, nil, {"cap_files", "sales-eu"}, {"cap_files", "cap_web", "payroll"}, {"cap_files", "cap_web", "sales-eu"},
	} {
		var have []string
		for _, id := range []string{"cap_files", "cap_web", "payroll", "sales-eu"} {
			if c.HasSkill(c.Profiles[i], id) {
				have = append(have, id)
			}
		}
		assert.Equal(t, want, have, c.Profiles[i].Sessions)
	}
}

func TestFaultsInModelsProfilesAndPricesAreNamed(t *testing.T) {
	const priced = "budget: {monthly_cost: 5}\nllm: {model: m, price: {input: 1, output: 2}"
	for text, want := range map[string]string{
		"models: {smart: {who: everyone}}":                                      "models.smart: needs a model",
		"models: {Default: {model: m}}":                                         "models.Default: needs another name",
		"models: {a: {model: m}, A: {model: n}}":                                "only in its capitals",
		"profiles: [{instructions: Hi}]":                                        "profiles[0]: needs sessions",
		"profiles: [{sessions: -100123}]":                                       "must hold session ids",
		"profiles: [{sessions: '*', model: big}]":                               "add it under models",
		"profiles: [{sessions: '*', skills: ['[a']}]":                           "profiles[0].skills: must hold",
		"profiles: [{sessions: '*', skills: [a], always_active: [b]}]":          "b is not among the profile's skills",
		"models: {smart: {model: m}}\nprofiles: [{sessions: '*', model: smrt}]": "did you mean smart?",
		"llm: {price: {input: 1}}":                                              "llm.price: needs both input and output",
		"llm: {price: {input: -1, output: 1}}":                                  "llm.price.input",
		"budget: {daily_cost: .nan}":                                            "budget.daily_cost",
		"budget: {user_daily_cost: 1}":                                          "set llm.price",
		priced + ", fallbacks: [{model: n}]}":                                   "set llm.fallbacks[0].price",
		priced + ", summary: {model: n}}":                                       "set llm.summary.price",
		priced + "}\nmodels: {smart: {model: n}}":                               "set models.smart.price",
	} {
		_, err := load(t, text, "")
		assert.ErrorContains(t, err, want, text)
	}
}

func TestASkillThatAProfileMisspellsIsWarnedOf(t *testing.T) {
	c := mustLoad(t, "skills: {profile_only: [payrol, 'sales-*']}\nprofiles: [{sessions: '*', skills: ['sales-*', files], always_active: sales-us}]", "")
	assert.Regexp(t, `^\[\S+ skills.profile_only: there is no skill payrol \S+ profiles\[0].skills: there is no skill files \S+ profiles\[0].always_active: there is no skill sales-us]$`,
		c.SkillWarnings([]string{"payroll", "sales-eu"}))
}
