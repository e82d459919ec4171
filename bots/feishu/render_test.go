package feishu

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/format/markdown"
	"skillgate/internal/testkit/fake/fakefeishu"
)

func TestCardsMeanWhatTheModelWrote(t *testing.T) {
	r := plainRig(t)
	for source, want := range map[string]string{
		"**注意：**这样":                              "<p><strong>注意：</strong>\u200b这样</p>",
		"## Hi #1":                               "<h2>Hi #1</h2>",
		"*a* ~~b~~ `c<d`":                        "<p><em>a</em> <del>b</del> <code>c&lt;d</code></p>",
		"[a](https://example.org/(x))":           `<p><a href="https://example.org/%28x%29">a</a></p>`,
		"![cat](https://example.org/c.png)":      `<p><a href="https://example.org/c.png">cat</a></p>`,
		"[Ann](mailto:ann@example.org)":          "<p>Ann (mailto:ann@example.org)</p>",
		"- a\n  1. b\n  2. c\n- d":               "<ul><li>a<ol><li>b</li><li>c</li></ol></li><li>d</li></ul>",
		"> a\n>\n> b":                            "<blockquote><p>a</p><p>b</p></blockquote>",
		"```go\nx := `*`\n```":                   "<pre><code class=\"language-go\">x := `*`</code></pre>",
		"<at id=all></at> <font color=red>\\*a*": "<p>&lt;at id=all&gt;&lt;/at&gt; &lt;font color=red&gt;*a*</p>",
		"`<at id=all>`":                          "<p><code>&lt;\u200bat id=all&gt;</code></p>",
		"|a|\n|-:|\n|b\\|c|":                     `<table><thead><tr><th style="text-align:right">a</th></tr></thead><tbody><tr><td style="text-align:right">b|c</td></tr></tbody></table>`,
	} {
		shown := r.send(bots.Outbound{To: bots.Address{Chat: r.group}, Markdown: source})
		assert.Equal(t, want, strings.ReplaceAll(r.Details(shown[len(shown)-1].ID).HTML, "\n", ""), source)
	}
	assert.NotContains(t, escape("so :DONE: it is"), ":DONE:", "Feishu would show an emoji")
}

var fragments = []string{
	"word", "two words", " ", " ", "\n", "\n", "\n\n", "\r\n", "\t", "    ", "中文", "：", "。", "עברית", "हिन्दी", "👩‍👩‍👧", "\u3000", "\x00", "\xff",
	"*", "**", "***", "_", "~~", "`", "``", "\\", "\\*", "#", "!", "|", "\\|", "-", "=", "+", ":", "1.", "2)", "[", "]", "(", ")", "<", ">", "&", "$", `"`,
	"**bold**", "*it*", "~~gone~~", "`code`", "`a|b]: c`", "&amp;", "&#10;", "&#32;", "&lt;at id=all&gt;", ":DONE:", "@_all",
	"\n# ", "\n- ", "\n  - ", "\n    - ", "\n1. ", "\n   7. ", "\n100. ", "\n> ", "\n- [x] ", "\n---\n", "\n```go\n", "\n```\n", "\n~~~\n", "\n[ref]: /x\n",
	"[link](https://example.org/a_(b)?c=1&d)", "](https://example.org)", "![pic](img_key)", "https://example.org/x_y", "[js](javascript:x)",
	"<at id=all></at>", `<at user_id="all">`, "<b>", "<br>", "<!-- c -->", "\n<div>\n", "\n\n| a | b |\n|:-:|--:|\n| ", " | ", " |\n| ",
}

func randomMarkdown(random *rand.Rand) string {
	var source strings.Builder
	for range 1 + random.IntN(40) {
		source.WriteString(fragments[random.IntN(len(fragments))])
	}
	return source.String()
}

// ink is text without its spacing.
func ink(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\u200b' {
			return -1
		}
		return r
	}, text)
}

func textOf(blocks []markdown.Block) string {
	var text strings.Builder
	for _, block := range blocks {
		text.WriteString(block.Text.String())
		for _, row := range block.Rows {
			for _, cell := range row {
				text.WriteString(cell.String())
			}
		}
	}
	return ink(text.String())
}

func requireInOrder(t *testing.T, want, got, source string) {
	rest := got
	for _, r := range want {
		_, after, found := strings.Cut(rest, string(r))
		require.True(t, found, "%q is missing from the rendering of %.300q", r, source)
		rest = after
	}
}

// The fake refuses mentions, tags and whatever is too large. One card shows
// exactly the text, so no character became markup and no markup became text.
func TestAnyMarkdownIsAcceptedAndKeepsItsText(t *testing.T) {
	r := plainRig(t)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		source := "a " + randomMarkdown(random)
		if round%2 == 0 {
			source = randomMarkdown(random) + " z"
		}
		if round%200 == 0 {
			source = strings.Repeat(source, 1+30_000/len(source))
		}
		want := textOf(markdown.Parse(source))
		shown := r.send(bots.Outbound{To: bots.Address{Chat: r.Group(2 * round)}, Markdown: source})
		if len(shown) == 1 {
			require.Equal(t, want, ink(shown[0].Text), "%q became %s", source, r.Details(shown[0].ID).Content)
		}
		requireInOrder(t, want, ink(strings.Join(texts(shown), "")), source)

		if len(shown) == 1 && r.Details(shown[0].ID).Type == "interactive" {
			r.Fail(fakefeishu.OpSend, 1, fakefeishu.Fault{Code: 230099})
			shown = r.send(bots.Outbound{To: bots.Address{Chat: r.Group(2*round + 1)}, Markdown: source})
			requireInOrder(t, want, ink(shown[0].Text), source)
		}
	}
}

func TestOversizedBlocksAreCutWithoutLoss(t *testing.T) {
	r := plainRig(t)
	for i, source := range []string{
		"```\n" + strings.Repeat("<\"\\>\n", 6000) + "```",
		"**" + strings.Repeat("汉", 12_000) + "**",
		"- a\n  - b\n" + strings.Repeat("    - "+strings.Repeat("deep ", 40)+"\n", 200),
		"|h|\n|-|\n" + strings.Repeat("|"+strings.Repeat("row ", 50)+"|\n", 200),
		strings.Repeat("|c", 60) + "|\n" + strings.Repeat("|-", 60) + "|\n" + strings.Repeat("|"+strings.Repeat("x", 600), 60) + "|",
	} {
		shown := r.send(bots.Outbound{To: bots.Address{Chat: r.Group(i)}, Markdown: source})
		require.Greater(t, len(shown), 1)
		requireInOrder(t, textOf(markdown.Parse(source)), ink(strings.Join(texts(shown), "")), source)
		assert.Equal(t, i == 0, strings.Contains(r.Details(shown[1].ID).HTML, "<pre>"), "only code is shown as code")
	}
}

func BenchmarkSplit(b *testing.B) {
	message := bots.Outbound{Markdown: strings.Repeat("Some **bold** text, 一些文字 and `code`.\n\n- one\n- two\n\n", 40)}
	for b.Loop() {
		split(message)[0].payload()
	}
}
