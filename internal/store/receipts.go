package store

import (
	"context"
	"fmt"
	"time"

	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

// RemovedRetention is how long the removal of a note or a schedule can be taken back.
const RemovedRetention = 7 * 24 * time.Hour

var takeBackLabel = phrase.Phrase{En: "Take back", Zh: "撤销"}

// Receipt tells a chat of a lasting change that the model made after outside text. It is
// queued in the commit of the change, and belongs to no turn, so /stop does not drop it.
type Receipt struct {
	Caller agent.Caller
	// Sentence is the Markdown above Text, which is shown literally.
	Sentence func(id int64) string
	Text     string
	// TakeBack is the chat command of the button, which the id follows.
	TakeBack string
}

// ReceiptsFor returns the receipt if the caller's change needs one.
func ReceiptsFor(caller agent.Caller, sentence func(id int64) string, text, takeBack string) []Receipt {
	if !caller.Outside {
		return nil
	}
	return []Receipt{{Caller: caller, Sentence: sentence, Text: text, TakeBack: takeBack}}
}

func (t *Tx) SendReceipts(id int64, receipts []Receipt) error {
	var messages []Outgoing
	for _, r := range receipts {
		speaker := r.Caller.Speaker
		messages = append(messages, Outgoing{
			Session: r.Caller.ChatSession(), Markdown: r.Sentence(id) + "\n" + phrase.Block(phrase.Visible(r.Text)),
			Buttons: []Button{{Label: takeBackLabel.In(speaker.Language), Command: fmt.Sprint(r.TakeBack, " ", id)}},
			Origin:  Origin{Speaker: speaker.ID, Language: speaker.Language},
		})
	}
	return t.Enqueue(messages...)
}

// ChangeWithReceipts runs a statement about the row with an id, and reports whether it changed that.
func (s *Store) ChangeWithReceipts(ctx context.Context, id int64, receipts []Receipt, query string, args ...any) (changed bool, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		if changed, err = t.Changes(query, args...); !changed {
			return err
		}
		return t.SendReceipts(id, receipts)
	})
	return changed, err
}
