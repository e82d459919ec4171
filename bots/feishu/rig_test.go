package feishu

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
)

// rig is an adapter and the fake that it talks to.
type rig struct {
	*fakefeishu.Server
	t       *testing.T
	ctx     context.Context
	options Options
	adapter *Adapter
	inbox   *inbox

	ann, private, group string
}

func newRig(t *testing.T, service fakefeishu.Options) *rig {
	server := fakefeishu.Start(service)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(func() {
		cancel()
		server.Close()
		assert.Empty(t, server.Violations())
	})
	r := &rig{Server: server, t: t, ctx: ctx, inbox: &inbox{}, ann: server.User(1), group: server.Group(1)}
	r.private = server.PrivateChat(r.ann)
	r.options = Options{
		AppID: server.AppID, AppSecret: server.AppSecret, APIURL: server.URL, Streaming: true, Zone: time.FixedZone("CST", 8*3600),
		VerificationToken: service.VerificationToken, EncryptKey: service.EncryptKey,
	}
	if service.VerificationToken != "" || service.EncryptKey != "" {
		r.options.Mode = modeWebhook
	}
	r.restart()
	return r
}

func plainRig(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, fakefeishu.Options{})
}

// restart replaces the adapter with one that remembers nothing.
func (r *rig) restart() {
	var err error
	r.adapter, err = New(r.options)
	require.NoError(r.t, err)
	r.adapter.reconnect.InitialInterval, r.adapter.reconnect.MaxInterval = time.Millisecond, 5*time.Millisecond
	r.adapter.lookupTime = time.Minute
}

// listen returns once the adapter is healthy.
func (r *rig) listen() (stop func()) {
	adapter, before := r.adapter, len(r.inbox.reports())
	if r.options.Mode == modeWebhook {
		webhook := httptest.NewServer(adapter)
		r.t.Cleanup(webhook.Close)
		r.SetWebhook(webhook.URL)
	}
	ctx, cancel := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(r.t, adapter.Listen(ctx, r.inbox)) })
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	r.awaitInbox(func() bool { return slices.Contains(r.inbox.reports()[before:], nil) })
	return stop
}

func (r *rig) await(done func() bool) {
	r.t.Helper()
	require.NoError(r.t, r.Await(r.ctx, done))
}

func (r *rig) awaitInbox(done func() bool) {
	r.t.Helper()
	require.NoError(r.t, r.inbox.changed.Await(r.ctx, done))
}

// received waits for a message's acknowledgement, and returns what was stored under its id.
func (r *rig) received(id string) (found bots.Inbound) {
	r.t.Helper()
	r.await(func() bool { return r.Acknowledged(id) })
	for _, message := range r.inbox.all() {
		if message.ID == id {
			found = message
		}
	}
	return found
}

// send sends every part, and returns what the chat then shows.
func (r *rig) send(message bots.Outbound) []fake.Shown {
	r.t.Helper()
	if message.Key == "" {
		message.Key = rand.Text()
	}
	for cursor, first := "", true; first || cursor != ""; first = false {
		var err error
		cursor, err = r.adapter.Send(r.ctx, message, cursor)
		require.NoError(r.t, err, "%v", r.Violations())
	}
	return r.Shown(message.To.Chat)
}

func texts(shown []fake.Shown) (all []string) {
	for _, message := range shown {
		all = append(all, message.Text)
	}
	return all
}

// inbox is a bots.Receiver that keeps everything.
type inbox struct {
	bots.Receiver
	changed fake.Signal

	mu       sync.Mutex
	messages []bots.Inbound
	health   []error
	broken   bool
	refusals int
}

func (i *inbox) edit(change func()) {
	defer i.changed.Notify()
	i.mu.Lock()
	defer i.mu.Unlock()
	change()
}

func (i *inbox) Accept(_ context.Context, messages ...bots.Inbound) (err error) {
	i.edit(func() {
		if i.broken {
			i.refusals++
			err = errors.New("the disk is full")
		} else {
			i.messages = append(i.messages, messages...)
		}
	})
	return err
}

func (i *inbox) AcceptPress(ctx context.Context, press bots.Inbound) (string, error) {
	return "ran " + press.Text, i.Accept(ctx, press)
}

func (i *inbox) Health(err error, _ time.Duration) {
	i.edit(func() { i.health = append(i.health, err) })
}

func (i *inbox) all() []bots.Inbound {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.messages)
}

func (i *inbox) reports() []error {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.health)
}

func (i *inbox) refused() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.refusals
}

func (*inbox) Recall(context.Context, string, string) error            { return nil }
func (*inbox) AcceptInvitation(context.Context, bots.Invitation) error { return nil }
