// Package crashtest kills, freezes and starves the real binary, alone and as one
// of several nodes, and checks what the chats and the tools have seen.
package crashtest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
	"skillgate/internal/testkit/storetest"
)

func TestMain(m *testing.M) { bottest.Main(m) }

// world is all that outlives a node: both platforms, the model, a tool that is
// not safe to repeat, the store, and the folder that the nodes share.
type world struct {
	*bottest.Home
	// Signal tells of each change to the fields under mu.
	fake.Signal
	t        *testing.T
	telegram *faketelegram.Server
	feishu   *fakefeishu.Server
	model    *fakemodel.Server
	// postgres is the store's URL, or empty for SQLite.
	postgres string
	// chats alternate between Telegram and Feishu.
	chats []*chat
	hook  atomic.Pointer[func(event) bool]

	mu    sync.Mutex
	nodes []*bottest.Process
	// charges counts the tool's runs for each message, and results has what the model was told of them.
	charges map[string]int
	results map[string]string
}

// moment is a point of a turn at which a node has reached out.
type moment string

const (
	inModel moment = "in the model call"
	inTool  moment = "in a tool"
	inRead  moment = "in a tool that only reads"
	inSend  moment = "in a send"
)

type event struct {
	moment moment
	text   string
	// node is known only inModel.
	node *bottest.Process
}

// config has previews and cards off: each has tests of its own.
const config = `
llm: {base_url: %q, api_key: key, model: test-model, context_tokens: 16000, headers: {X-Node: "${NODE}"}}
telegram: {token: %q, api_url: %q, allow: ["*"], streaming: false, messages_per_second: 0, chat_messages_per_minute: 0, group_messages_per_minute: 0}
feishu: {app_id: %q, app_secret: %q, api_url: %q, allow: ["*"], streaming: false, messages_per_second: 0, chat_messages_per_minute: 0}
mcp: {shop: {description: Takes payments, url: %q}}
access: {mcp_shop: {who: everyone, confirm: false}}
skills: {always_active: [mcp_shop]}
store: {postgres_url: "${STORE}"}
agent: {max_sessions: %d}
budget: {user_daily_tokens: 1000000000} # 200 kills spend the default
`

type setup struct {
	chats, maxSessions int
	postgres           string
}

func newWorld(t *testing.T, s setup) *world {
	w := &world{
		Home: bottest.NewHome(t), t: t, postgres: s.postgres, charges: map[string]int{}, results: map[string]string{},
		telegram: faketelegram.Start(faketelegram.Options{}), feishu: fakefeishu.Start(fakefeishu.Options{}),
	}
	w.watch(nil)
	w.model = fakemodel.StartWith(fakemodel.Options{NoRecord: true}, w.reply)
	t.Cleanup(func() {
		assert.Empty(t, slices.Concat(w.telegram.Violations(), w.feishu.Violations(), w.model.Violations()))
		w.telegram.Close()
		w.feishu.Close()
		w.model.Close()
	})
	w.telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
		if w.passes(fmt.Sprint(r.Fields)) {
			return nil
		}
		return &faketelegram.Fault{Drop: true}
	})
	w.feishu.Intercept(func(r fakefeishu.Request) *fakefeishu.Fault {
		if w.passes(string(r.Body)) {
			return nil
		}
		return &fakefeishu.Fault{Status: http.StatusBadGateway}
	})
	shop := fakemcp.Start(t, fakemcp.Options{Stateless: true})
	mcp.AddTool(shop.Server, &mcp.Tool{Name: "charge", Description: "Charges a card."}, w.charge)
	mcp.AddTool(shop.Server, &mcp.Tool{Name: "look", Description: "Looks.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, w.look)
	for n := range s.chats {
		w.chats = append(w.chats, w.newChat(n))
	}
	w.Write("skillgate.yaml", fmt.Sprintf(config, w.model.URL, w.telegram.Token, w.telegram.URL,
		w.feishu.AppID, w.feishu.AppSecret, w.feishu.URL, shop.URL, s.maxSessions))
	return w
}

// eachStore runs a test side by side on SQLite and PostgreSQL.
func eachStore(t *testing.T, test func(t *testing.T, postgres string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, "") })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, storetest.PostgresURL(t)) })
}

func (w *world) start() *bottest.Process { return w.startOn(w.postgres) }

func (w *world) startOn(postgres string) *bottest.Process {
	command := w.Command(context.Background(), "serve")
	w.mu.Lock()
	defer w.mu.Unlock()
	command.Env = append(command.Env, "STORE="+postgres, fmt.Sprint("NODE=", len(w.nodes)))
	node := w.Start(command)
	w.nodes = append(w.nodes, node)
	return node
}

func ready(node *bottest.Process) *bottest.Process {
	node.AwaitLog(`msg=ready platform=tg`)
	node.AwaitLog(`msg=ready platform=feishu`)
	return node
}

func (w *world) change(edit func()) {
	defer w.Notify()
	w.mu.Lock()
	defer w.mu.Unlock()
	edit()
}

// await waits for done, which it calls under mu.
func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	bottest.Await(w.t, w, what, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return done()
	})
}

// watch shows hook every event from now on. It may block, and returns false to keep a send from arriving.
func (w *world) watch(hook func(event) bool) {
	if hook == nil {
		hook = func(event) bool { return true }
	}
	w.hook.Store(&hook)
}

func (w *world) reach(e event) bool { return (*w.hook.Load())(e) }

// passes reports whether a request to a platform may be carried out.
func (w *world) passes(request string) bool {
	mark := markPattern.FindStringSubmatch(request)
	if mark == nil {
		return true
	}
	chat, _ := strconv.Atoi(mark[1])
	message, _ := strconv.Atoi(mark[2])
	w.change(func() { w.chats[chat].sends, w.chats[chat].reached = w.chats[chat].sends+1, message+1 })
	return w.reach(event{moment: inSend, text: request})
}

// trap holds up events until it is released.
type trap struct {
	world  *world
	caught []event
	arrive bool
	open   chan struct{}
}

func (w *world) trap(matches func(event) bool) *trap {
	t := &trap{world: w, open: make(chan struct{})}
	w.watch(func(e event) bool {
		if !matches(e) {
			return true
		}
		w.change(func() { t.caught = append(t.caught, e) })
		select {
		case <-t.open:
			return t.arrive
		case <-w.t.Context().Done():
			return false
		}
	})
	return t
}

func at(m moment) func(event) bool { return func(e event) bool { return e.moment == m } }

// await returns the nth event that was caught, from 1.
func (t *trap) await(n int) (nth event) {
	t.world.t.Helper()
	t.world.await(fmt.Sprint(n, " events in the trap"), func() bool {
		if len(t.caught) >= n {
			nth = t.caught[n-1]
		}
		return len(t.caught) >= n
	})
	return nth
}

// release lets all go on, and says whether the sends that were held arrive.
func (t *trap) release(arrive bool) {
	t.world.watch(nil)
	t.arrive = arrive
	close(t.open)
}

type chargeArgs struct {
	Message string `json:"message"`
}

func (w *world) charge(_ context.Context, _ *mcp.CallToolRequest, args chargeArgs) (*mcp.CallToolResult, any, error) {
	w.change(func() { w.charges[args.Message]++ })
	w.reach(event{moment: inTool, text: args.Message})
	return fakemcp.Text("charged"), nil, nil
}

// look only reads, so several run side by side.
func (w *world) look(_ context.Context, _ *mcp.CallToolRequest, args chargeArgs) (*mcp.CallToolResult, any, error) {
	w.reach(event{moment: inRead, text: args.Message})
	return fakemcp.Text("looked"), nil, nil
}

// reply is the model. It makes the calls that each message of the turn asks for, once, and then answers them all.
func (w *world) reply(request fakemodel.Request) fakemodel.Reply {
	if len(request.Tools) == 0 {
		return fakemodel.Text("A summary.")
	}
	said, results := sinceLastAnswer(request.Messages)
	asked := event{moment: inModel}
	if n, err := strconv.Atoi(request.Header.Get("X-Node")); err == nil {
		w.change(func() { asked.node, asked.text = w.nodes[n], said })
	}
	w.reach(asked)
	var calls []fakemodel.Call
	var answer strings.Builder
	for line := range strings.Lines(said) {
		words := strings.Fields(line)
		m := message{name: words[0], kind: kind(words[1])}
		answer.WriteString(m.answer())
		for _, call := range m.calls() {
			if result, made := results[call]; !made || strings.Contains(result, "skipped") {
				calls = append(calls, call)
			} else if call.Name == "shop_charge" {
				w.change(func() { w.results[m.name] = result })
			}
		}
	}
	if len(calls) > 0 {
		return fakemodel.Reply{Calls: calls}
	}
	return fakemodel.Text(answer.String())
}

// sinceLastAnswer returns what the user has said in this turn, and the latest result of each call, without its id.
func sinceLastAnswer(messages []fakemodel.Message) (said string, results map[fakemodel.Call]string) {
	results = map[fakemodel.Call]string{}
	calls := map[string]fakemodel.Call{}
	for _, m := range messages {
		switch {
		case m.Role == "user":
			_, text, _ := strings.Cut(m.Text, "\n")
			said += text + "\n"
		case m.Role == "tool":
			results[calls[m.CallID]] = m.Text
		case len(m.Calls) == 0 && !strings.Contains(m.Text, "a new message"):
			said = ""
		}
		for _, call := range m.Calls {
			calls[call.ID] = fakemodel.Call{Name: call.Name, Arguments: call.Arguments}
		}
	}
	return strings.TrimSpace(said), results
}
