package telegram

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/faketelegram"
)

const (
	ann   = "42"
	group = "-100123"
)

var (
	toAnn   = bots.Address{Chat: ann, Private: true}
	toGroup = bots.Address{Chat: group}
)

// rig is an adapter, the fake that it talks to, and a receiver that records.
type rig struct {
	bots.Receiver // for what no test sends
	*Adapter
	t      *testing.T
	ctx    context.Context
	server *faketelegram.Server

	diskFull atomic.Bool
	changed  fake.Signal
	mu       sync.Mutex
	seen     record
}

type record struct {
	batches  [][]bots.Inbound
	events   []string // texts and moves, in order
	refusals int
	health   []error
}

func newRig(t *testing.T, kind faketelegram.Options, options Options) *rig {
	server := faketelegram.Start(kind)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(func() {
		cancel()
		server.Close()
		assert.Empty(t, server.Violations())
	})
	r := &rig{t: t, ctx: ctx, server: server}
	r.restart(options)
	return r
}

func defaultRig(t *testing.T) *rig {
	return newRig(t, faketelegram.Options{}, Options{Streaming: true})
}

// restart replaces the adapter with one that remembers nothing.
func (r *rig) restart(options Options) {
	options.Token, options.APIURL = r.server.Token, r.server.URL
	adapter, err := New(options)
	require.NoError(r.t, err)
	r.Adapter = adapter
}

func (r *rig) note(change func(*record)) {
	r.mu.Lock()
	change(&r.seen)
	r.mu.Unlock()
	r.changed.Notify()
}

func (r *rig) store(change func(*record)) error {
	if r.diskFull.Load() {
		r.note(func(seen *record) { seen.refusals++ })
		return errors.New("disk full")
	}
	r.note(change)
	return nil
}

func (r *rig) Accept(_ context.Context, messages ...bots.Inbound) error {
	return r.store(func(seen *record) {
		seen.batches = append(seen.batches, messages)
		for _, message := range messages {
			seen.events = append(seen.events, message.Text)
		}
	})
}

func (r *rig) AcceptPress(ctx context.Context, press bots.Inbound) (string, error) {
	return "ran " + press.Text, r.Accept(ctx, press)
}

func (r *rig) ChatMoved(_ context.Context, from, to string) error {
	return r.store(func(seen *record) { seen.events = append(seen.events, from+" to "+to) })
}

func (r *rig) Exclusively(ctx context.Context, work func(context.Context) error) error {
	return work(ctx)
}

func (r *rig) Health(err error, _ time.Duration) {
	r.note(func(seen *record) { seen.health = append(seen.health, err) })
}

// listen runs Listen until stop is called or the test ends.
func (r *rig) listen() (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	done := make(chan error, 1)
	go func() { done <- r.Listen(ctx, r) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(r.t, <-done)
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) await(done func(record) bool) (seen record) {
	r.t.Helper()
	require.NoError(r.t, r.changed.Await(r.ctx, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		seen = r.seen
		return done(seen)
	}))
	return seen
}

func ready(seen record) bool { return slices.Contains(seen.health, nil) }

// received waits until a message is acknowledged, and takes all that has been accepted.
func (r *rig) received(id string) (messages []bots.Inbound) {
	r.t.Helper()
	require.NoError(r.t, r.server.Await(r.ctx, func() bool { return r.server.Acknowledged(id) }))
	r.note(func(seen *record) { messages, seen.batches = slices.Concat(seen.batches...), nil })
	return messages
}

func (r *rig) say(text string) string {
	return r.server.Say(fake.Message{Chat: ann, User: ann, Text: text})
}

// failAt makes the given requests for a method fail, counting from one.
func (r *rig) failAt(method string, fault faketelegram.Fault, turns ...int) {
	var count atomic.Int64
	r.server.Intercept(func(request faketelegram.Request) *faketelegram.Fault {
		if request.Method == method && slices.Contains(turns, int(count.Add(1))) {
			return &fault
		}
		return nil
	})
}

// watch returns a function that gives the fields of the latest request.
func (r *rig) watch() func() map[string]string {
	var latest atomic.Pointer[faketelegram.Request]
	r.server.Intercept(func(request faketelegram.Request) *faketelegram.Fault {
		latest.Store(&request)
		return nil
	})
	return func() map[string]string { return latest.Load().Fields }
}

// send delivers every part of a message.
func (r *rig) send(message bots.Outbound) {
	r.t.Helper()
	for cursor := ""; ; {
		next, err := r.Send(r.ctx, message, cursor)
		require.NoError(r.t, err)
		if cursor = next; cursor == "" {
			return
		}
	}
}

func (r *rig) texts(chat string) (texts []string) {
	for _, shown := range r.server.Shown(chat) {
		texts = append(texts, shown.Text)
	}
	return texts
}
