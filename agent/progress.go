package agent

import (
	"context"
	"sync"
)

type progressKey struct{}

// ReportProgress tells the turn how far a call has got, in a few words of plain text. ctx is
// the one that the tool was given. It does nothing outside a turn, or once the call has ended.
func ReportProgress(ctx context.Context, text string) {
	if report, ok := ctx.Value(progressKey{}).(func(string)); ok {
		report(text)
	}
}

// batchEvents keeps the calls of one batch from emitting at the same time.
type batchEvents struct {
	run *run
	mu  sync.Mutex
	// closed silences the calls that were left behind when the batch ended.
	closed bool
}

func (b *batchEvents) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
}

func (b *batchEvents) emit(event Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.run.emit(event)
}

// reporting runs a call, and emits its reports of progress until it ends.
func (b *batchEvents) reporting(ctx context.Context, call plannedCall) Result {
	ended := false
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		ended = true
	}()
	return call.Run(context.WithValue(ctx, progressKey{}, func(text string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if !ended && !b.closed {
			b.run.emit(Event{Kind: ToolProgressed, Call: call.ToolCall, Group: call.Group, Text: text})
		}
	}))
}
