// Package bots carries messages between chat platforms and the agent: it
// admits and stores what arrives, answers chat commands, runs each session's
// turns in order, and delivers the answers.
package bots

import (
	"context"
	"io"
	"time"

	"skillgate/agent"
)

// Adapter connects one platform. All its methods may be called at once, and
// none of its errors holds a secret.
type Adapter interface {
	Platform() agent.Platform

	// Listen blocks until ctx ends, reconnecting for as long as it takes; it may
	// be called again afterwards. It returns an error only for what trying again
	// cannot mend, such as rejected credentials.
	Listen(ctx context.Context, receiver Receiver) error

	// Send makes one attempt at one platform message: the part of message that
	// cursor points at, the first for "". It returns the cursor of the next part,
	// or "" after the last, also beside ErrUnconfirmed and ErrUndeliverable, so
	// that the later parts still go. Cursors are stored, so they hold in another
	// process. Send waits for the platform's rate limits, and resends refused
	// markup as plain text, but never retries otherwise.
	Send(ctx context.Context, message Outbound, cursor string) (next string, err error)
}

// Receiver takes what an adapter receives.
type Receiver interface {
	// Accept returns nil once the messages are stored, or were found to be
	// duplicates or unwanted. Only then may the platform be acknowledged.
	Accept(ctx context.Context, messages ...Inbound) error
	// AcceptPress is Accept for one press of a button. toast is a short line of plain
	// text for the one who pressed, or empty. The full reply comes through Send.
	AcceptPress(ctx context.Context, press Inbound) (toast string, err error)
	// AcceptInvitation asks the admins about a new group. It returns nil once the request is stored, or was found needless.
	AcceptInvitation(ctx context.Context, invitation Invitation) error
	// Recall returns nil once the message that had this Inbound.ID is hidden. Only then may the platform be acknowledged.
	Recall(ctx context.Context, chat, id string) error
	// ChatMoved records, durably, that a chat goes on under a new id.
	ChatMoved(ctx context.Context, from, to string) error
	// Exclusively runs work on one node at a time: it waits for its turn, and
	// starts work again after losing it. It returns when ctx ends or work fails.
	Exclusively(ctx context.Context, work func(ctx context.Context) error) error
	// Health reports each completed poll or pong with nil, and each failure with
	// its cause. The platform counts as ready for validFor after a nil; zero is
	// until further notice, as for a webhook.
	Health(err error, validFor time.Duration)
}

// Previewer is an adapter that can show a turn's progress. All of it is best effort.
type Previewer interface {
	// Typing shows that the bot is at work until ctx ends, then tidies up and returns.
	Typing(ctx context.Context, to Address)
	// OpenPreview makes a place for the growing answer, with none of its text
	// yet. key is the same for every try of a turn. The result is stored, so it
	// holds in another process. An empty one means that previews are off.
	OpenPreview(ctx context.Context, to Address, key string) (MessageRef, error)
	// UpdatePreview is called a few times a second while the text changes. It never
	// waits for a rate limit: it returns ErrSkipped, and is asked again.
	UpdatePreview(ctx context.Context, to Address, preview MessageRef, markdown string) error
	// DiscardPreview removes a preview that no answer will replace.
	DiscardPreview(ctx context.Context, to Address, preview MessageRef) error
}

// Watcher is an adapter that wants every event of a turn as it happens. Watch must not block.
type Watcher interface {
	Watch(to Address, event agent.Event)
}

// Fetcher is an adapter whose messages can have attachments.
type Fetcher interface {
	// Fetch opens an attachment by its Ref. Past the platform's own limit it fails with a DownloadLimit.
	Fetch(ctx context.Context, ref string) (io.ReadCloser, error)
}
