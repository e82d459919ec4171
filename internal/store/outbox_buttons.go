package store

import (
	"context"
	"slices"

	"skillgate/agent"
)

// ReplaceButtons queues a text in place of each delivered message that has a button with a command, except in the spared sessions.
func (s *Store) ReplaceButtons(ctx context.Context, command string, spared []agent.SessionID, markdown func(language string) string) error {
	return s.Write(ctx, func(t *Tx) error {
		shown, err := Collect(t.Queries, func(d *Delivery) []any { return append(deliveryFields(d), &d.Ref) },
			`SELECT `+deliveryColumns+`, ref FROM outbox WHERE ref <> '' AND done_at > 0 AND body LIKE $1 ORDER BY id`, `%"command":"`+command+`"%`)
		for i := 0; err == nil && i < len(shown); i++ {
			d := shown[i]
			if slices.Contains(spared, d.Session) || !slices.ContainsFunc(d.Buttons, func(b Button) bool { return b.Command == command }) {
				continue
			}
			if err = t.Exec(`UPDATE outbox SET ref = '' WHERE id = $1`, d.ID); err == nil {
				err = t.Enqueue(Outgoing{Session: d.Session, To: d.To, Markdown: markdown(d.Language), Replaces: d.Ref, Origin: Origin{Language: d.Language}})
			}
		}
		return err
	})
}
