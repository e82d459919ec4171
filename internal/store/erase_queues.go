package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"time"

	"skillgate/agent"
)

// eraseInInbox removes what is being erased from the inbox messages that reply to it or name it.
func (e *quotations) eraseInInbox(ctx context.Context) error {
	var changed []int64
	err := e.store.Browse(ctx).Each(func(row Scanner) error {
		var id int64
		var message Incoming
		err := row.Scan(&id, AsJSON(&message))
		if !slices.ContainsFunc(e.replies, func(r reply) bool { return r.id == id }) && e.rewriteIncoming(&message) {
			changed = append(changed, id)
		}
		return err
	}, `SELECT id, body FROM inbox WHERE session = $1 AND body <> '{}'`, e.selection.Session)
	if err != nil {
		return err
	}
	return e.store.editInbox(ctx, changed, func(message *Incoming) { e.rewriteIncoming(message) })
}

func (e *quotations) rewriteIncoming(message *Incoming) (changed bool) {
	text, quote := message.Text, message.Quote
	message.Text = e.fileNames.Redact(text, message.ReceivedAt)
	isTheirs := func(attachment Attachment) bool { return e.person != "" && attachment.Owner == e.person }
	broughtTheirs := slices.ContainsFunc(message.Attachments, isTheirs)
	if broughtTheirs || quote != (Quote{}) && e.isErasedQuote(quote, message.ReceivedAt) {
		message.Quote = Quote{}
		message.Attachments = slices.DeleteFunc(message.Attachments, func(attachment Attachment) bool {
			return isTheirs(attachment) || slices.ContainsFunc(e.files, func(file SentFile) bool { return file.Ref == attachment.Ref })
		})
	}
	return broughtTheirs || message.Text != text || message.Quote != quote
}

func (s *Store) editInbox(ctx context.Context, ids []int64, edit func(*Incoming)) error {
	return InBatches(ctx, s, ids, func(t *Tx, ids []int64) error {
		for _, id := range ids {
			var message Incoming
			exists, err := Found(t.Row(`SELECT body FROM inbox WHERE id = $1 AND body <> '{}'`, id).Scan(AsJSON(&message)))
			if exists {
				edit(&message)
				err = t.Exec(`UPDATE inbox SET body = $2 WHERE id = $1 AND body <> '{}'`, id, AsJSON(message))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// queuedMessage is an outbox row, with the turn that queued it.
type queuedMessage struct {
	Delivery
	turn int64
}

// eraseInOutbox empties the outbox messages that quote what is being erased. An answer that has yet to be sent only loses those words.
func (e *quotations) eraseInOutbox(ctx context.Context) error {
	queued, err := Collect(e.store.Browse(ctx), func(m *queuedMessage) []any { return append(deliveryFields(&m.Delivery), &m.turn) },
		`SELECT `+deliveryColumns+`, turn_id FROM outbox WHERE session = $1 AND body <> '{}'`, e.selection.Session)
	if err != nil {
		return err
	}
	var emptied []int64
	var redacted []Delivery
	for _, m := range queued {
		holdsFile, err := e.holdsErasedFile(ctx, m.Delivery)
		if err != nil {
			return err
		}
		text := e.words.Redact(m.Markdown, m.QueuedAt)
		if e.listing[m.turn] {
			text = erasedAnswer
		}
		switch unsent := !m.Done && m.NextPart == ""; {
		case holdsFile, m.turn == 0 && e.listed.Holds(m.Markdown, m.QueuedAt):
			emptied = append(emptied, m.ID)
		case unsent && text != m.Markdown:
			m.Markdown, m.Mentions = text, nil
			redacted = append(redacted, m.Delivery)
		case text != m.Markdown, m.Done && e.words.Holds(m.Markdown, m.QueuedAt):
			emptied = append(emptied, m.ID)
		}
	}
	if err := e.store.emptyBodies(ctx, nil, emptied); err != nil {
		return err
	}
	return InBatches(ctx, e.store, redacted, func(t *Tx, messages []Delivery) (err error) {
		for i := 0; err == nil && i < len(messages); i++ {
			err = t.Exec(`UPDATE outbox SET body = $2 WHERE id = $1 AND body <> '{}'`, messages[i].ID, AsJSON(messages[i].Outgoing))
		}
		return err
	})
}

// holdsErasedFile reports whether a message names an erased file, or still has a copy of one or of an erased passage.
func (e *quotations) holdsErasedFile(ctx context.Context, d Delivery) (bool, error) {
	switch {
	case d.File == "":
		return false, nil
	case e.isErasedPath(d.File) || e.words.Redact(d.File, d.QueuedAt) != d.File:
		return true, nil
	case d.Done && !d.Failed || !slices.ContainsFunc(e.files, func(file SentFile) bool { return file.Size == d.FileBytes }):
		return false, nil
	}
	digest := sha256.New()
	_, err := io.Copy(digest, e.store.OpenFile(ctx, d))
	if stored, err := Found(err); !stored { // it has just been delivered
		return false, err
	}
	sum := hex.EncodeToString(digest.Sum(nil))
	return slices.ContainsFunc(e.files, func(file SentFile) bool { return file.SHA256 == sum }), nil
}

// eraseDerived empties what may have been made from one of the files.
func (e *quotations) eraseDerived(ctx context.Context) error {
	since, filesGo := e.since[agent.QuotesAnyFile]
	if !filesGo {
		return nil
	}
	return e.store.eraseDerived(ctx, e.selection.Session, since)
}

func (s *Store) eraseDerived(ctx context.Context, session agent.SessionID, since time.Time) (err error) {
	for _, data := range s.data {
		if data.EraseDerived != nil {
			err = errors.Join(err, data.EraseDerived(ctx, s, session, since))
		}
	}
	return err
}

// EraseNotices empties a session's messages that no turn sent, and whose Markdown has a name as code.
func (s *Store) EraseNotices(ctx context.Context, session agent.SessionID, name string) error {
	ids, err := Column[int64](s.Read(ctx), `SELECT id FROM outbox WHERE session = $1 AND turn_id = 0 AND body LIKE $2`, session, "%`"+name+"`%")
	return errors.Join(err, s.emptyBodies(ctx, nil, ids))
}

// eraseForwardedQuestions empties the requests for approval that a session sent to private chats up to a time.
// One for an admin names the session, and one for a schedule's creator has it as its Fallback.
func (s *Store) eraseForwardedQuestions(ctx context.Context, session agent.SessionID, until time.Time) error {
	ids, err := Column[int64](s.Browse(ctx), `
		SELECT id FROM outbox WHERE queued_at <= $2 AND turn_id = 0 AND body LIKE '%"kind":"question"%' 
			AND (body <> replace(body, $1, '') OR body <> replace(body, $3, ''))`, "`"+string(session)+"`", until, `"fallback":{"session":"`+string(session)+`"`)
	if err != nil {
		return err
	}
	return s.emptyBodies(ctx, nil, ids)
}
