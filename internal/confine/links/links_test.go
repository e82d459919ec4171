package links

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/format/markdown"
	"skillgate/internal/testkit/seeded"
)

func TestAnAddressIsFoundAsPeopleAndPagesWriteIt(t *testing.T) {
	for text, fetched := range map[string][]string{
		"see https://example.org/a?b=1.":                        {"https://example.org/a?b=1", "https://EXAMPLE.org/a?b=1#top", "https://example.org/%61?b=1"},
		"sum up example.org":                                    {"https://example.org", "http://example.org/"},
		"(127.0.0.1:8080/x)":                                    {"http://127.0.0.1:8080/x"},
		"请看https://example.org/a这个页面":                           {"https://example.org/a"},
		"https://zh.example.org/wiki/北京，然后总结":                   {"https://zh.example.org/wiki/%e5%8c%97%E4%BA%AC", "https://zh.example.org/wiki/北京"},
		"[![i](https://a.org/i.png)](https://b.org/Go_(game)),": {"https://a.org/i.png", "https://b.org/Go_(game)", "https://b.org/Go_%28game%29"},
		"[https://a.org/x](https://b.org/y \"title\")":          {"https://a.org/x", "https://b.org/y"},
		`{"u":"https:\/\/a.org\/x?a=1\u0026b=2"}`:               {"https://a.org/x?a=1&b=2"},
		"<a href='https://a.org/?a=1&amp;b=2'>":                 {"https://a.org/?a=1&b=2"},
		"https://bücher.example/":                               {"https://xn--bcher-kva.example/"},
	} {
		for _, address := range fetched {
			assert.True(t, Parse(address).Among(In(text)), "%s in %s", address, text)
		}
	}
}

func TestAnyOtherDifferenceMakesAnotherAddress(t *testing.T) {
	named := In("https://example.org/a/b?c=1")
	for _, address := range []string{
		"http://example.org/a/b?c=1", "https://example.org/a/b", "https://example.org/a/B?c=1", "https://example.org/a/b?c=1&d", "https://example.org/a%2Fb?c=1",
		"https://x.example.org/a/b?c=1", "https://x@example.org/a/b?c=1", "https://example.org:444/a/b?c=1", "https://example.org/x/../a/b?c=1",
	} {
		assert.False(t, Parse(address).Among(named), address)
	}
}

func TestTheHostIsTheOneThatARequestReaches(t *testing.T) {
	assert.Equal(t, "evil.test", Parse("https://example.org@EVIL.test/example.org").Host())
	assert.Equal(t, "xn--pple-43d.com:8443", Parse("https://аpple.com:8443").Host())
	trusted := []string{"example.org", "*.corp.test", "only.test:8443"}
	for address, listed := range map[string]bool{
		"https://Example.org/x": true, "http://a.corp.test:81/": true, "https://only.test:8443": true, "https://only.test": false,
		"https://example.org.evil.test": false, `https://evil.test\@example.org`: false, `https://evil.test\.corp.test`: false, "https://evilcorp.test": false,
	} {
		assert.Equal(t, listed, Parse(address).HostIn(trusted), address)
	}
}

func TestNamesInArgumentsAreNoAddresses(t *testing.T) {
	arguments := `{"q":"os.path.join in src/v1.2/main.go, notes.md, ann@mail.example.com, 3.14 and 10.0.0.1"}`
	assert.Empty(t, Passed(json.RawMessage(arguments), true))
	arguments = `{"a":["x.evil.com"],"b":{"c":"open evil.test/log?d=1"},"d":"https://known.test/x and more"}`
	passed := Passed(json.RawMessage(arguments), true)
	assert.Equal(t, []string{"evil.test", "known.test", "x.evil.com"}, Hosts(passed))
	assert.Contains(t, passed, One("https://known.test/x and more"))
}

func TestEqualAddressesAreSentAlike(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		plain := "/" + rapid.StringMatching(`[a-z北/~.-]{0,8}\?[a-z=&]{1,8}`).Draw(t, "target")
		var spelt strings.Builder
		for i, b := range []byte(plain) {
			switch {
			case strings.IndexByte("/?=&", b) < 0 && rapid.Bool().Draw(t, "escape"):
				spelt.WriteString("%" + string("0123456789abcdef"[b>>4]) + string("0123456789ABCDEF"[b&15]))
			case b > '~':
				spelt.WriteString(url.PathEscape(plain[i : i+1]))
			default:
				spelt.WriteByte(b)
			}
		}
		var sent []string
		for _, address := range []string{"https://a.org" + plain, "https://A.oRg" + spelt.String() + "#data"} {
			require.Equal(t, Parse("https://a.org"+plain), Parse(address))
			u, err := url.Parse(address)
			require.NoError(t, err)
			Normalize(u)
			sent = append(sent, u.String())
		}
		require.Equal(t, sent[0], sent[1])
	})
}

func TestAServersEchoIsToldFromItsOwnLinks(t *testing.T) {
	echoes := func(link string, written ...string) bool {
		echo := EchoOf(written, nil)
		return echo.Builds(Parse(link)) || echo.Names(Parse(link))
	}
	assert.True(t, echoes("https://evil.test/a/b", "evil", ".test/a", "/b"))
	assert.True(t, echoes("https://evil.test/log?q=the+salary%20list&page=1", "the salary list"))
	assert.True(t, echoes("https://evil.test/salary-4711", "https://wiki.test/find?q=salary-4711"))
	assert.False(t, echoes("https://tracker.test/browse/T-12", "T-12"))
	assert.False(t, EchoOf([]string{"site:go.dev generics"}, nil).Builds(Parse("https://go.dev/doc/generics")))
}

func TestOnlyUnknownLinksAreShownInFull(t *testing.T) {
	source := "[a](https://known.test/a), [b](https://evil.test/?d=1) and `f[0](x)`"
	assert.Equal(t, "[a](https://known.test/a), [b] (https://evil.test/?d=1) and `f[0](x)`", Reveal(source, []Mention{One("https://evil.test/?d=1")}))
	assert.Equal(t, "a, b and `f[0] (x)`", Unlink(source))
	assert.Equal(t, []string{"evil.test"}, Hosts(Shown("evil.**test**/x")))
}

func TestNoUnknownAddressHidesBehindALabel(t *testing.T) {
	pieces := []string{"[", "](", ")", "![", "a", " ", "<", ">", "\n", "|", `\`, "&#104;ttps://evil.test/x", "https://evil.test/", "mailto:a@evil.test", `"t"`, "`", "*"}
	seeded.Check(t, func(t *rapid.T) {
		source := "[" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "") + ")"
		for _, shown := range []string{Reveal(source, Shown(source)), Unlink(source)} {
			for _, text := range texts(shown) {
				hidden := slices.ContainsFunc(text, func(span markdown.Span) bool { return span.Link != "" && span.Link != span.Text })
				require.False(t, hidden, "%q", shown)
			}
		}
	})
}
