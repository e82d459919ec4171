package bots

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/ops/metrics"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake"
)

const (
	rigPlatform agent.Platform  = "test"
	rigSession  agent.SessionID = "test::room"
	// partBreak separates the parts of a message on the rig's platform.
	partBreak = " / "
)

// rig runs a Runtime on a real store. It is the platform, the model and the toolbox at once.
// Its one chat is a group in which "boss" is the admin.
type rig struct {
	fake.Signal
	t        *testing.T
	store    *store.Store
	settings Settings
	runtime  *Runtime

	// These are set before start. refuse sees each part that is sent, and may be nil.
	refuse func(message Outbound, part string) error
	answer func(ctx context.Context, request agent.Request) (agent.Reply, error)
	tool   agent.Admission

	mu       sync.Mutex
	parts    []shownPart
	requests []agent.Request
	lastID   atomic.Int64
}

// anyLinks is a gate that lets every link through, and has no skills to ask about.
type anyLinks struct{ noSkills }

type noSkills interface{ Skills }

func (anyLinks) VetLinks(_ context.Context, _ agent.Caller, markdown string) (string, bool) {
	return markdown, true
}

type shownPart struct {
	Outbound
	text, file string
}

// newRig has a model that answers with the first line that the user wrote.
func newRig(t *testing.T, db *store.Store) *rig {
	r := &rig{t: t, store: db}
	r.answer = func(_ context.Context, request agent.Request) (agent.Reply, error) {
		return textReply(firstLine(request)), nil
	}
	r.settings = Settings{
		Agent:    &agent.Agent{Model: r, Tools: r, MaxSteps: 5, ContextTokens: 1 << 20},
		MaxQueue: 50, ApprovalTimeout: time.Hour,
		Rosters: map[agent.Platform]Roster{rigPlatform: {Allow: []string{"*"}, Admins: []string{"boss"}}},
	}
	return r
}

func textReply(text string) agent.Reply { return agent.Reply{Message: agent.Message{Text: text}} }

func callReply(text, arguments string) agent.Reply {
	return agent.Reply{Message: agent.Message{Text: text, Calls: []agent.ToolCall{{Name: "work", Arguments: arguments}}}}
}

func lastMessage(request agent.Request) agent.Message {
	return request.Messages[len(request.Messages)-1]
}

func firstLine(request agent.Request) string {
	return append(strings.Split(lastMessage(request).Text, "\n"), "")[1]
}

// start runs the Runtime until the test ends, with retries that take no time to speak of.
func (r *rig) start(adapter ...Adapter) *rig {
	origins, chatGone := Scheduler.Open(r.store)
	r.runtime = NewRuntime(Options{
		Adapters: append(adapter, r)[:1], Store: r.store, Skills: anyLinks{}, Metrics: metrics.New(), MaxSessions: 4, Zone: time.UTC,
		QueueDue: func(context.Context) error { return nil }, Origins: origins, ChatGone: chatGone,
	}, r.settings)
	r.receiver().sender.firstRetry = time.Nanosecond
	done := make(chan error)
	go func() { done <- r.runtime.Run(r.t.Context()) }()
	r.t.Cleanup(func() { assert.NoError(r.t, <-done) })
	return r
}

func (r *rig) receiver() *platform { return r.runtime.platforms[rigPlatform] }

func (r *rig) inbound(from, text string) Inbound {
	id := fmt.Sprint(r.lastID.Add(1))
	return Inbound{ID: id, From: agent.Speaker{ID: from}, At: Address{Chat: "room", Message: id}, Text: text, Addressed: true}
}

func (r *rig) say(from, text string) {
	r.t.Helper()
	require.NoError(r.t, r.receiver().Accept(r.t.Context(), r.inbound(from, text)))
}

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	require.NoError(r.t, r.Await(ctx, done), "waiting for %s; the chat shows %.300q", what, r.texts())
}

// expect waits for a part that contains want.
func (r *rig) expect(want string) (found shownPart) {
	r.t.Helper()
	r.await(want, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		i := slices.IndexFunc(r.parts, func(p shownPart) bool { return strings.Contains(p.text, want) })
		if i >= 0 {
			found = r.parts[i]
		}
		return i >= 0
	})
	return found
}

// settle waits until no turn runs and nothing is left to send.
func (r *rig) settle() {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		open, err := r.store.Unanswered(r.t.Context(), rigSession)
		backlog, backlogErr := r.store.Backlog(r.t.Context())
		return err == nil && backlogErr == nil && len(open) == 0 && backlog.Outbox == 0
	}, time.Minute, 2*time.Millisecond)
}

func (r *rig) texts() (texts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, part := range r.parts {
		texts = append(texts, part.text)
	}
	return texts
}

func (r *rig) lastRequest() agent.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests[len(r.requests)-1]
}

func (r *rig) Platform() agent.Platform { return rigPlatform }

func (r *rig) Listen(ctx context.Context, receiver Receiver) error {
	receiver.Health(nil, 0)
	<-ctx.Done()
	return nil
}

func (r *rig) Send(_ context.Context, message Outbound, cursor string) (next string, err error) {
	defer r.Notify()
	parts := strings.Split(message.Markdown, partBreak)
	index, _ := strconv.Atoi(cursor) // the first is ""
	if index+1 < len(parts) {
		next = strconv.Itoa(index + 1)
	}
	if r.refuse != nil {
		if err := r.refuse(message, parts[index]); err != nil {
			return next, err
		}
	}
	var file []byte
	if message.File != nil {
		if file, err = io.ReadAll(message.File.Content); err != nil {
			return "", err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts = append(r.parts, shownPart{message, parts[index], string(file)})
	return next, nil
}

func (r *rig) Complete(ctx context.Context, request agent.Request, onText func(string)) (agent.Reply, error) {
	r.mu.Lock()
	r.requests = append(r.requests, request)
	r.mu.Unlock()
	r.Notify()
	reply, err := r.answer(ctx, request)
	if onText != nil {
		onText(reply.Text)
	}
	return reply, err
}

func (r *rig) Offer(context.Context, agent.Caller) (agent.Offer, error) { return agent.Offer{}, nil }

func (r *rig) Admit(context.Context, agent.Caller, agent.ToolCall) (agent.Admission, error) {
	admission := r.tool
	if admission.Run == nil {
		admission.Run = func(context.Context) agent.Result { return agent.Result{JSON: json.RawMessage(`{"ok":true}`)} }
	}
	return admission, nil
}

func (r *rig) SourceOf(agent.Caller, string) agent.Source { return agent.Source{} }
func (r *rig) MaySee(agent.Caller, agent.Source) bool     { return true }
