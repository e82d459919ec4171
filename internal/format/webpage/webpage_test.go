package webpage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"
)

func read(t testing.TB, source string, full bool) string {
	page, err := Read(Request{URL: "https://me:secret@example.org/docs/a", ContentType: "text/html", HTML: true, Full: full}, []byte(source))
	require.NoError(t, err)
	return page.Text
}

func TestHTMLBecomesMarkdownWithAbsoluteLinks(t *testing.T) {
	for source, want := range map[string]string{
		`<p><a href="../b?x=1&amp;y=2">next</a> snake_case 1 &lt; 2`:                      "[next](https://example.org/b?x=1&y=2) snake_case 1 < 2",
		`<base href="/v2/"><p><a href="b">next</a>`:                                       "[next](https://example.org/v2/b)",
		`<p><a href="javascript:go()">go</a> <img alt=yes src="data:image/png;base64,A">`: "go [yes]",
		`<p>Chart <img alt=sales src=c.png>`:                                              "Chart ![sales](https://example.org/docs/c.png)",
		`<h2>Steps</h2><ol><li>Boil<li>Pour</ol>`:                                         "## Steps\n\n1. Boil\n2. Pour",
		`<pre><code class="language-go">a &lt;- b</code></pre>`:                           "```go\na <- b\n```",
		`<table><tr><th>Tea<th>Price<tr><td>Green<td>3</table>`:                           "| Tea | Price |\n|---|---|\n| Green | 3 |",
	} {
		assert.Equal(t, want, read(t, source, true))
		assert.Equal(t, want, read(t, source, false))
	}
	assert.NotContains(t, read(t, `<table><tr><td>1<td>2<td><ul><li>3</ul></table>`, true), "12")
}

func TestAStatusPageKeepsWhatItSays(t *testing.T) {
	source := `<title>Status</title><header class="banner">Partial outage</header><main><p>` + strings.Repeat("We watch every region, day and night. ", 20) +
		`</p><p>The plan costs <del>$49</del> $39 a month.</p><table><tr><th>API<th>Mail<th>Chat<tr><td><img alt="yes"><td><img alt="no" src="/x.png">
		<td><svg><title>slow</title></svg></table></main>`
	whole := read(t, source, true)
	for _, want := range []string{"Partial outage", "~~$49~~ $39", "| [yes] | ![no](https://example.org/x.png) | [slow] |"} {
		assert.Contains(t, whole, want)
	}
	article := read(t, source, false)
	assert.Contains(t, article, "~~$49~~ $39")
	assert.NotContains(t, article, "Partial outage")
}

func TestAnEncodingIsNeverGuessed(t *testing.T) {
	const text = "今天北京的天气很好，我们一起去公园散步，然后在附近的饭店吃午饭。"
	gbk, err := simplifiedchinese.GBK.NewEncoder().String(text)
	require.NoError(t, err)
	padding := "<!--" + strings.Repeat("x", 2000) + "-->"
	for name, encoded := range map[string]string{"utf-8": text, "gbk": gbk} {
		assert.Equal(t, text, read(t, `<meta charset="`+name+`"><p>`+encoded, false))
		feed, err := Read(Request{ContentType: "application/rss+xml"}, fmt.Appendf(nil, `<?xml version="1.0" encoding="%s"?><rss><title>%s</title></rss>`, name, encoded))
		require.NoError(t, err)
		assert.Contains(t, feed.Text, text)
	}
	assert.Equal(t, text, read(t, padding+"<p>"+text, true))
	for _, request := range []Request{{HTML: true}, {ContentType: "text/csv"}, {ContentType: "text/csv; charset=utf-8"}} {
		_, err := Read(request, []byte(gbk))
		assert.Equal(t, errUnknownEncoding, err)
		request.Encoding = "gbk"
		page, err := Read(request, []byte(gbk))
		require.NoError(t, err)
		assert.Equal(t, Page{Text: text}, page)
	}
	mislabelled, err := Read(Request{HTML: true, ContentType: "text/html; charset=utf-8"}, []byte(gbk))
	require.NoError(t, err)
	assert.Contains(t, mislabelled.LeftOut, "pass encoding")
	assert.Equal(t, "café", read(t, "<meta charset=iso-8859-1><p>caf\xe9", true))
}

func BenchmarkRead(b *testing.B) {
	for _, full := range []bool{false, true} {
		for _, paragraphs := range []int{1000, 10_000} {
			source := strings.Repeat(`<p>Steep the leaves for three minutes, then <a href="/pour">pour</a> them out.</p>`, paragraphs)
			b.Run(fmt.Sprintf("full=%t/paragraphs=%d", full, paragraphs), func(b *testing.B) {
				for b.Loop() {
					read(b, source, full)
				}
			})
		}
	}
}
