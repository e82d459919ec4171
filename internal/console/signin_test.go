package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
)

func operators(people ...string) string {
	return fmt.Sprintf("console:\n  listen: 127.0.0.1:0\n  operators: [%s]\n", strings.Join(people, ", "))
}

// askForLink sends /console in private.
func (r *rig) askForLink(user string) string {
	return r.local(regexp.MustCompile(`https?://\S+`).FindString(r.Ask(r.Private(user, "/console"), "signs you in").Text))
}

func TestWithoutListenThereIsNoConsoleAndNoLink(t *testing.T) {
	t.Parallel()
	r := startRig(t, "")
	r.Ask(r.Private(r.Admin, "/console"), "The web console is off")
	assert.NotContains(t, r.Process.Log(), "console.listen")
	result := r.Run("console", "link")
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "set console.listen")
}

func TestALinkSurvivesPreviewsAndSignsInOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn)
		link, preview, operator := r.link(), r.visitor(), r.visitor()
		button := preview.get(link)
		assert.Empty(t, button.Cookies())
		assert.Equal(t, http.StatusUnauthorized, preview.get("/").StatusCode)

		assert.Contains(t, operator.get(link).press("Sign in").text(), "Nothing needs attention")
		assert.Contains(t, preview.get(link).text(), "has been used, or has expired")
		assert.Equal(t, http.StatusUnauthorized, button.press("Sign in").StatusCode)

		address, _ := url.Parse(r.url())
		cookies := operator.client.Jar.Cookies(address)
		assert.Contains(t, operator.get("/").press("Sign out").text(), "You are signed out")
		operator.client.Jar.SetCookies(address, cookies)
		assert.Equal(t, http.StatusUnauthorized, operator.get("/").StatusCode, "the old cookie is of no use")
		assert.Regexp(t, `(?s)operator +link.*operator +sign_in.*operator +sign_out`, r.MustRun("audit"))
	})
}

func TestEveryPageAndActionNeedsASignInAndNoActionComesFromAnotherSite(t *testing.T) {
	t.Parallel()
	r := startRig(t, consoleOn)
	r.Ask(r.Private(r.Member, "private words"), "echo: ")
	outsider, forger, otherSite, oldBrowser := r.visitor(), r.visitor(), r.signIn(), r.signIn()
	_, token, _ := strings.Cut(r.link(), "=")
	forger.header.Set("Cookie", passCookie+"="+token) // a link's token is not a cookie's
	otherSite.header.Set("Sec-Fetch-Site", "cross-site")
	oldBrowser.header.Set("Origin", "https://elsewhere.example")
	trail := r.MustRun("audit")

	fill := strings.NewReplacer("{$}", "", "{session}", r.Session(r.Member), "{person}", r.person(r.Member), "{id}", "1", "{code}", "ABC", "{name}", "a")
	for pattern := range signedInRoutes() {
		method, path, ok := strings.Cut(fill.Replace(pattern), " ")
		if !ok {
			method, path = http.MethodGet, "/unknown"
		}
		for _, v := range []*visitor{outsider, forger} {
			p := v.do(method, path)
			assert.Equal(t, http.StatusUnauthorized, p.StatusCode, pattern)
			assert.Contains(t, p.text(), "skillgate console link", pattern)
			assert.NotContains(t, p.body, "private words", pattern)
		}
		if method == http.MethodPost {
			assert.Equal(t, http.StatusForbidden, otherSite.do(method, path).StatusCode, pattern)
			assert.Equal(t, http.StatusForbidden, oldBrowser.do(method, path).StatusCode, pattern)
		}
	}
	assert.Equal(t, http.StatusForbidden, otherSite.do(http.MethodPost, "/signin?console_token="+token).StatusCode)
	assert.Equal(t, trail, r.MustRun("audit"))
}

func TestLinksAndSignInsExpire(t *testing.T) {
	t.Parallel()
	r := startRig(t, "console: {listen: '127.0.0.1:0', session_lifetime: 1s}")
	v := r.visitor()
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	cookie := v.get(r.link()).press("Sign in").Cookies()[0]
	v.header.Set("Cookie", cookie.Name+"="+cookie.Value) // so that it is the server which ends it
	v.await("/", "Sign in with a link")

	r.reload("console: {listen: '127.0.0.1:0', link_lifetime: 1s}")
	link := r.link()
	v.await(link, "has expired")
	assert.Equal(t, http.StatusUnauthorized, v.do(http.MethodPost, link).StatusCode)
}

func TestOnlyOperatorsGetALinkInAChatAndOnlyWhileTheyAreOperators(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		r := newRig(t, transport)
		both := operators(r.person(r.Member), r.person(r.Stranger))
		r.configure(both)
		r.Up()
		r.Ask(r.Private(r.Admin, "/console"), "only for the people in console.operators")
		r.Ask(r.InGroup(r.Member, "/console"), "in a private chat")
		stranger := r.signInWith(r.askForLink(r.Stranger))
		r.Ask(r.Private(r.Stranger, "hello"), "This bot is private")
		member, unused := r.signInWith(r.askForLink(r.Member)), r.askForLink(r.Member)
		assert.Contains(t, member.get("/audit").text(), r.person(r.Member)+" signed in")

		_, token, _ := strings.Cut(unused, "=")
		r.Ask(r.Private(r.Member, "what is "+unused), "echo: what is")
		assert.NotContains(t, string(r.Model.Requests()[0].Body), token)
		assert.NotContains(t, r.Process.Log(), token)

		r.reload(operators(r.person(r.Stranger)))
		assert.Equal(t, http.StatusUnauthorized, member.get("/").StatusCode)
		assert.Equal(t, http.StatusUnauthorized, member.get(unused).StatusCode)
		assert.Equal(t, http.StatusOK, stranger.get("/").StatusCode)
		r.reload(both)
		assert.Equal(t, http.StatusUnauthorized, member.get("/").StatusCode, "an ended sign-in stays ended")
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}

func TestASignInWorksOnAnyNodeWhichCanStopAnothersTurn(t *testing.T) {
	t.Parallel()
	r := startRig(t, postgresSection(t)+consoleOn)
	r.hold(r.Member)
	held := r.Model.Requests()[0]
	second := r.Serve()
	v := r.signIn()
	v.base = second.URL("console.listen")
	assert.Contains(t, v.await("/", fmt.Sprint("/", r.Process.Pid)).text(), fmt.Sprint("/", second.Pid, " this node"))

	assert.Contains(t, v.get(r.chatPath(r.Member)).press("Stop").text(), "was stopped")
	r.Expect(r.Member, "An operator stopped")
	<-held.Context.Done()
}

func TestBehindAProxyWithTLSAndAPath(t *testing.T) {
	t.Parallel()
	var target atomic.Pointer[url.URL]
	var strips atomic.Bool
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		if request.SetURL(target.Load()); strips.Load() {
			request.Out.URL.Path = strings.TrimPrefix(request.Out.URL.Path, "/bot")
		}
	}})
	defer proxy.Close()
	r := startRig(t, fmt.Sprintf("console: {listen: '127.0.0.1:0', public_url: '%s/bot/'}", proxy.URL))
	address, err := url.Parse(r.url())
	require.NoError(t, err)
	target.Store(address)
	r.Ask(r.Private(r.Member, "hello"), "echo: ")

	for _, strip := range []bool{false, true} {
		strips.Store(strip)
		v, link := r.visitor(), r.link()
		require.True(t, strings.HasPrefix(link, proxy.URL+"/bot/signin?"), link)
		v.base, v.client.Transport = proxy.URL, proxy.Client().Transport
		v.header.Set("Origin", proxy.URL)
		overview := v.get(link).press("Sign in")
		assert.Regexp(t, `Path=/bot; Max-Age=43200; HttpOnly; Secure; SameSite=Strict`, overview.Request.Response.Header.Get("Set-Cookie"))
		assert.Contains(t, overview.follow("Chats").follow("User").text(), "echo: hello")
		assert.Contains(t, v.get(attribute(overview.all("link")[1], "href")).Header.Get("Content-Type"), "text/css")
	}
}
