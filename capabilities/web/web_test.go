package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/config"
	rule "skillgate/internal/confine/address"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/document"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/webpage"
	"skillgate/internal/testkit/fake/fakesearch"
)

func TestMain(m *testing.M) {
	child.Main(webpage.Job, picture.Job, document.Job)
	os.Exit(m.Run())
}

func allowing(entries ...string) groupOptions {
	return groupOptions{AllowPrivate: entries, Timeout: 30 * time.Second, MaxBytes: 1 << 20}
}

var local = allowing("127.0.0.1")

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func servePage(t *testing.T, contentType, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	})
}

// fetchPart also checks that the result is within resultBytes.
func fetchPart(t *testing.T, options groupOptions, args fetchArgs, resultBytes int) (p part, err error) {
	t.Helper()
	group, err := newGroup(options)
	require.NoError(t, err)
	arguments, err := json.Marshal(args)
	require.NoError(t, err)
	ran, err := group.Tools[0].Run(t.Context(), agent.Caller{ResultBytes: resultBytes}, arguments)
	result := ran.JSON
	if err != nil {
		return p, err
	}
	require.LessOrEqual(t, len(result), resultBytes)
	return p, json.Unmarshal(result, &p)
}

func fetch(t *testing.T, options groupOptions, address string) (part, error) {
	t.Helper()
	return fetchPart(t, options, fetchArgs{URL: address}, maxResultBytes)
}

func TestAPageComesAsItsArticle(t *testing.T) {
	paragraph := strings.Repeat("Steep the leaves for three minutes, then pour. ", 15)
	address := servePage(t, "text/html", `<title>Making tea</title><script>track()</script><nav class="menu"><a href="/">Home</a></nav>
		<article><p>`+paragraph+`</p><p>Milk &amp; sugar are optional.</p></article><footer class="footer">Cookies</footer>`)
	got, err := fetch(t, local, address)
	require.NoError(t, err)
	want := strings.TrimSpace(paragraph) + "\n\nMilk & sugar are optional."
	assert.Contains(t, got.LeftOut, "11 of the page's")
	assert.Equal(t, part{URL: address, Title: "Making tea", Length: len(want), Source: outsiders, Content: want, Info: got.Info}, got)
}

func TestTextIsDecodedAndOtherwiseLeftAlone(t *testing.T) {
	const gbk = "\xd6\xd0\xce\xc4"
	lateChinese := `{"pad":"` + strings.Repeat("x", 2000) + `","name":"中文"}`
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=GBK", "<p>" + gbk, "中文"},
		{"TEXT/HTML", `<meta charset="gb2312"><p>` + gbk, "中文"},
		{"text/html", "\ufeff<p>中文", "中文"},
		{"", `<html><meta charset="gbk"><p>` + gbk, "中文"},
		{"text/plain; charset=gbk", gbk, "中文"},
		{"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		{"text/markdown", "# a\r\n\r\n<b>b</b>\n", "# a\r\n\r\n<b>b</b>\n"},
		{"application/json", lateChinese, lateChinese},
		{"application/rss+xml", "<rss>a</rss>", "<rss>a</rss>"},
		{"application/octet-stream", "key: 中文", "key: 中文"},
		{"text/plain", "", ""},
	} {
		got, err := fetch(t, local, servePage(t, c.contentType, c.body))
		require.NoError(t, err, c.contentType)
		assert.Equal(t, c.want, got.Content, c.contentType)
	}
}

func TestTextInAnUnnamedEncodingNeedsTheArgument(t *testing.T) {
	args := fetchArgs{URL: servePage(t, "text/csv", "\x93\x8c\x8b\x9e,100\n")}
	_, err := fetchPart(t, local, args, maxResultBytes)
	assert.ErrorContains(t, err, "pass the encoding argument")
	args.Encoding = "shift_jis"
	got, err := fetchPart(t, local, args, maxResultBytes)
	require.NoError(t, err)
	assert.Equal(t, "東京,100\n", got.Content)
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"image/png", "\x89PNG\r\n\x1a\n\x00", "binary data (image/png, 9 bytes)"},
		{"application/pdf", "%PDF-1.7 plain so far", "binary data (application/pdf"},
		{"text/plain", "PK\x03\x04\x00\x00", "binary data"},
		{"text/html", `<div id="app"></div><script>render()</script>`, "may need JavaScript"},
		{"text/html", strings.Repeat("<div>", 600), "page cannot be read"},
	} {
		_, err := fetch(t, local, servePage(t, c.contentType, c.body))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestPartsFitTheCallersLimitAndJoinUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("ab <&\"\\\n\t\x01\u2028é中😀")
	for range 6 {
		text := make([]rune, 1+random.IntN(2000))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		args, limit, joined := fetchArgs{URL: servePage(t, "text/plain", string(text))}, 300+random.IntN(2000), ""
		for more := true; more; more = args.Offset > 0 {
			got, err := fetchPart(t, local, args, limit)
			require.NoError(t, err)
			require.Equal(t, len(text), got.Length)
			joined, args.Offset = joined+got.Content, got.NextOffset
		}
		require.Equal(t, string(text), joined)
	}
}

func TestBadArgumentsAreExplained(t *testing.T) {
	address := servePage(t, "text/plain", "abc")
	for args, want := range map[fetchArgs]string{
		{URL: address, Offset: 4}:                               "the text has 3 characters",
		{URL: address, Offset: -1}:                              "negative",
		{URL: strings.TrimPrefix(address, "http://")}:           "whole http or https address",
		{URL: "file://" + t.TempDir()}:                          "whole http or https address",
		{URL: address + "/" + strings.Repeat("x", maxURLBytes)}: "longer than",
	} {
		_, err := fetchPart(t, local, args, maxResultBytes)
		assert.ErrorContains(t, err, want)
	}
}

func TestAQueryIsSentAsABrowserWould(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) })
	got, err := fetch(t, local, " "+address+"/?q=茶 pot&x=%2F\n")
	require.NoError(t, err)
	assert.Equal(t, "q=%E8%8C%B6%20pot&x=%2F", got.Content)
}

func TestLoopbackIsRefusedUnlessListedAlsoAfterARedirect(t *testing.T) {
	var reached atomic.Int64
	inner := serve(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	outer := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, inner, http.StatusFound) })
	byName := strings.Replace(outer, "127.0.0.1", "localhost", 1)

	for _, address := range []string{inner, byName} {
		_, err := fetch(t, allowing(), address)
		assert.Equal(t, rule.ErrNotPublic, err)
	}
	_, err := fetch(t, allowing("localhost"), byName)
	assert.Equal(t, rule.ErrNotPublic, err)
	assert.Zero(t, reached.Load())

	got, err := fetch(t, allowing("localhost", "127.0.0.0/8"), byName)
	require.NoError(t, err)
	assert.Equal(t, inner, got.URL)
}

func TestSizeTimeAndRedirectsAreCapped(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch hops, _ := strconv.Atoi(r.URL.RawQuery); {
		case hops > 0:
			http.Redirect(w, r, fmt.Sprint("/?", hops-1), http.StatusFound)
		case r.URL.Path == "/missing":
			http.NotFound(w, r)
		case r.URL.Path == "/declared":
			w.Header().Set("Content-Length", "9999999999")
		case r.URL.Path == "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			_, _ = packer.Write(make([]byte, local.MaxBytes+1))
			packer.Close()
		case r.URL.Path == "/stalled":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	_, err := fetch(t, local, address+"/?5")
	assert.NoError(t, err)
	for path, want := range map[string]string{
		"/?6": "more than 5 redirects", "/missing": "404 Not Found", "/declared": "web.max_bytes", "/packed": "web.max_bytes",
	} {
		_, err := fetch(t, local, address+path)
		assert.ErrorContains(t, err, want)
	}
	hasty := local
	hasty.Timeout = 50 * time.Millisecond
	_, err = fetch(t, hasty, address+"/stalled")
	assert.ErrorContains(t, err, "did not arrive within 50ms")
}

func TestOnlyTheNamedProxyIsUsedAndTheRuleComesFirst(t *testing.T) {
	direct, err := newFetcher(local)
	require.NoError(t, err)
	assert.Nil(t, direct.client.Transport.(*http.Transport).Proxy, "the environment's proxy is not consulted")

	target := servePage(t, "text/plain", "direct")
	var asked atomic.Int64
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if r.URL.Path == "/broken" {
			panic(http.ErrAbortHandler)
		}
		if r.URL.Path == "/away" {
			http.Redirect(w, r, target, http.StatusFound)
		}
		_, _ = io.WriteString(w, "by proxy")
	})
	options, byName := allowing("localhost"), strings.Replace(target, "127.0.0.1", "localhost", 1)
	options.Proxy = strings.Replace(proxy, "//", "//me:hunter2@", 1)

	got, err := fetch(t, options, byName)
	require.NoError(t, err)
	assert.Equal(t, "by proxy", got.Content)
	for _, address := range []string{target, byName + "/away"} {
		_, err = fetch(t, options, address)
		assert.Equal(t, rule.ErrNotPublic, err)
	}
	assert.EqualValues(t, 2, asked.Load())

	_, err = fetch(t, options, byName+"/broken")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
	_, err = newGroup(groupOptions{Proxy: "me:hunter2@proxy"})
	require.ErrorContains(t, err, "web.proxy")
	assert.NotContains(t, err.Error(), "hunter2")
}

func withSandbox(t *testing.T, options groupOptions) groupOptions {
	box, err := sandbox.New(sandbox.Options{Dir: t.TempDir() + "/{session}", StateDir: t.TempDir()})
	require.NoError(t, err)
	options.Sandbox = box
	return options
}

func TestLaterPartsDoNotFetchAgain(t *testing.T) {
	var fetches atomic.Int64
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, strings.Repeat(fmt.Sprint(fetches.Add(1)), 1000))
	})
	options := withSandbox(t, local)
	version := func(args fetchArgs) string {
		got, err := fetchPart(t, options, args, 500)
		require.NoError(t, err)
		return got.Content[:1]
	}
	assert.Equal(t, "1", version(fetchArgs{URL: address}))
	assert.Equal(t, "1", version(fetchArgs{URL: address, Offset: 900}))
	assert.Equal(t, "1", version(fetchArgs{URL: address + "/moved", Offset: 300}))
	assert.Equal(t, "2", version(fetchArgs{URL: address, Offset: 300, Full: true}), "the whole page is another text")
	assert.Equal(t, "3", version(fetchArgs{URL: address}), "a first part is always fresh")
	assert.Equal(t, "3", version(fetchArgs{URL: address, Offset: 300}))
}

func TestAPictureIsSavedAndShown(t *testing.T) {
	var drawn bytes.Buffer
	require.NoError(t, png.Encode(&drawn, image.NewGray(image.Rect(0, 0, 4, 4))))
	f, err := newFetcher(withSandbox(t, local))
	require.NoError(t, err)
	got, err := f.run(t.Context(), agent.Caller{}, fetchArgs{URL: servePage(t, "application/octet-stream", drawn.String()) + "/cat"})
	require.NoError(t, err)
	require.Len(t, got.Files, 1)
	assert.Equal(t, []agent.Image{{Path: got.Files[0].Path, MediaType: "image/png"}}, got.Pictures())
}

func TestAPageThatExplodesInMemoryFailsAlone(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("<p>")
	for i := range 400 {
		fmt.Fprintf(&bomb, "<b id=%d>", i)
	}
	patient := local
	patient.Timeout = 10 * time.Minute // memory must end it, also on a slow machine
	_, err := fetch(t, patient, servePage(t, "text/html", bomb.String()+strings.Repeat("<p>x</p>", 60_000)))
	assert.ErrorContains(t, err, "the page cannot be read: it")
}

func TestTheTimeoutAndAStopEndParsing(t *testing.T) {
	slow := download{url: &url.URL{}, contentType: "text/html", body: []byte(strings.Repeat("<div>", 400) + strings.Repeat("word, ", 800_000))}
	options := allowing("127.0.0.1")
	options.MaxBytes, options.Timeout = 5<<20, 500*time.Millisecond
	_, err := fetch(t, options, servePage(t, slow.contentType, string(slow.body)))
	assert.ErrorContains(t, err, "within 500ms (web.timeout)")

	f, err := newFetcher(local)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, stop)
	_, err = f.read(ctx, agent.Caller{}, slow, fetchArgs{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestSearchIsOfferedOnlyWithAProviderWhichMayBePrivate(t *testing.T) {
	options := allowing()
	group, err := newGroup(options)
	require.NoError(t, err)
	assert.Len(t, group.Tools, 1)
	assert.NotContains(t, group.Skill.Document, "web_search")

	options.Search = config.WebSearch{Provider: "searxng", BaseURL: fakesearch.Start(t, "searxng")}
	group, err = newGroup(options)
	require.NoError(t, err)
	search := func(arguments string, limit int) string {
		ran, err := group.Tools[1].Run(t.Context(), agent.Caller{ResultBytes: limit}, json.RawMessage(arguments))
		result := ran.JSON
		require.NoError(t, err)
		return string(result)
	}
	assert.Contains(t, search(`{"query":"tea","count":1,"freshness":"day"}`, 0), `"results":[{"title":"tea","url":"https://example.org/0","snippet":"fresh: day"}]`)
	assert.Contains(t, search(`{"query":"nothing"}`, 0), `"results":[],"note":"nothing was found`)
	assert.LessOrEqual(t, len(search(`{"query":"tea"}`, 250)), 250)
}
