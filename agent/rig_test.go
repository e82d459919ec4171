package agent_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/agent/refusal"
	"skillgate/capabilities"
	"skillgate/capabilities/results"
	"skillgate/capabilities/skill"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/storetest"
)

const session agent.SessionID = "tg::1"

var (
	ann      = agent.Speaker{ID: "42", Name: "Ann"}
	errCrash = errors.New("the process died")
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

type (
	reply   = fakemodel.Reply
	request = fakemodel.Request
)

// rig is one session on the real store, gate and model client, with the fake provider behind them.
type rig struct {
	// cutShort is the next turn's CutShort.
	cutShort bool
	agent.Agent
	t      testing.TB
	dir    string
	store  *store.Store
	gate   *capabilities.Gate
	server *fakemodel.Server
	// api takes effect at a restart.
	api openai.API

	// ran counts the runs of the test tools, by their tag argument.
	ran   map[string]int
	ranMu sync.Mutex
	// inTool, if set, is called while a test tool runs.
	inTool func()
	// crashIn counts down the moments before and after each write of the journal; at zero the turn dies.
	crashIn int
	// loaded is the most messages that one turn has read from the store.
	loaded int
	images []agent.Image
	// told holds the parts that turns have reported as left out.
	told []agent.Part
	// answerSeen keeps an answer from being withdrawn.
	answerSeen bool
	// readsBack, from the next configure, adds result_read and early summaries. With holdsSummaries the test writes those.
	readsBack, holdsSummaries, summariesFail bool
	cancel                                   context.CancelFunc
}

func newRig(t testing.TB, rules fakemodel.Options, answer func(request) reply) *rig {
	r := &rig{t: t, dir: storetest.Dir(t), ran: map[string]int{}, server: serve(t, rules, answer)}
	r.MaxSteps, r.ContextTokens = 8, cmp.Or(rules.ContextTokens, 128_000)
	r.restart()
	return r
}

func scripted(t testing.TB, replies ...reply) *rig {
	return newRig(t, fakemodel.Options{}, fakemodel.Script(replies...))
}

func serve(t testing.TB, rules fakemodel.Options, answer func(request) reply) *fakemodel.Server {
	server := fakemodel.StartWith(rules, answer)
	t.Cleanup(server.Close)
	return server
}

func connect(t testing.TB, server *fakemodel.Server, name string) agent.Model {
	return connectTo(t, server, openai.Provider{Model: name})
}

func connectTo(t testing.TB, server *fakemodel.Server, provider openai.Provider) agent.Model {
	provider.BaseURL = server.URL
	model, err := openai.New(openai.Options{Provider: provider})
	require.NoError(t, err)
	return model
}

// restart keeps only what is on disk.
func (r *rig) restart() {
	if r.store != nil {
		require.NoError(r.t, r.store.Close())
	}
	r.store = storetest.OpenAt(r.t, store.Options{Dir: r.dir})
	r.gate = capabilities.NewGate(r.dir+"/skills", r.store)
	r.Model, r.Tools = connectTo(r.t, r.server, openai.Provider{Model: "main", API: r.api}), consenting{Gate: r.gate}
	r.FindRefused = refusal.Search
	r.configure("pay")
}

// configure offers look, which is safe to repeat, and send and pay, which are
// not. peek and pop only read, and pop is not safe to repeat. The skill "extra" opens one more.
func (r *rig) configure(needApproval ...string) {
	options := capabilities.Options{
		Groups: []capabilities.Group{
			skill.Group(r.gate),
			{Name: "test", Tools: []capabilities.Tool{r.tool("look").SafeToRepeat(), r.tool("peek").OnlyReads().SafeToRepeat(), r.tool("pop").OnlyReads(), draw, r.tool("send"), r.tool("pay"), broken}},
			{Name: "extra", Tools: []capabilities.Tool{r.tool("extra")}, Skill: capabilities.Skill{ID: "extra", Summary: "More", Document: "Use extra."}},
		},
		Access: map[string]capabilities.Access{"test": {Approve: needApproval}},
	}
	if r.readsBack {
		options.Groups = append(options.Groups, results.Group(r.store, r.gate))
	}
	_, err := r.gate.Configure(options)
	require.NoError(r.t, err)
}

type toolArgs struct {
	Tag string `json:"tag"`
	// The result holds texts[Text], repeated to Bytes.
	Text  int `json:"text,omitempty"`
	Bytes int `json:"bytes,omitempty"`
}

var texts = []string{"word ", "汉字", "a\x00", "\xffb\xe4\xb8", "\"\\<\n", "🙂 "}

func fill(text, size int) string { return strings.Repeat(texts[text], size/len(texts[text])) }

type toolResult struct {
	Data json.RawMessage `json:"data"`
}

func (r *rig) tool(name string) capabilities.Tool {
	return capabilities.Define(name, "A test tool.", func(_ context.Context, _ agent.Caller, args toolArgs) (toolResult, error) {
		r.ranMu.Lock()
		r.ran[args.Tag]++
		r.ranMu.Unlock()
		if r.inTool != nil {
			r.inTool()
		}
		// Invalid UTF-8 stays, as in what an MCP server may send.
		escaped := strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\x00", `\u0000`).Replace(fill(args.Text, args.Bytes))
		return toolResult{json.RawMessage(`"` + args.Tag + escaped + `"`)}, nil
	})
}

type drawing struct {
	Path string `json:"path"`
}

func (d drawing) Pictures() []agent.Image {
	return []agent.Image{{Path: d.Path, MediaType: "image/png"}}
}

var draw = capabilities.Define("draw", "Draws.", func(_ context.Context, _ agent.Caller, args toolArgs) (drawing, error) {
	return drawing{args.Tag}, nil
})

var broken = capabilities.Define("broken", "Panics.", func(context.Context, agent.Caller, struct{}) (struct{}, error) { panic("oops") })

func call(tool, tag string) fakemodel.Call { return sizedCall(tool, tag, 0, 0) }

func sizedCall(tool, tag string, text, size int) fakemodel.Call {
	return fakemodel.Call{Name: tool, Arguments: fmt.Sprintf(`{"tag":%q,"text":%d,"bytes":%d}`, tag, text, size)}
}

func calls(calls ...fakemodel.Call) reply { return reply{Calls: calls} }

var done = fakemodel.Text("done")

func isSummary(r request) bool { return strings.HasPrefix(r.System, "Summarise") }

// summarizing answers summary requests by itself.
func summarizing(answer func(request) reply) func(request) reply {
	return func(r request) reply {
		if isSummary(r) {
			return fakemodel.Text("THE GIST")
		}
		return answer(r)
	}
}

func (r *rig) lastRequest() request {
	requests := r.server.Requests()
	require.NotEmpty(r.t, requests)
	return requests[len(requests)-1]
}

func (r *rig) accept(text string) {
	message := store.Incoming{Key: rand.Text(), Session: session, From: ann, Text: text}
	require.NoError(r.t, r.store.Accept(r.t.Context(), []store.Incoming{message}, 100, nil))
}

// say runs a turn that must be answered.
func (r *rig) say(text string) string {
	r.t.Helper()
	outcome, err := r.try(text)
	require.NoError(r.t, err)
	require.NotNil(r.t, outcome.Answer)
	return outcome.Answer.Text
}

func (r *rig) try(text string) (agent.Outcome, error) {
	r.accept(text)
	return r.resume()
}

// resume runs the open or next turn once, and commits its outcome as package bots does.
func (r *rig) resume() (agent.Outcome, error) {
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	r.cancel = cancel
	turn, _, err := r.store.NextTurn(ctx, session)
	require.NoError(r.t, err)
	require.NotNil(r.t, turn)
	var summarizeEarly func(context.Context, string, int64) error
	if r.readsBack {
		summarizeEarly = turn.SummarizeEarly
	}
	outcome, err := r.Run(ctx, agent.Turn{
		Caller:         agent.Caller{Session: session, Speaker: ann, Turn: turn.ID},
		SummarizeEarly: summarizeEarly,
		SummariesFail:  r.summariesFail,
		CutShort:       r.cutShort,
		Journal:        mortal{turn, r},
		Input: func(context.Context) agent.Message {
			return agent.Message{Role: agent.RoleUser, Text: turn.Messages[0].Text, Images: r.images}
		},
		LoadImage: loadImage,
		SaveOmissions: func(ctx context.Context, all []agent.Omission, added []agent.Part) error {
			r.told = append(r.told, added...)
			return r.write(func() error { return turn.SaveOmissions(ctx, all) })
		},
		Steering: steering{turn, r},
	})
	failure := failureKind(err)
	_, overBudget := errors.AsType[*agent.BudgetError](err)
	switch {
	case outcome.Awaiting != nil:
		card := store.Card{Questions: outcome.Awaiting, ExpiresAt: time.Now().Add(time.Hour)}
		err = r.write(func() error { return turn.AwaitApproval(ctx, card, func(int64) []store.Outgoing { return nil }) })
	case outcome.Answer != nil:
		err = r.write(func() error {
			return turn.End(ctx, store.Ending{Outcome: store.Answered, Answer: &outcome.Answer.Message})
		})
		if err == nil && outcome.Summarize != nil && !r.holdsSummaries {
			err = outcome.Summarize(ctx, nil)
		}
	case failure != "" || overBudget || errors.Is(err, agent.ErrStepLimit) || errors.Is(err, agent.ErrEmptyAnswer):
		withhold := failure == agent.FailureRejected || failure == agent.FailureTooLong
		err = cmp.Or(r.write(func() error { return turn.End(ctx, store.Ending{Outcome: store.Failed, Withhold: withhold}) }), err)
	}
	return outcome, err
}

func loadImage(path string) ([]byte, error) {
	if path == "gone" {
		return nil, errors.New("no such file")
	}
	return []byte(path), nil
}

func failureKind(err error) agent.FailureKind {
	if failure, ok := errors.AsType[*agent.ModelError](err); ok {
		return failure.Kind
	}
	return ""
}

func (r *rig) open() bool {
	turn, err := r.store.OpenTurn(r.t.Context(), session)
	require.NoError(r.t, err)
	return turn != nil
}

// stop is /stop. It may be called from the provider's goroutine.
func (r *rig) stop() {
	turn, err := r.store.OpenTurn(r.t.Context(), session)
	if turn != nil {
		err = turn.Stop(r.t.Context(), "tg:42")
	}
	if err != nil {
		r.t.Error(err)
	}
	r.cancel()
}

// decide answers the pending card, and reports whether there was one.
func (r *rig) decide(decision agent.Decision) bool {
	pending, err := r.store.PendingApprovals(r.t.Context())
	require.NoError(r.t, err)
	if len(pending) > 0 {
		_, err = r.store.Decide(r.t.Context(), pending, store.Answer{Decision: decision, Actor: "tg:42", Admin: true})
		require.NoError(r.t, err)
	}
	return len(pending) > 0
}

// seed stores messages as one past turn.
func (r *rig) seed(messages ...agent.Message) {
	r.accept("seed")
	turn, _, err := r.store.NextTurn(r.t.Context(), session)
	require.NoError(r.t, err)
	for _, message := range messages {
		_, err := turn.Append(r.t.Context(), message)
		require.NoError(r.t, err)
	}
	require.NoError(r.t, turn.End(r.t.Context(), store.Ending{Outcome: store.Answered}))
}

// chatter is n messages of a user and the assistant, each of about size bytes.
func chatter(n, size int) (messages []agent.Message) {
	for i := range n {
		role := []agent.Role{agent.RoleUser, agent.RoleAssistant}[i%2]
		messages = append(messages, agent.Message{Role: role, Text: fmt.Sprintf("m%d %s", i, fill(0, size))})
	}
	return messages
}

func (r *rig) write(write func() error) error {
	if r.crashIn--; r.crashIn == 0 {
		return errCrash
	}
	err := write()
	if r.crashIn--; r.crashIn == 0 {
		return errCrash
	}
	return err
}

// mortal is a journal whose process may die at any write.
type mortal struct {
	*store.Turn
	rig *rig
}

func (m mortal) History(ctx context.Context) (agent.History, error) {
	history, err := m.Turn.History(ctx)
	m.rig.loaded = max(m.rig.loaded, len(history.Earlier)+len(history.Current))
	return history, err
}

func (m mortal) Append(ctx context.Context, message agent.Message) (id int64, err error) {
	err = m.rig.write(func() error {
		id, err = m.Turn.Append(ctx, message)
		return err
	})
	return id, err
}

func (m mortal) StartCalls(ctx context.Context, callIDs []string) error {
	return m.rig.write(func() error { return m.Turn.StartCalls(ctx, callIDs) })
}

func (m mortal) Compact(ctx context.Context, summary string, through int64) error {
	return m.rig.write(func() error { return m.Turn.Compact(ctx, summary, through) })
}

func (m mortal) Spend(ctx context.Context, usage agent.Usage) error {
	return m.rig.write(func() error { return m.Turn.Spend(ctx, usage) })
}
