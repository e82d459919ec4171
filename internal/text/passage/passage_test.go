package passage

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestQuotationsGoAndChanceStays(t *testing.T) {
	now := time.Now()
	var set Set
	set.Add("the report\ntea\nI will be at the clinic on Tuesday for the scan, call 07700900123\n我下周二要去医院做检查请不要告诉别人", now)
	set.Add("good morning", now)
	set.AddName("Ann")
	set.AddName("张三")
	set.Spare("Ann, good morning")
	for text, want := range map[string]string{
		`She wrote "the report".`:                       `She wrote "[erased]".`,
		"I sent the report to you":                      "I sent the report to you",
		"Drinks: tea, coffee":                           "Drinks: tea, coffee",
		"Ann is *at the clinic* on Tuesday for the day": "[erased] is *[erased] day",
		"Her number is 07700900123 now":                 "Her number is [erased] now",
		"她说：下周二要去医院做检查请不要告诉，对吗":                         "她说：[erased]，对吗",
		"_@Ann_ met @Ann_fan and @not_Ann in Ann_1.txt": "_@[erased]_ met @Ann_fan and @not_Ann in [erased]_1.txt",
		"@张三3点开会":                                       "@[erased]3点开会",
		"Annual: good morning":                          "Annual: good morning",
	} {
		assert.Equal(t, want, set.Redact(text, now))
	}
	assert.True(t, set.Holds("- 3: tea\n- 4: milk", now))
	assert.False(t, set.Holds("- 3: green tea", now))
	assert.False(t, set.Holds("the report", now.Add(-time.Second)), "it was written first")
}

func TestNoWordOfAQuotedLineIsLeft(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		line := rapid.StringMatching(`[a-c]{8,30}([ ,"\t<]{1,2}([a-c]{1,30}|[甲乙丙]{1,5})){0,20}`).Draw(t, "line")
		quoted, err := json.Marshal("x\n" + line)
		require.NoError(t, err)
		var set Set
		set.Add(line, time.Time{})
		redacted := set.Redact("you: "+string(quoted)+" yes", time.Now())
		assert.NotRegexp(t, `[ab甲乙丙]`, strings.ReplaceAll(redacted, mark, ""))
		assert.Regexp(t, `^you: "x.*" yes$`, redacted)
	})
}
