package feature

import (
	"context"
	"errors"
	"time"

	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

// ErrNotWaiting means that a review has been decided, or has expired.
var ErrNotWaiting = errors.New("it no longer waits")

// Reviews are one kind of thing that waits for an admin's decision. The web console shows them in Waiting.
type Reviews struct {
	// Name is a word for the console's paths.
	Name  string
	Title phrase.Phrase
	Count func(ctx context.Context) (int, error)
	// List returns the oldest, worded in "en" or "zh".
	List func(ctx context.Context, language string, limit int) ([]Review, error)
	// Undoable returns the latest changes that decisions have made, each with a choice that takes it back. It may be nil.
	Undoable func(ctx context.Context, language string, limit int) ([]Review, error)
	// File returns one of a review's Files, or ErrNotWaiting.
	File func(ctx context.Context, id int64, name string) (agent.SessionID, []byte, error)
	// Decide carries out and audits an operator's choice, and says in plain text what came of it. It may give ErrNotWaiting.
	Decide func(ctx context.Context, id int64, choice, operator, language string) (string, error)
}

// Review is one thing to decide. All its texts are plain.
type Review struct {
	ID        int64
	Subject   string
	Session   agent.SessionID
	Speaker   agent.Speaker
	ExpiresAt time.Time
	// Remarks say what to look out for.
	Remarks  []string
	Passages []Passage
	// Files name what cannot be shown as text.
	Files   []string
	Choices []Choice
}

// Passage is someone else's text, to be shown literally. Its JSON is a stored format.
type Passage struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Choice is a button. Name is what Decide is given.
type Choice struct {
	Name, Label string
	Refuses     bool
}
