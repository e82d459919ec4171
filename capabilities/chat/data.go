package chat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var data = store.Data{
	Tables: []store.Table{{Name: "questions", Person: "asker"}, {Name: "question_answers", Person: "person"}},
	ExportSession: func(q store.Queries, session agent.SessionID) (store.Sections, error) {
		return export(q, "", `session = $1`, string(session))
	},
	ExportPerson: func(q store.Queries, h store.PersonSummary) (store.Sections, error) {
		who := h.Person.String()
		return export(q, who, `asker = $1 OR id IN (SELECT question_id FROM question_answers WHERE person = $1)`, who)
	},
	Title: phrase.Phrase{En: "Questions and answers", Zh: "提问与回答"}, Unit: "question(s) and answer(s)",
	Count: func(q store.Queries, h store.PersonSummary, _ store.Scope) (n int, err error) {
		err = q.Row(`SELECT (SELECT COUNT(*) FROM questions WHERE asker = $1) + (SELECT COUNT(*) FROM question_answers WHERE person = $1 AND answer <> '')`,
			h.Person.String()).Scan(&n)
		return n, err
	},
	Texts:       texts,
	Unquote:     unquote,
	ErasePerson: erasePerson,
	Forgotten:   func(t *store.Tx, session agent.SessionID) error { return deleteWhere(t, `session = $1`, session) },
	// A day is time enough for the turn that gets the answers.
	Prune: func(ctx context.Context, s *store.Store, now time.Time) error {
		return s.WriteLazily(ctx, func(t *store.Tx) error {
			return deleteWhere(t, `closed_at BETWEEN 1 AND $1 AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.id = questions.turn_id)`, now.Add(-24*time.Hour))
		})
	},
}

// export has all answers, or only one person's.
func export(q store.Queries, person, condition, arg string) (store.Sections, error) {
	type record struct {
		Session agent.SessionID `json:"session"`
		ID      int64           `json:"id"`
		Asker   *agent.Speaker  `json:"asker,omitempty"`
		Text    string          `json:"question"`
		Options []string        `json:"options,omitempty"`
		Until   time.Time       `json:"until"`
		Closed  bool            `json:"closed"`
		Answers []answer        `json:"answers"`
	}
	questions, err := questionsWhere(q, condition+` ORDER BY id`, arg)
	records := make([]record, len(questions))
	for i := 0; err == nil && i < len(questions); i++ {
		question, r := questions[i], &records[i]
		*r = record{Session: question.Session, ID: question.ID, Text: question.Text, Options: question.Options, Until: question.ClosesAt, Closed: question.Closed}
		if person == "" || person == agent.PersonOf(question.Session, question.Asker) {
			r.Asker = &question.Asker
		}
		r.Answers, err = answersTo(q, question.ID)
		r.Answers = slices.DeleteFunc(r.Answers, func(a answer) bool { return person != "" && a.Person != person })
	}
	return store.Sections{"questions": records}, err
}

// texts are the questions, and the answers that people worded themselves.
func texts(q store.Queries, session agent.SessionID, person string) (all []store.Text, err error) {
	questions, err := questionsWhere(q, `session = $1`, session)
	for i := 0; err == nil && i < len(questions); i++ {
		question := questions[i]
		all = append(all, store.Text{Text: question.Text, Goes: agent.PersonOf(session, question.Asker) == person})
		var answers []answer
		if len(question.Options) == 0 {
			answers, err = answersTo(q, question.ID)
		}
		for _, a := range answers {
			all = append(all, store.Text{Text: a.Text, Goes: a.Person == person})
		}
	}
	return all, err
}

func deleteWhere(t *store.Tx, condition string, arg any) error {
	return errors.Join(
		t.Exec(`DELETE FROM question_answers WHERE question_id IN (SELECT id FROM questions WHERE `+condition+`)`, arg),
		t.Exec(`DELETE FROM questions WHERE `+condition, arg))
}

// unquote removes a person's lines from the reports that other people's turns were given.
func unquote(ctx context.Context, s *store.Store, who store.Person) error {
	return errors.Join(eraseInInbox(ctx, s, who), eraseInHistory(ctx, s, who))
}

// erasePerson unquotes once more when their answers are gone, since a question may have closed meanwhile.
func erasePerson(ctx context.Context, s *store.Store, f store.PersonData) error {
	if _, err := s.WriteOne(ctx, `DELETE FROM question_answers WHERE person = $1`, f.Person.String()); err != nil {
		return err
	}
	if err := unquote(ctx, s, f.Person); err != nil {
		return err
	}
	return s.Write(ctx, func(t *store.Tx) error { return deleteWhere(t, `asker = $1`, f.Person.String()) })
}

// holder is a row of the inbox or the history that may hold a report.
type holder[T any] struct {
	id      int64
	session agent.SessionID
	body    T
}

func holders[T any](ctx context.Context, s *store.Store, table string, who store.Person) ([]holder[T], error) {
	in := who.Everywhere()
	return store.Collect(s.Browse(ctx), func(h *holder[T]) []any { return []any{&h.id, &h.session, store.AsJSON(&h.body)} },
		`SELECT id, session, body FROM `+table+` WHERE `+in.Sessions+` AND body LIKE $2`, in.Arg, "%"+answersHeading+"%"+lineOf(who.ID)+"%")
}

func withoutLinesOf(who store.Person, text string) string {
	theirs := func(line string) bool { return strings.HasPrefix(line, lineOf(who.ID)) }
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), theirs), "\n")
}

func eraseInInbox(ctx context.Context, s *store.Store, who store.Person) error {
	rows, err := holders[store.Incoming](ctx, s, "inbox", who)
	for i := 0; err == nil && i < len(rows); i++ {
		rows[i].body.Text = withoutLinesOf(who, rows[i].body.Text)
		_, err = s.WriteOne(ctx, `UPDATE inbox SET body = $2 WHERE id = $1 AND body <> '{}'`, rows[i].id, store.AsJSON(rows[i].body))
	}
	return err
}

func eraseInHistory(ctx context.Context, s *store.Store, who store.Person) error {
	rows, err := holders[agent.Message](ctx, s, "messages", who)
	for i := 0; err == nil && i < len(rows); i++ {
		row := rows[i]
		row.body.Text = withoutLinesOf(who, row.body.Text)
		err = s.Write(ctx, func(t *store.Tx) error {
			return errors.Join(
				t.LockHistory(row.session),
				t.Exec(`UPDATE messages SET body = $2 WHERE id = $1`, row.id, store.AsJSON(row.body)),
				s.TellChanged(t, row.session, store.EntryID{Source: store.SourceMessage, ID: row.id}, false),
				t.DropSummaryOf(row.session, []int64{row.id}))
		})
	}
	return err
}
