package bots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/internal/phrase"
)

const (
	// typingAfter is too short for a person to notice, and spares an instant answer the request.
	typingAfter = 100 * time.Millisecond
	// previewAfter keeps a quick answer to one message.
	previewAfter = 800 * time.Millisecond
	previewEvery = 300 * time.Millisecond
	// previewPatience is the longest that an answer waits for a preview request under way.
	previewPatience = 400 * time.Millisecond
	previewTimeout  = 15 * time.Second
	maxPreviewFails = 3
)

// progress shows a turn at work. Nothing that fails here fails the turn.
type progress struct {
	*turnRun
	previewer Previewer
	address   Address
	// finish ends the show, and returns the preview that the answer should replace.
	finish func() MessageRef

	mu         sync.Mutex
	text, tool string

	preview MessageRef // belongs to the goroutine of show while that runs
}

func (t *turnRun) showProgress(ctx context.Context, address Address) *progress {
	p := &progress{turnRun: t, address: address, preview: MessageRef(t.turn.Preview)}
	if p.previewer, _ = t.adapter.(Previewer); p.previewer == nil {
		p.finish = func() MessageRef { return "" }
		return p
	}
	ctx, stop := context.WithCancel(ctx)
	shown := make(chan struct{})
	start := time.AfterFunc(typingAfter, func() {
		defer close(shown)
		defer survivePanic(t.turn.Session)
		go func() {
			defer survivePanic(t.turn.Session)
			p.previewer.Typing(ctx, address)
		}()
		p.show(ctx)
	})
	p.finish = sync.OnceValue(func() MessageRef {
		stop()
		if start.Stop() {
			return p.preview
		}
		select {
		case <-shown:
			return p.preview
		case <-time.After(previewPatience):
			// A late edit could overwrite the answer, which therefore goes out as a new message.
			go func() { <-shown; p.discard(p.preview) }()
			return ""
		}
	})
	return p
}

func (p *progress) observe(event agent.Event) {
	if watcher, ok := p.adapter.(Watcher); ok {
		watcher.Watch(p.address, event)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Kind {
	case agent.TextGrew:
		p.text, p.tool = event.Text, ""
	case agent.ToolStarted:
		p.tool = event.Call.Name
	}
}

func (p *progress) markdown() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tool == "" {
		return strings.TrimSpace(p.text)
	}
	return strings.TrimSpace(p.text + "\n\n" + toolRunning.In(p.speaker.Language, phrase.Code(p.tool)))
}

var errPreviewsOff = errors.New("previews are off")

func (p *progress) show(ctx context.Context) {
	shown, failures := "", 0
	for wait := previewAfter - typingAfter; failures < maxPreviewFails && pause(ctx, wait); wait = previewEvery {
		markdown := p.markdown()
		if markdown == shown || markdown == "" {
			continue
		}
		switch err := p.update(ctx, markdown); {
		case err == nil:
			shown, failures = markdown, 0
		case errors.Is(err, errPreviewsOff):
			return
		case !errors.Is(err, ErrSkipped) && !errors.As(err, new(*RateLimitError)):
			slog.Debug("preview failed", "session", p.turn.Session, "turn", p.turn.ID, "error", err)
			if failures++; p.preview == "" {
				return // it may have been posted: another try could leave two
			}
		}
	}
}

// update lets a request finish after the turn has, so that its effect is known.
func (p *progress) update(turn context.Context, markdown string) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(turn), previewTimeout)
	defer cancel()
	if p.preview == "" {
		// The answer takes its preview's place, which must not be ahead of a message that still waits.
		if unsent, _, err := p.store.NextDelivery(ctx, p.turn.Session); err != nil || unsent.ID != 0 {
			return ErrSkipped
		}
		key := fmt.Sprintf("%x-%x-%x", p.turn.StartedAt.UnixMilli(), p.turn.ID, p.turn.Approvals)
		if p.preview, err = p.previewer.OpenPreview(ctx, p.address, key); err != nil {
			return err
		}
		if p.preview == "" {
			return errPreviewsOff
		}
		// Stored before it holds any text, so that no crash leaves a second copy of the answer.
		if err := p.turn.SetPreview(ctx, string(p.preview)); err != nil || turn.Err() != nil {
			return err
		}
	}
	return p.previewer.UpdatePreview(ctx, p.address, p.preview, markdown)
}

// discard removes a preview in the background.
func (t *turnRun) discard(preview MessageRef) {
	previewer, ok := t.adapter.(Previewer)
	if !ok || preview == "" {
		return
	}
	go func() {
		defer survivePanic(t.turn.Session)
		ctx, cancel := context.WithTimeout(context.Background(), previewTimeout)
		defer cancel()
		address, err := t.address(ctx, t.turn.Session, t.to)
		if err == nil {
			err = previewer.DiscardPreview(ctx, address, preview)
		}
		if err != nil {
			slog.Debug("a preview was left behind", "session", t.turn.Session, "turn", t.turn.ID, "error", err)
		}
	}()
}
