package bots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"skillgate/internal/pace"
	"skillgate/internal/store"
)

const (
	// statusAfter lets the answer of the turn that began this one arrive first, if it is quick.
	statusAfter = 500 * time.Millisecond
	statusEvery = 2 * time.Second
)

// StatusShower is an adapter that can keep one message with buttons up to date. It is best effort.
type StatusShower interface {
	// ShowStatus posts a short message, or edits the one that it Replaces, and returns a reference that Send
	// can replace and a Previewer can discard. It never waits for a rate limit: it returns ErrSkipped.
	ShowStatus(ctx context.Context, message Outbound) (MessageRef, error)
}

// statusMessage keeps the message of a turn whose origin has a Status. Its reference is stored as the turn's preview.
// Its links are not judged, so the origin gives a model's words as plain text.
type statusMessage struct {
	run     *turnRun
	shower  StatusShower // nil if nothing is shown
	address Address
	// stop ends the updates, and waits for one that is under way. ref may be read after it.
	stop     func()
	ref      MessageRef
	shown    string
	failures int
}

func (t *turnRun) showStatus(ctx context.Context, address Address) *statusMessage {
	s := &statusMessage{run: t, address: address, ref: MessageRef(t.turn.Preview), stop: func() {}}
	if s.shower, _ = t.platform.adapter.(StatusShower); s.shower == nil || t.origin.Status == nil {
		s.shower = nil
		return s
	}
	ctx, cancel := context.WithCancel(ctx)
	var updates sync.WaitGroup
	updates.Go(func() {
		defer survivePanic(t.turn.Session)
		// A crash may have come between the post and its record. Posted again under its key, the message is found, however soon the turn ends.
		if s.ref == "" && t.turn.Tries > 0 {
			s.update(ctx, false)
		}
		for wait := statusAfter; pace.Sleep(ctx, wait); wait = statusEvery {
			s.update(ctx, false)
		}
	})
	s.stop = func() { cancel(); updates.Wait() }
	return s
}

// update shows the turn's present status. Its requests outlive the turn's context, so that their effect on the chat is known.
func (s *statusMessage) update(ctx context.Context, waiting bool) {
	t := s.run
	if s.shower == nil || s.failures >= maxPreviewFails || t.platform.health.suspended() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), previewTimeout)
	defer cancel()
	markdown, buttons := t.origin.Status(waiting)
	if markdown == s.shown {
		return
	}
	ref, err := s.shower.ShowStatus(ctx, Outbound{
		Key: fmt.Sprintf("s%x-%x", t.turn.StartedAt.UnixMilli(), t.turn.ID), Kind: KindNotice, To: s.address,
		Markdown: markdown, NoLinkPreview: true, Buttons: buttons, Language: t.speaker.Language, Replaces: s.ref,
	})
	if err == nil && ref != s.ref {
		s.ref = ref
		err = t.turn.SetPreview(ctx, string(ref))
	}
	switch {
	case err == nil:
		s.shown, s.failures = markdown, 0
	case !errors.Is(err, ErrSkipped) && !errors.Is(err, store.ErrTurnEnded):
		s.failures++
		slog.Warn("a turn's status was not shown", "session", t.turn.Session, "turn", t.turn.ID, "error", err)
	}
}

// lastStatus takes the place of the status message in the turn's last commit, so that no crash leaves its buttons.
func (t *turnRun) lastStatus(ref MessageRef) store.Outgoing {
	markdown, _ := t.origin.Status(false)
	message := t.outgoing(KindNotice, markdown)
	message.Replaces = string(ref)
	return message
}
