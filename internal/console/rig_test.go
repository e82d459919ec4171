package console

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
	"skillgate/internal/testkit/storetest"
)

func TestMain(m *testing.M) { bottest.Main(m) }

const (
	consoleOn     = "console: {listen: '127.0.0.1:0'}\n"
	writesWait    = "access: {cap_files: {approve: [files_write]}}\n"
	filesAreOpen  = "skills: {always_active: [cap_files]}\n"
	activateFiles = `call activate_skill {"skill_id":"cap_files"}` + "\n"
)

// rig is the real binary with its web console on. Its model is bottest.Obedient, except that:
//
//	fail TEXT   draws an error that says TEXT
//	hold        is answered once the test has closed released
type rig struct {
	*bottest.Bot
	t        testing.TB
	released chan struct{}
	// scripts gives the replies to some messages, one for each model call of the turn.
	scripts map[string][]fakemodel.Reply
}

func newRig(t testing.TB, transport bottest.Transport) *rig {
	r := &rig{t: t, released: make(chan struct{})}
	r.Bot = bottest.NewBot(t, transport, r.answer, bottest.Extra{})
	return r
}

func startRig(t *testing.T, sections string) *rig {
	r := newRig(t, bottest.TelegramPolling)
	r.configure(sections)
	r.Up()
	return r
}

func onBothStores(t *testing.T, test func(t *testing.T, storeSection string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, "") })
	t.Run("postgres", func(t *testing.T) { test(t, postgresSection(t)) })
}

func postgresSection(t *testing.T) string {
	return fmt.Sprintf("store: {postgres_url: %q}\n", storetest.PostgresURL(t))
}

func (r *rig) configure(sections string) {
	r.Configure(bottest.Extra{LLM: "retries: 0\nprice: {input: 2, cached_input: 0.5, output: 8}", Platform: "streaming: false", Sections: sections})
}

// reload waits until the running bot has taken a new config.
func (r *rig) reload(sections string) {
	before := strings.Count(r.Process.Log(), "config reloaded")
	r.configure(sections)
	bottest.Await(r.t, r.Process, "the reload", func() bool { return strings.Count(r.Process.Log(), "config reloaded") > before })
}

func (r *rig) answer(request fakemodel.Request) fakemodel.Reply {
	said := bottest.Said(request)
	if script, ok := r.scripts[said]; ok {
		return script[len(request.Results())]
	}
	if cause, ok := strings.CutPrefix(said, "fail "); ok {
		return fakemodel.Error(http.StatusBadRequest, "failure", cause)
	}
	if said == "hold" {
		select {
		case <-r.released:
		case <-request.Context.Done():
		}
	}
	return bottest.Obedient(request)
}

// hold starts a turn that waits for its model.
func (r *rig) hold(user string) {
	before := len(r.Model.Requests())
	r.Say(r.Private(user, "hold"))
	bottest.Await(r.t, r.Model, "the request", func() bool { return len(r.Model.Requests()) > before })
}

// refuseSends has Telegram refuse for good all that is sent to a chat.
func (r *rig) refuseSends(chat, description string) {
	r.Telegram.Intercept(func(request faketelegram.Request) *faketelegram.Fault {
		if strings.HasPrefix(request.Method, "send") && request.Fields["chat_id"] == chat {
			return &faketelegram.Fault{Code: http.StatusForbidden, Description: description}
		}
		return nil
	})
}

func (r *rig) url() string { return r.Process.URL("console.listen") }

// local puts the port that the console was given into a link.
func (r *rig) local(link string) string {
	return strings.Replace(strings.TrimSpace(link), "http://127.0.0.1:0", r.url(), 1)
}

func (r *rig) link() string { return r.local(r.MustRun("console", "link")) }

func (r *rig) chatPath(chat string) string { return "/chats/" + r.Session(chat) }

func (r *rig) person(user string) string { return strings.Replace(r.Session(user), "::", ":", 1) }

func write(path string) string {
	return fmt.Sprintf(`call files_write {"path":%q,"content":"x"}`, path)
}

// visitor is a browser without scripts.
type visitor struct {
	t      testing.TB
	base   string
	client *http.Client
	header http.Header
}

func (r *rig) visitor() *visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(r.t, err)
	return &visitor{r.t, r.url(), &http.Client{Jar: jar}, http.Header{}}
}

func (r *rig) signIn() *visitor { return r.signInWith(r.link()) }

func (r *rig) signInWith(link string) *visitor {
	v := r.visitor()
	require.Equal(r.t, http.StatusOK, v.get(link).press("Sign in").StatusCode)
	return v
}

// page is a response, after any redirects.
type page struct {
	*http.Response
	visitor *visitor
	body    string
	root    *html.Node
}

func (v *visitor) do(method, address string) page { v.t.Helper(); return v.send(method, address, nil) }

func (v *visitor) send(method, address string, form io.Reader) page {
	v.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.base + address
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, address, form)
	require.NoError(v.t, err)
	request.Header = v.header.Clone()
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	root, err := html.Parse(strings.NewReader(string(body)))
	require.NoError(v.t, err)
	return page{response, v, string(body), root}
}

func (v *visitor) get(address string) page { v.t.Helper(); return v.do(http.MethodGet, address) }

// await reloads a page until it says something, since a page gives no signal.
func (v *visitor) await(address, want string) page {
	v.t.Helper()
	return v.until(address, strconv.Quote(want), func(p page) bool { return strings.Contains(p.text(), want) })
}

// until opens a page again and again, and returns the first that is ready.
func (v *visitor) until(address, awaited string, ready func(page) bool) page {
	v.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		p := v.get(address)
		if ready(p) {
			return p
		}
		require.True(v.t, time.Now().Before(deadline), "%s does not show %s:\n%s", address, awaited, p.text())
	}
}

// crawl returns all that the links lead to from the overview, by address. It leaves out other months, languages and themes.
func (v *visitor) crawl(more ...string) map[string]page {
	pages, thisMonth := map[string]page{}, time.Now().UTC().Format(monthLayout)
	for queue := append([]string{"/"}, more...); len(queue) > 0; queue = queue[1:] {
		address, err := url.Parse(queue[0])
		require.NoError(v.t, err)
		address.Fragment = ""
		month := address.Query().Get("month")
		if _, seen := pages[address.String()]; seen || address.Path == "" || month != "" && month != thisMonth {
			continue
		}
		p := v.get(address.String())
		require.Equal(v.t, http.StatusOK, p.StatusCode, address)
		if pages[address.String()] = p; p.isHTML() {
			for _, link := range p.all("a") {
				queue = append(queue, attribute(link, "href"))
			}
		}
	}
	return pages
}

func (p page) isHTML() bool { return strings.HasPrefix(p.Header.Get("Content-Type"), "text/html") }

func (p page) all(tag string) (found []*html.Node) {
	for node := range p.root.Descendants() {
		if node.Type == html.ElementNode && (tag == "*" || node.Data == tag) {
			found = append(found, node)
		}
	}
	return found
}

// text is what the page's main part says, on one line.
func (p page) text() string {
	if main := p.all("main"); len(main) > 0 {
		return textOf(main...)
	}
	return textOf(p.root) // it is a part of a page
}

// texts is what each element of a kind says.
func (p page) texts(tag string) (texts []string) {
	for _, node := range p.all(tag) {
		texts = append(texts, textOf(node))
	}
	return texts
}

func textOf(nodes ...*html.Node) string {
	var words []string
	for _, node := range nodes {
		for part := range node.Descendants() {
			if part.Type == html.TextNode {
				words = append(words, strings.Fields(part.Data)...)
			}
		}
	}
	return strings.Join(words, " ")
}

func attribute(node *html.Node, name string) string {
	if i := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return node.Attr[i].Val
	}
	return ""
}

// first returns an attribute of the first element of a kind whose text has a label.
func (p page) first(tag, label, name string) string {
	p.visitor.t.Helper()
	i := slices.IndexFunc(p.texts(tag), func(text string) bool { return strings.Contains(text, label) })
	require.GreaterOrEqual(p.visitor.t, i, 0, "no %s says %q in: %s", tag, label, p.text())
	return attribute(p.all(tag)[i], name)
}

func (p page) press(button string) page {
	p.visitor.t.Helper()
	return p.visitor.do(http.MethodPost, p.first("form", button, "action"))
}

func (p page) follow(link string) page {
	p.visitor.t.Helper()
	return p.visitor.get(p.first("a", link, "href"))
}
