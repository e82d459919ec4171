package bots_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/metrics"
	"skillgate/internal/store"
)

// pager is a whole platform: messages come from one channel, and go to another.
type pager struct {
	in  chan bots.Inbound
	out chan string
}

func (pager) Platform() agent.Platform { return "pager" }

func (p pager) Listen(ctx context.Context, receiver bots.Receiver) error {
	receiver.Health(nil, 0)
	for {
		select {
		case <-ctx.Done():
			return nil
		case message := <-p.in:
			// A real platform is acknowledged only after Accept has returned nil.
			for receiver.Accept(ctx, message) != nil && ctx.Err() == nil {
				time.Sleep(time.Second)
			}
		}
	}
}

// Send has no length limit to keep, so every message is one part.
func (p pager) Send(ctx context.Context, message bots.Outbound, _ string) (next string, err error) {
	select {
	case p.out <- "to " + message.To.Chat + ":\n" + message.Markdown:
		return "", nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// A new platform needs three methods. The runtime adds admission, storage, commands
// and retries. This one is given no agent, as /id needs none.
func ExampleAdapter() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dir, err := os.MkdirTemp("", "pager")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(ctx, store.Options{Dir: dir})
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()

	platform := pager{in: make(chan bots.Inbound), out: make(chan string)}
	runtime := bots.NewRuntime(bots.Options{
		Adapters: []bots.Adapter{platform}, Store: db, Metrics: metrics.New(), MaxSessions: 1,
		FireSchedules: func(context.Context) error { return nil },
	}, bots.Settings{Rosters: map[agent.Platform]bots.Roster{"pager": {Allow: []string{"ann"}}}})
	go func() {
		defer stop()
		platform.in <- bots.Inbound{ID: "1", From: agent.Speaker{ID: "ann"}, At: bots.Address{Chat: "desk"}, Text: "/id", Addressed: true}
		fmt.Println(<-platform.out)
	}()
	if err := runtime.Run(ctx); err != nil {
		log.Panic(err)
	}
	// Output:
	// to desk:
	// - You: `ann`
	// - Chat: `desk`
	// - Session: `pager::desk`
}
