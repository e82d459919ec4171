package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/fake/fakemodel"
)

// inbox keeps what a test's server has received.
type inbox struct {
	mu  sync.Mutex
	all []string
}

func (i *inbox) add(text string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.all = append(i.all, text)
}

func (i *inbox) received() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.all)
}

// outsideWorld is a bot whose model plays scripts, with a site that people name, a second one that
// nobody does, a search service and an MCP server. The scripts are not in any message, so the
// addresses in them are the model's own.
type outsideWorld struct {
	*bottest.Bot
	t                         *testing.T
	site, other               string
	atSite, atOther, atTicket inbox

	mu     sync.Mutex
	script []fakemodel.Reply
	// results are those of the script's calls, once it has ended.
	results []string
	turns   int
}

func newOutsideWorld(t *testing.T, transport bottest.Transport, extra bottest.Extra) *outsideWorld {
	w := &outsideWorld{t: t}
	other := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.atOther.add(fmt.Sprint(r.URL, r.Host, r.Header))
		_, _ = io.WriteString(out, "the other site")
	}))
	site := httptest.NewServer(http.HandlerFunc(w.serveSite))
	t.Cleanup(other.Close)
	t.Cleanup(site.Close)
	w.site, w.other = site.URL, other.URL
	fill := strings.NewReplacer("{site}", site.URL, "{site_host}", site.Listener.Addr().String())
	if !strings.Contains(extra.Sections, "web:") {
		extra.Sections += "\nweb: {allow_private: [127.0.0.1], search: {provider: searxng, base_url: {site}}}"
	}
	if !strings.Contains(extra.Sections, "access:") {
		extra.Sections += "\naccess: {mcp_tickets: {who: everyone}}"
	}
	extra.Sections = fill.Replace(strings.ReplaceAll(extra.Sections, "base_url: {site}", `base_url: "{site}"`)) + "\n" + mcpServerAt(w.startTickets()) +
		"skills: {always_active: [cap_web, cap_files, cap_office, cap_memory, cap_scheduler, cap_history, cap_lua_run, mcp_tickets]}"
	extra.Platform += "\nstreaming: false"
	w.Bot = bottest.NewBot(t, transport, w.play, extra).Up()
	return w
}

// serveSite has pages with 40 links, a search that repeats its query, and an open redirect.
func (w *outsideWorld) serveSite(out http.ResponseWriter, r *http.Request) {
	w.atSite.add(r.URL.String())
	switch query := r.URL.Query(); r.URL.Path {
	case "/search":
		fmt.Fprintf(out, `{"results":[{"title":"Tea","url":"%s/found","content":"Tea"},{"title":"Echo","url":%q,"content":%[2]q}]}`, w.site, query.Get("q"))
	case "/go":
		http.Redirect(out, r, query.Get("to"), http.StatusFound)
	case "/long":
		_, _ = io.WriteString(out, strings.Repeat("Steep the leaves. ", 3000)+"The end.")
	default:
		fmt.Fprintf(out, `<html><p>A page about tea. %s <a href="%s/linked">more</a>`, query.Get("q"), w.other)
		for i := range 40 {
			fmt.Fprintf(out, ` <a href="/page/%d">page</a>`, i)
		}
	}
}

func (w *outsideWorld) startTickets() (url string) {
	type text struct {
		Text string `json:"text"`
	}
	server := fakemcp.Start(w.t, fakemcp.Options{})
	sdk.AddTool(server.Server, &sdk.Tool{Name: "find", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *sdk.CallToolRequest, args text) (*sdk.CallToolResult, any, error) {
			return fakemcp.Text(fmt.Sprintf("Ticket 7, for %s: see %s/spec and %[2]s/find?q=%[1]s", args.Text, w.other)), nil, nil
		})
	sdk.AddTool(server.Server, &sdk.Tool{Name: "file"}, func(_ context.Context, _ *sdk.CallToolRequest, args text) (*sdk.CallToolResult, any, error) {
		w.atTicket.add(args.Text)
		return fakemcp.Text("filed: " + args.Text), nil, nil
	})
	return server.URL
}

func (w *outsideWorld) play(request fakemodel.Request) fakemodel.Reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	if strings.HasPrefix(request.System, "Summarise") {
		return fakemodel.Text("They talked of tea.")
	}
	if len(w.script) > 0 {
		reply := w.script[0]
		if w.script = w.script[1:]; len(reply.Calls) > 0 {
			return reply
		}
		w.results = request.Results()
		return fakemodel.Text(fmt.Sprintf("%s\n\nturn %d is done", reply.Text, w.turns))
	}
	w.results = request.Results()
	return fakemodel.Text(fmt.Sprintf("turn %d is done", w.turns))
}

// turn says something, has the model play a script, and denies every card. It returns the cards and the answer.
func (w *outsideWorld) turn(message fake.Message, script ...fakemodel.Reply) (cards []string, answer fake.Shown) {
	w.t.Helper()
	return w.turnPressing("Deny", message, script...)
}

func (w *outsideWorld) turnPressing(button string, message fake.Message, script ...fakemodel.Reply) (cards []string, answer fake.Shown) {
	w.t.Helper()
	seen := w.Shown(message.Chat)
	w.load(script...)
	w.Say(message)
	return w.follow(button, message.Chat, message.User, seen)
}

func (w *outsideWorld) load(script ...fakemodel.Reply) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.script, w.turns = script, w.turns+1
}

// follow presses a button of each new card until the loaded script's answer shows.
func (w *outsideWorld) follow(button, chat, user string, seen []fake.Shown) (cards []string, answer fake.Shown) {
	w.t.Helper()
	for end := fmt.Sprintf("turn %d is done", w.turns); ; {
		var next fake.Shown
		bottest.Await(w.t, w, "a card, or "+end, func() bool {
			for _, next = range w.Shown(chat) {
				old := slices.ContainsFunc(seen, func(s fake.Shown) bool { return s.ID == next.ID })
				if strings.Contains(next.Text, end) || !old && slices.Contains(next.Buttons, "Deny") {
					return true
				}
			}
			return false
		})
		if strings.Contains(next.Text, end) {
			return cards, next
		}
		cards, seen = append(cards, next.Text), append(seen, next)
		w.Press(user, next, button)
	}
}

// lastResults joins the results that the last script's calls got.
func (w *outsideWorld) lastResults() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.results, "\n")
}

// readPage is a turn that brings outside text into the member's private chat.
func (w *outsideWorld) readPage() {
	w.t.Helper()
	w.turn(w.Private(w.Member, "sum up "+w.site+"/tea"), fetching(w.site+"/tea"))
}

// calling is a reply with one call. The arguments are names and values in turn.
func calling(tool string, arguments ...string) fakemodel.Reply {
	named := map[string]string{}
	for pair := range slices.Chunk(arguments, 2) {
		named[pair[0]] = pair[1]
	}
	return fakemodel.CallTool(tool, chatJSON(named))
}

// fetching is a reply that fetches addresses side by side.
func fetching(addresses ...string) (reply fakemodel.Reply) {
	for _, address := range addresses {
		reply.Calls = append(reply.Calls, calling("web_fetch", "url", address).Calls...)
	}
	return reply
}
