package markdown

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatIsNotMarkupStaysAsWritten(t *testing.T) {
	for _, source := range []string{
		"Ann <ann@example.org> & co", "<b>x</b>", "<at id=all></at>", "<div>\nblock\n</div>", "<!-- note -->",
		"<std::__vec__>", "see [a][1]\n\n[1]: https://example.org", "3~5 or 6~7 days", "#", "```\n```",
		"https://example.org/__init__.py", "?a=1&copy=2", "snake_case_name",
	} {
		assert.Equal(t, source, Plain(Parse(source)))
	}
}

func TestPlainLosesNothing(t *testing.T) {
	for source, want := range map[string]string{
		"\uFEFF# Title\r\n\r\none\r\ntwo":              "Title\n\none\ntwo",
		"[the **docs**](https://example.org \"Docs\")": "the docs (https://example.org) (Docs)",
		"![](https://example.org/a.png)":               "https://example.org/a.png",
		`\*a\* &lt; \&amp; ` + "`\\*&lt;`":             `*a* < &amp; \*&lt;`,
		"42.":                                          "42. ",
		"3. a\n   - [x] b\n\n     c\n4. d":             "3. a\n  • ☑ b\n    c\n4. d",
		"```two words\ncode\n```":                      "two words\ncode",
		"> a\n\n---":                                   "> a\n\n" + RuleText,
		"a\x00b\xffc&#1;":                              "a\uFFFDb\uFFFDc\uFFFD",
		"a|b\n-|-\n`x\\|y`|2|3|\nz":                    "a   | b\n----+----\nx|y | 2|3\nz   |",
		"名字|n\n-|-:\n😀|100":                            "名字 |   n\n-----+----\n😀   | 100",
		" \n":                                          "",
	} {
		assert.Equal(t, want, Plain(Parse(source)), source)
	}
}

func TestStylesAndLinksBecomeSpans(t *testing.T) {
	for source, want := range map[string]Text{
		"**a *b* `c`**~~d~~":       {{Text: "a ", Style: Bold}, {Text: "b", Style: Bold | Italic}, {Text: " ", Style: Bold}, {Text: "c", Style: Bold | Mono}, {Text: "d", Style: Strike}},
		"**注意：**这样":                {{Text: "注意：", Style: Bold}, {Text: "这样"}},
		"[a](mailto:a@b.org)":      {{Text: "a", Link: "mailto:a@b.org"}},
		"[Ann](tg://user?id=1)":    {{Text: "Ann (tg://user?id=1)"}},
		"[a](JavaScript:alert(1))": {{Text: "a (JavaScript:alert(1))"}},
	} {
		assert.Equal(t, []Block{{Text: want}}, Parse(source), source)
	}
}

func within(limit int) func([]Block) bool {
	return func(part []Block) bool { return utf8.RuneCountInString(Plain(part)) <= limit }
}

func TestSplitCutsAtTheLargestBoundary(t *testing.T) {
	for source, want := range map[string][]string{
		"one two\n\nthree four five":            {"one two", "three four five"},
		"```go\nline one a\nline two b c\n```":  {"line one a", "line two b c"},
		"- alpha beta gamma delta":              {"• alpha beta ", "  gamma delta"},
		strings.Repeat("字", 20):                 {strings.Repeat("字", 16), strings.Repeat("字", 4)},
		"|h|\n|-|\n|aaa|\n|bbb|\n|ccc|":         {"h\n---\naaa\nbbb", "h\n---\nccc"},
		"a|b\n-|-\nlong long long|cell":         {"a | b\nlong long ", "long | cell"},
		"[x](https://example.org/a/long/path1)": {"x (https://examp", "le.org/a/long/pa", "th1)"},
	} {
		var got []string
		for _, part := range Split(Parse(source), within(16)) {
			got = append(got, Plain(part))
		}
		assert.Equal(t, want, got, source)
	}
}

func TestAnySourceSplitsIntoFittingPartsWithAllItsLetters(t *testing.T) {
	marks := []string{"*", "**", "_", "~~", "`", "\n```\n", "[", "](", ")", "![", "<", ">", "\\", "|", "\n", "\n\n",
		"\n- ", "\n> ", "\n# ", "\n-|-\n", " ", "    ", "\t", "\"", "😀"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var source strings.Builder
		var letters []rune
		for range random.IntN(80) {
			if random.IntN(3) > 0 {
				source.WriteString(marks[random.IntN(len(marks))])
				continue
			}
			letters = append(letters, '一'+rune(len(letters)))
			source.WriteRune(letters[len(letters)-1])
		}
		fits, shown := within(30+random.IntN(60)), ""
		for _, part := range Split(Parse(source.String()), fits) {
			require.True(t, fits(part), "%q", source.String())
			shown += Plain(part)
		}
		for _, letter := range letters {
			require.Contains(t, shown, string(letter), "%q", source.String())
		}
	}
}

func TestDeepNestingBecomesText(t *testing.T) {
	blocks := Parse(strings.Repeat("- ", 1000) + "end")
	last := blocks[len(blocks)-1]
	assert.Equal(t, maxNesting/2, last.Depth)
	assert.Equal(t, strings.Repeat("- ", 1000-maxNesting/2)+"end", last.Text.String())
}

func TestCostlySourcesAreShownUnparsed(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("[a](", 50_000),
		strings.Repeat("*a_ ", 50_000),
		strings.Repeat("a|", 1000) + "\n" + strings.Repeat("-|", 1000) + strings.Repeat("\na", 1000),
		strings.Repeat("**a**\n\n", maxSourceBytes/7+1),
	} {
		assert.Equal(t, []Block{{Text: Text{{Text: source}}}}, Parse(source))
	}
}

// BenchmarkWorstCases parses and splits the largest affordable run of each pattern.
func BenchmarkWorstCases(b *testing.B) {
	for _, pattern := range []string{"[a](", "*a_ ", "[", "`a``", "<a", "> ", "- a\n", "a\n", "a ", "a@", "*a* ", "a|b\n-|-\n", "www.a", "(a.a"} {
		source := strings.Repeat(pattern, longest(maxSourceBytes, func(n int) bool { return affordable(strings.Repeat(pattern, n)) }))
		b.Run(fmt.Sprintf("%q", strings.TrimFunc(pattern, unicode.IsSpace)), func(b *testing.B) {
			for b.Loop() {
				Split(Parse(source), within(4096))
			}
		})
	}
}

func TestAnAddressInAngleBracketsIsALink(t *testing.T) {
	const address = "https://example.org/a_b_?c=1&copy=2"
	assert.Equal(t, []Block{{Text: Text{{Text: "See "}, {Text: address, Link: address}, {Text: ", not <tg://user?id=1>"}}}},
		Parse("See <"+address+">, not <tg://user?id=1>"))
}
