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
	"skillgate/internal/confine/links"
	"skillgate/internal/pace"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	// typingAfter is too short for a person to notice, and spares an instant answer the request.
	typingAfter = 100 * time.Millisecond
	// previewAfter is how long a turn runs before it shows a preview.
	previewAfter = 800 * time.Millisecond
	previewEvery = 300 * time.Millisecond
	// updateWait is how long an answer waits for a preview's update that could otherwise overwrite it.
	updateWait = 400 * time.Millisecond
	// openWait is how long an answer waits for a sequenced preview to be posted, since that message will become the answer.
	openWait        = 3 * time.Second
	previewTimeout  = 15 * time.Second
	maxPreviewFails = 3
)

var errPreviewsOff = errors.New("previews are off")

// progress shows a running turn in its chat: the typing sign, and a preview of
// the answer. Nothing that fails here fails the turn.
type progress struct {
	previewer Previewer // nil if nothing is shown
	watcher   Watcher   // may be nil
	rules     PreviewRules
	store     *store.Store
	turn      *store.Turn
	address   Address
	language  string
	// finish stops the updates, and returns the preview that the answer should replace.
	// It may be called more than once.
	finish func() MessageRef

	mu         sync.Mutex
	text, tool string
	// toolProgress is what the tool last said about how far it has got.
	toolProgress string
	// interim is the text of earlier replies that will be part of the answer.
	interim string
	preview MessageRef
	// writing is set while text is that of the newest reply, and textSeen once the chat has been shown any of it.
	writing, textSeen bool
	// outside is set once the model has read outside text. The preview then links nothing.
	outside bool
}

// showProgress starts the typing sign and the previews in the background.
func (t *turnRun) showProgress(ctx context.Context, address Address) *progress {
	p := &progress{store: t.store, turn: t.turn, address: address, language: t.speaker.Language, preview: MessageRef(t.turn.Preview)}
	if !t.origin.ShowsProgress {
		p.finish = p.currentPreview
		return p
	}
	adapter := t.platform.adapter
	p.watcher, _ = adapter.(Watcher)
	if p.previewer, _ = adapter.(Previewer); p.previewer == nil || t.platform.health.suspended() != nil {
		p.finish = p.currentPreview
		return p
	}
	p.rules = t.traits.previewsIn(address.Chat)
	ctx, stop := context.WithCancel(ctx)
	exited := make(chan struct{})
	start := time.AfterFunc(typingAfter, func() {
		defer close(exited)
		defer survivePanic(t.turn.Session)
		go func() {
			defer survivePanic(t.turn.Session)
			p.previewer.Typing(ctx, address)
		}()
		p.updateUntilDone(ctx)
	})
	p.finish = sync.OnceValue(func() MessageRef {
		stop()
		if start.Stop() || p.mayReplace(exited) {
			return p.currentPreview()
		}
		go func() { <-exited; t.discardPreview(p.currentPreview()) }()
		return ""
	})
	return p
}

// mayReplace reports whether the answer can take the preview's place. If a request
// that could overwrite it is still under way, the answer goes out as a new message.
func (p *progress) mayReplace(exited <-chan struct{}) bool {
	patience := updateWait
	if p.rules.Sequenced {
		if p.currentPreview() != "" {
			return true
		}
		patience = openWait
	}
	select {
	case <-exited:
		return true
	case <-time.After(patience):
		return false
	}
}

func (p *progress) currentPreview() MessageRef {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.preview
}

func (p *progress) observe(event agent.Event) {
	if p.watcher != nil {
		p.watcher.Watch(p.address, event)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Kind {
	case agent.TextGrew:
		p.text, p.tool, p.writing = event.Text, "", strings.TrimSpace(event.Text) != ""
		p.outside = p.outside || event.Outside
		p.textSeen = p.textSeen || p.writing && p.watcher != nil
	case agent.ToolStarted:
		p.tool, p.toolProgress = event.Call.Name, ""
	case agent.ToolProgressed:
		p.tool, p.toolProgress = event.Call.Name, event.Text
	case agent.ToolEnded:
		p.writing, p.textSeen, p.toolProgress = false, false, ""
		if text := strings.TrimSpace(p.text); agent.IsInterimAnswer(text) {
			p.interim, p.text = p.interim+text+"\n\n", ""
		}
	}
}

// withdraw keeps the newest reply out of the preview, unless the chat has begun to see it.
func (p *progress) withdraw() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.textSeen {
		p.text, p.writing = "", false
	}
	return !p.textSeen
}

// setSeen records whether the chat sees the newest reply, and returns what held before.
func (p *progress) setSeen(seen bool) (before bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, p.textSeen = p.textSeen, seen && p.writing
	return before
}

func (p *progress) markdown() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := strings.TrimSpace(p.interim + p.text)
	if p.tool == "" {
		return text
	}
	text += "\n\n" + toolRunning.In(p.language, phrase.Code(p.tool))
	if p.toolProgress != "" {
		text += " " + phrase.Code(p.toolProgress)
	}
	return strings.TrimSpace(text)
}

func (p *progress) unlinked(markdown string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.outside {
		return links.Unlink(markdown)
	}
	return markdown
}

// updateUntilDone keeps the preview up to date until ctx ends, or the platform keeps refusing it.
func (p *progress) updateUntilDone(ctx context.Context) {
	shown, shownAt, failures := "", time.Now(), 0
	for wait := previewAfter - typingAfter; pace.Sleep(ctx, wait); wait = previewEvery {
		markdown := p.markdown()
		lapsing := p.rules.RenewEvery > 0 && time.Since(shownAt) >= p.rules.RenewEvery
		if markdown == "" || markdown == shown && !lapsing {
			continue
		}
		switch err := p.update(ctx, markdown); {
		case err == nil:
			shown, shownAt, failures = markdown, time.Now(), 0
		case errors.Is(err, errPreviewsOff):
			return
		case !errors.Is(err, ErrSkipped) && !errors.As(err, new(*RateLimitError)):
			// A request that failed to open a preview may have posted one, and another try could leave two.
			if failures++; failures == maxPreviewFails || p.currentPreview() == "" && ctx.Err() == nil {
				slog.Warn("this turn shows no more previews", "session", p.turn.Session, "turn", p.turn.ID, "error", err)
				return
			}
		}
	}
}

// update opens the preview if need be, and shows markdown in it. Its requests
// outlive the turn's context, so that their effect on the chat is known.
func (p *progress) update(turnCtx context.Context, markdown string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(turnCtx), previewTimeout)
	defer cancel()
	if p.currentPreview() == "" {
		if err := p.open(ctx, turnCtx); err != nil {
			return err
		}
	}
	if turnCtx.Err() != nil {
		return nil
	}
	seenBefore := p.setSeen(true) // from now, as the request may take effect at any moment
	if !strings.HasPrefix(p.markdown(), markdown) {
		p.setSeen(seenBefore)
		return ErrSkipped // the text was withdrawn or replaced while the preview was opened
	}
	err := p.previewer.UpdatePreview(ctx, p.address, p.currentPreview(), p.unlinked(markdown))
	if errors.Is(err, ErrSkipped) {
		p.setSeen(seenBefore)
	}
	return err
}

func (p *progress) open(ctx, turnCtx context.Context) error {
	// The answer takes its preview's place, which must not be ahead of a message that still waits.
	if unsent, _, err := p.store.NextDelivery(ctx, p.turn.Session); err != nil || unsent.ID != 0 {
		return ErrSkipped
	}
	opening := ctx
	if p.rules.Sequenced {
		var cancel context.CancelFunc
		opening, cancel = context.WithTimeout(turnCtx, previewTimeout)
		defer cancel()
	}
	key := fmt.Sprintf("%x-%x-%x", p.turn.StartedAt.UnixMilli(), p.turn.ID, p.turn.Approvals)
	preview, err := p.previewer.OpenPreview(opening, p.address, key)
	if err != nil {
		return err
	}
	if preview == "" {
		return errPreviewsOff
	}
	// It is stored before it holds any text, so that no crash leaves a second copy of the answer.
	err = p.turn.SetPreview(ctx, string(preview))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.preview = preview
	return err
}

// discardPreview removes, in the background, a preview that no answer will replace.
func (t *turnRun) discardPreview(preview MessageRef) {
	t.platform.discardPreview(t.turn.Session, t.to, preview)
}

func (p *platform) discardPreview(session agent.SessionID, to store.Address, preview MessageRef) {
	previewer, ok := p.adapter.(Previewer)
	if !ok || preview == "" {
		return
	}
	go func() {
		defer survivePanic(session)
		ctx, cancel := context.WithTimeout(context.Background(), previewTimeout)
		defer cancel()
		address, err := resolveAddress(ctx, p.store, session, to)
		if err == nil {
			err = previewer.DiscardPreview(ctx, address, preview)
		}
		if err != nil {
			slog.Warn("a preview was left behind", "session", session, "error", err)
		}
	}()
}
