package store

import (
	"context"
	"slices"
	"strings"

	"skillgate/agent"
)

// ReplaceButtons queues a text in place of each delivered message that has a button with a command, except in the spared sessions.
func (s *Store) ReplaceButtons(ctx context.Context, command string, spared []agent.SessionID, markdown func(language string) string) error {
	shown, err := Collect(s.Browse(ctx), func(d *Delivery) []any { return append(deliveryFields(d), &d.Ref) },
		`SELECT `+deliveryColumns+`, ref FROM outbox WHERE ref <> '' AND done_at > 0 AND body LIKE $1 ORDER BY id`, `%"command":"`+command+`"%`)
	for _, d := range shown {
		if err != nil || slices.Contains(spared, d.Session) || !slices.ContainsFunc(d.Buttons, func(b Button) bool { return b.Command == command }) {
			continue
		}
		err = s.Write(ctx, func(t *Tx) error {
			if first, err := t.Changes(`UPDATE outbox SET ref = '' WHERE id = $1 AND ref <> ''`, d.ID); !first {
				return err
			}
			return t.Enqueue(Outgoing{Session: d.Session, To: d.To, Markdown: markdown(d.Language), Replaces: d.Ref, Origin: Origin{Language: d.Language}})
		})
	}
	return err
}

// ShownWith returns the platform's reference to a session's delivered message that starts with some Markdown
// and has a button with a command. It is empty if there is none.
func (q Queries) ShownWith(session agent.SessionID, command, start string) (ref string, err error) {
	shown, err := Collect(q, func(d *Delivery) []any { return append(deliveryFields(d), &d.Ref) },
		`SELECT `+deliveryColumns+`, ref FROM outbox WHERE session = $1 AND done_at > 0 AND ref <> '' AND body LIKE $2`, session, `%"command":"`+command+`"%`)
	for _, d := range shown {
		if strings.HasPrefix(d.Markdown, start) {
			ref = d.Ref
		}
	}
	return ref, err
}
