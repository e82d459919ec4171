package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/storetest"
)

const (
	callWhoami   = "call tracker_whoami {}"
	signInOffer  = "Sign in here"
	publicListen = "http: {listen: '127.0.0.1:0', public_url: 'https://bot.example.org'}\n"
)

func trackerAt(server *fakemcp.Protected, per string) string {
	return fmt.Sprintf("mcp: {tracker: {description: Issues, url: %q, oauth: {per: %s}}}\n", server.URL, per) +
		"access: {mcp_tracker: {who: everyone}}\nweb: {allow_private: [127.0.0.1]}\n"
}

// trackerWithoutCards is for tests of whose account is used, and not of who is asked first.
func trackerWithoutCards(server *fakemcp.Protected) string {
	return strings.Replace(trackerAt(server, "person"), "who: everyone", "who: everyone, confirm: false", 1)
}

func linkIn(message fake.Shown) string {
	return regexp.MustCompile(`http://[^\s<>]+`).FindString(message.Text)
}

// visitCallback takes the place of the browser, and of the proxy that leads the public address to a node.
func visitCallback(t *testing.T, node *bottest.Process, method, landing string) (status int, page string) {
	t.Helper()
	address, err := url.Parse(landing)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), method, node.URL("http.listen")+address.RequestURI(), nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

// neverShown checks the model's requests, the group and some more texts.
func (c *chatBot) neverShown(secrets []string, texts ...string) {
	c.t.Helper()
	for _, request := range c.Model.Requests() {
		texts = append(texts, string(request.Body))
	}
	all := strings.Join(append(texts, c.Texts(c.group)...), "\n")
	for _, secret := range secrets {
		assert.False(c.t, strings.Contains(all, secret), "%q was shown", secret)
	}
}

func TestTwoPeopleInAGroupCallAsThemselvesAcrossARestartAndARefreshOnTwoNodes(t *testing.T) {
	t.Parallel()
	server := fakemcp.StartProtected(t)
	c := startChatBot(t, bottest.TelegramWebhook, bottest.Extra{Sections: trackerWithoutCards(server) + publicListen +
		fmt.Sprintf("store: {postgres_url: %q}\naccounts: {key: a-key-for-this-test-alone}\n", storetest.PostgresURL(t))})
	first := c.Process
	second := c.Up().Process
	people := map[string]string{c.Admin: "ann", c.Member: "bob"}

	for person, user := range people {
		c.Ask(c.InGroup(person, chatUsing("mcp_tracker", "tracker_whoami", "{}")), "must connect their tracker account")
		landing := server.Agree(linkIn(c.Expect(person, signInOffer)), user)
		assert.True(t, strings.HasPrefix(landing, "https://bot.example.org/oauth/callback?"), landing)

		_, page := visitCallback(t, first, http.MethodGet, landing)
		assert.Contains(t, page, "tg:"+person)
		c.Ask(c.Private(person, "/connect"), "tracker: not connected")
		status, _ := visitCallback(t, second, http.MethodPost, landing)
		assert.Equal(t, http.StatusOK, status)
		c.Expect(person, "account is connected")
		status, _ = visitCallback(t, first, http.MethodPost, landing)
		assert.Equal(t, http.StatusGone, status)
	}
	eachAsThemselves := func() {
		for person, user := range people {
			c.Ask(c.InGroup(person, callWhoami), "you are "+user)
			offered := slices.DeleteFunc(slices.Clone(c.echo(c.InGroup(person, "I am "+user)).Tools), func(tool string) bool { return !strings.HasPrefix(tool, "tracker_") })
			assert.Equal(t, []string{"tracker_only_" + user, "tracker_show_token", "tracker_whoami"}, offered)
		}
	}
	eachAsThemselves()

	first.Crash()
	second.Stop()
	third := c.Up().Process
	fourth := c.Up().Process
	eachAsThemselves()

	// Each person's account is needed in two chats at once, which either node may serve.
	server.Expire()
	for person := range people {
		c.Say(c.Private(person, chatUsing("mcp_tracker", "tracker_whoami", "{}")))
	}
	eachAsThemselves()
	for person, user := range people {
		c.Expect(person, "you are "+user)
	}
	assert.Equal(t, 2, server.Refreshes())
	third.Stop()
	eachAsThemselves()
	assert.Equal(t, 2, server.Refreshes())

	c.Ask(c.InGroup(c.Member, "call tracker_show_token {}"), "Bearer [oauth token]")
	c.neverShown(append(server.Secrets(), "state="), first.Log(), second.Log(), third.Log(), fourth.Log())
}

func TestSomeoneAdmittedThroughAGroupConnectsInPrivateWithNoPublicAddress(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		server := fakemcp.StartProtected(t)
		c := startChatBot(t, transport, bottest.Extra{Sections: trackerWithoutCards(server)})
		guest := c.User(7)
		silent := c.User(8)
		c.Platform.(interface{ SetMembers(string, ...string) }).SetMembers(c.group, silent)
		c.Ask(c.Private(c.Stranger, "/connect tracker"), "/pair")
		c.Ask(c.Private(silent, "/connect"), "tracker: not connected")

		c.Ask(c.InGroup(guest, "/connect tracker"), "in private")
		offer := c.Expect(c.PrivateChat(guest), signInOffer)
		assert.Contains(t, offer.Text, "/connect ADDRESS")
		landing := server.Agree(linkIn(offer), "gus")
		c.Ask(c.Private(c.Member, "/connect "+landing), "not from a link of yours")
		c.Ask(c.Private(guest, "/connect "+landing), "account is connected")
		c.Ask(c.Private(guest, "hello"), "/pair")
		c.Ask(c.InGroup(guest, chatUsing("mcp_tracker", "tracker_whoami", "{}")), "you are gus")

		offer = c.Ask(c.Private(c.Member, "/connect tracker"), signInOffer)
		question := c.Private(c.Member, "what is this?")
		question.ReplyTo = offer.ID
		c.echo(question)
		c.Ask(c.Private(c.Member, server.Agree(linkIn(offer), "meg")), "account is connected")

		server.Revoke("gus")
		before := c.Shown(c.PrivateChat(guest))
		c.Ask(c.InGroup(guest, callWhoami), "must connect their tracker account")
		c.Expect(c.PrivateChat(guest), signInOffer, before...)
		c.Ask(c.InGroup(c.Member, callWhoami), "you are meg")
		c.Ask(c.Private(c.Member, "/disconnect tracker"), "is disconnected")
		c.Ask(c.InGroup(c.Member, callWhoami), "must connect their tracker account")

		c.Process.Stop()
		assert.Contains(t, c.MustRun("store", "backup", "backup.db"), "accounts.key")
		c.neverShown(server.Secrets(), c.Process.Log(), c.Read("backup.db"))
		c.neverShown([]string{"state="})
	}, chatPlatforms...)
}

func TestTheRequestThatNeededAnAccountGoesOnOnceItIsConnected(t *testing.T) {
	for _, store := range []string{"sqlite", "postgres"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			server := fakemcp.StartProtected(t)
			sections := trackerAt(server, "person") + publicListen
			if store == "postgres" {
				sections += fmt.Sprintf("store: {postgres_url: %q}\naccounts: {key: a-key-for-this-test-alone}\n", storetest.PostgresURL(t))
			}
			c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: sections})
			const goOn = "my tracker account is connected now"

			c.Ask(c.InGroup(c.Member, chatUsing("mcp_tracker", "tracker_whoami", "{}")), "goes on by itself")
			first := c.Expect(c.member, signInOffer)
			c.Post(c.Private(c.Member, "/connect tracker"))
			second := c.Expect(c.member, signInOffer, first)
			c.restart()
			visitCallback(t, c.Process, http.MethodPost, server.Agree(linkIn(second), "meg"))
			c.Expect(c.member, "going on with your request")
			c.Expect(c.group, goOn)
			resumed := c.asked(goOn)
			require.Len(t, resumed, 1)
			assert.Contains(t, resumed[0].Tools, "tracker_only_meg")
			assert.Contains(t, string(resumed[0].Body), "call tracker_whoami")

			c.Ask(c.Private(c.Admin, chatUsing("mcp_tracker", "tracker_whoami", "{}")), "goes on by itself")
			link := linkIn(c.Expect(c.admin, signInOffer))
			c.Ask(c.Private(c.Admin, "/new"), "Started a new conversation")
			c.Ask(c.Private(c.Admin, "/connect "+server.Agree(link, "ann")), "You can ask again now")
			c.echo(c.Private(c.Admin, "hello"))
			assert.Len(t, c.asked(goOn), 1)
		})
	}
}

func TestAPersonSignsInToAnAPIAtTheIssuerThatTheOperatorNames(t *testing.T) {
	t.Parallel()
	issuer := fakemcp.StartProtected(t)
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: shopAt(t, issuer.StartAPI(), fmt.Sprintf("oauth: {issuer: %q}", issuer.Issuer)) +
		"access: {api_shop: {who: everyone, confirm: false}}\n"})
	const order = `call shop_createOrder {"body":{"total":5}}`
	c.Ask(c.Private(c.Member, chatUsing("api_shop", "shop_getOrder", `{"id":"7"}`)), "must connect their shop account")
	c.Ask(c.Private(c.Member, "/connect "+issuer.Agree(linkIn(c.Expect(c.member, signInOffer)), "meg")), "going on with your request")
	c.Expect(c.member, "my shop account is connected now")
	c.Ask(c.Private(c.Member, order), "meg has Bearer [oauth token]")
	issuer.Expire()
	c.Ask(c.Private(c.Member, order), "meg has Bearer [oauth token]")
	assert.Equal(t, 1, issuer.Refreshes())
	c.Ask(c.Private(c.Admin, chatUsing("api_shop", "shop_getOrder", `{"id":"7"}`)), "must connect their shop account")
	issuer.Revoke("meg")
	c.Ask(c.Private(c.Member, order), "must connect their shop account")
	c.neverShown(issuer.Secrets(), c.Process.Log())
}

func TestSomeoneWhomTheBotCannotWriteToIsAskedToConnectInPrivate(t *testing.T) {
	t.Parallel()
	server := fakemcp.StartProtected(t)
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: trackerAt(server, "person") + builtinQuickSchedules})
	c.Telegram.Block(c.member, true)
	c.Ask(c.InGroup(c.Member, chatUsing("mcp_tracker")), "I cannot write to you in private")

	c.Telegram.Block(c.member, false)
	link := linkIn(c.Ask(c.Private(c.Member, "/connect tracker"), signInOffer))
	c.Ask(c.Private(c.Member, "/connect "+server.Agree(link, "meg")), "account is connected")
	c.Ask(c.InGroup(c.Member, builtinEverySecond(callWhoami)), "done")
	c.Expect(c.group, `{"ok":true,"text":"you are meg"}`)
}

func TestAnAdminConnectsTheBotsAccountForAllAndNoToolReadsTheKey(t *testing.T) {
	t.Parallel()
	server := fakemcp.StartProtected(t)
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: trackerAt(server, "bot") + "files: {dir: .}\n"})
	c.Ask(c.Private(c.Member, chatUsing("mcp_tracker", "tracker_whoami", "{}")), "an admin must send /connect tracker")
	c.Ask(c.Private(c.Member, "/connect tracker"), "only an admin")
	link := linkIn(c.Ask(c.Private(c.Admin, "/connect tracker"), signInOffer))
	c.Ask(c.Private(c.Admin, "/connect "+server.Agree(link, "robot")), "account is connected")
	c.Ask(c.Private(c.Member, callWhoami), "you are robot")
	c.Ask(c.Private(c.Member, "/disconnect tracker"), "only an admin")

	const keyFile = "data/store/accounts.key"
	require.NotEmpty(t, c.Read(keyFile))
	assert.Contains(t, c.console(c.admin, "files_read", `{"path":"`+keyFile+`"}`), `"ok":false`)
	report := c.Run("doctor").Stdout
	assert.Contains(t, report, "connected: 1")
	assert.Contains(t, report, "it is up, and answers 401 without an account")
	require.NoError(t, os.Remove(filepath.Join(c.Dir, keyFile)))
	assert.Contains(t, c.Run("doctor").Stdout, "the key does not open 1 of the 1")
}

func TestDoctorTellsA401FromAServerThatIsDown(t *testing.T) {
	t.Parallel()
	server, home := fakemcp.StartProtected(t), bottest.NewHome(t)
	down := fakemcp.Start(t, fakemcp.Options{Wrap: func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	}})
	home.Write("skillgate.yaml", fmt.Sprintf("mcp: {bare: {url: %q}, private: {url: %[1]q, oauth: {}}, down: {url: %q, oauth: {}}}", server.URL, down.URL))
	report := home.Run("doctor").Stdout
	assert.Regexp(t, `mcp bare.*it is up, but answered 401.*\n.*mcp.bare.oauth`, report)
	assert.Regexp(t, `mcp private.*it is up, but answered 401.*web.allow_private`, report)
	assert.Regexp(t, `mcp down.*502.*\n.*Check that the server is up`, report)
}
