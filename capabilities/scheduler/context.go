package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	// historySkill is pinned for a run that starts small. The gate leaves it out where access forbids it.
	historySkill = "cap_history"

	keptAnswers     = 3
	keptAnswerBytes = 2 << 10
)

// loadAnswers reads the schedule's last answers from the chat's history, so that erasing them there is enough.
func (r *run) loadAnswers(ctx context.Context) error {
	q := r.table.Read(ctx)
	if _, err := store.Found(q.Row(`SELECT answers FROM schedules WHERE id = $1`, r.ID).Scan(store.AsJSON(&r.answerIDs))); err != nil {
		return err
	}
	for _, id := range r.answerIDs {
		var answer pastAnswer
		kept, err := store.Found(q.Row(`SELECT body, created_at FROM messages WHERE id = $1`, id).Scan(store.AsJSON(&answer.Message), store.AsTime(&answer.at)))
		if err != nil {
			return err
		} else if kept {
			r.answers = append(r.answers, answer)
		}
	}
	return nil
}

type pastAnswer struct {
	agent.Message
	at time.Time
}

// request is the header and the prompt, as a person's message has them.
func (r *run) request() string {
	who := bots.Label(r.Speaker)
	if r.Speaker.Admin {
		who += ", admin"
	}
	return r.Header(who+", "+r.remark()) + "\n" + r.Message.Text
}

// input is all that a run which starts small is told. The prompt comes first, since a long input loses its end.
func (r *run) input() string {
	sections := []string{r.request()}
	if r.change != nil {
		sections = append(sections, r.change.describe())
	}
	for _, answer := range r.answers {
		sections = append(sections, fmt.Sprintf("[What this schedule posted %s ago:]\n%s",
			phrase.Duration(time.Since(answer.at).Round(time.Minute)), phrase.Block(plaintext.CutBytes(answer.Text, keptAnswerBytes))))
	}
	return strings.Join(sections, "\n\n")
}

// record has the prompt and the answer join the chat's history, without the steps between them.
func (r *run) record(ending *store.Ending) func(*store.Tx) error {
	answer := agent.Message{Role: agent.RoleAssistant, Text: ending.Replies[0].Markdown}
	if ending.Answer != nil {
		answer.Text, answer.OnlyFrom = ending.Answer.Text, ending.Answer.OnlyFrom
	}
	ending.Record = []agent.Message{{Role: agent.RoleUser, Text: r.request(), OnlyFrom: answer.OnlyFrom}, answer}
	return func(t *store.Tx) error {
		var id int64
		// A task of the same chat may have stored a newer message meanwhile, which is withheld.
		if err := t.Row(`SELECT MAX(id) FROM messages WHERE session = $1 AND NOT withheld`, r.Message.Session).Scan(&id); err != nil {
			return err
		}
		ids := append(slices.Clip(r.answerIDs), id)
		return t.Exec(`UPDATE schedules SET answers = $2 WHERE id = $1`, r.ID, store.AsJSON(ids[max(0, len(ids)-keptAnswers):]))
	}
}
