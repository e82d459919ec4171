package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

const maxOpenQuestions = 20

var (
	errTooManyQuestions = fmt.Errorf("this chat has %d open questions, which is the most: their askers can close them with /questions", maxOpenQuestions)
	errClosed           = errors.New("the question is not open")
	errNotAsked         = errors.New("the question is for other people")
)

// Question is what a chat has been asked. Its JSON is a stored format.
type Question struct {
	ID       int64           `json:"-"`
	Session  agent.SessionID `json:"-"`
	Turn     int64           `json:"-"`
	ClosesAt time.Time       `json:"-"`
	Closed   bool            `json:"-"`
	// Pressed is the bots.MessageRef of its message, or empty until a button is pressed.
	Pressed string `json:"-"`

	Asker   agent.Speaker `json:"asker"`
	Text    string        `json:"question"`
	Options []string      `json:"options,omitempty"`
	// Everyone lets anyone in the chat answer. GroupSize then says how many they are, or is zero if that is not known.
	Everyone  bool `json:"everyone,omitempty"`
	GroupSize int  `json:"group_size,omitempty"`
	// Awaited is set if Turn is a side turn, which waits for the answers.
	Awaited bool `json:"awaited,omitempty"`
	// Outside is set if the model wrote it after outside text.
	Outside bool `json:"outside,omitempty"`
	// Skills were pinned for the turn that asked, and so are for the one that gets the answers.
	Skills []string `json:"skills,omitempty"`
}

// answer is what one person has said. Text is empty while they have said nothing.
type answer struct {
	Person string `json:"person"`
	Name   string `json:"name,omitempty"`
	Text   string `json:"answer,omitempty"`
}

func (a answer) userID() string {
	_, id, _ := strings.Cut(a.Person, ":")
	return id
}

// Questions is the questions in a store.
type Questions struct{ *store.Store }

func questionsWhere(q store.Queries, condition string, args ...any) ([]Question, error) {
	return store.Collect(q, func(q *Question) []any {
		return []any{&q.ID, &q.Session, &q.Turn, store.AsTime(&q.ClosesAt), &q.Closed, &q.Pressed, store.AsJSON(q)}
	}, `SELECT id, session, turn_id, closes_at, closed_at > 0, pressed, body FROM questions WHERE `+condition, args...)
}

func answersTo(q store.Queries, id int64) ([]answer, error) {
	return store.Collect(q, func(a *answer) []any { return []any{&a.Person, &a.Name, &a.Text} },
		`SELECT person, name, answer FROM question_answers WHERE question_id = $1 ORDER BY name, person`, id)
}

// Add stores a question for some people, and queues its message in the same commit. A turn that
// repeats the call, as after a crash, gets its first question back, even if that has closed since.
func (s Questions) Add(ctx context.Context, question Question, people []agent.Speaker, message store.Notice) (added Question, err error) {
	err = s.Write(ctx, func(t *store.Tx) error {
		if err := t.Serialize("questions:" + string(question.Session)); err != nil {
			return err
		}
		others, err := questionsWhere(t.Queries, `session = $1 AND (closed_at = 0 OR turn_id = $2 AND turn_id <> 0)`, question.Session, question.Turn)
		if err != nil {
			return err
		}
		open := 0
		for _, added = range others {
			if repeated, err := question.repeats(t.Queries, added, people); repeated || err != nil {
				return err
			}
			if !added.Closed {
				open++
			}
		}
		if open >= maxOpenQuestions {
			return errTooManyQuestions
		}
		added = question
		if added.ID, err = insert(t, question, people); err != nil {
			return err
		}
		t.WakeAt(question.ClosesAt)
		if question.Awaited {
			err = t.AwaitMessage(question.Turn, question.ClosesAt)
		}
		return errors.Join(err, t.Enqueue(message(added.ID)))
	})
	return added, err
}

func (q Question) repeats(queries store.Queries, earlier Question, people []agent.Speaker) (bool, error) {
	if q.Turn == 0 || q.Turn != earlier.Turn || q.Text != earlier.Text || q.Everyone != earlier.Everyone || !slices.Equal(q.Options, earlier.Options) {
		return false, nil
	}
	asked, err := answersTo(queries, earlier.ID)
	return q.Everyone || slices.Equal(sortedIDs(asked, answer.userID), sortedIDs(people, func(p agent.Speaker) string { return p.ID })), err
}

func sortedIDs[T any](people []T, id func(T) string) (ids []string) {
	for _, person := range people {
		ids = append(ids, id(person))
	}
	slices.Sort(ids)
	return ids
}

func insert(t *store.Tx, q Question, people []agent.Speaker) (id int64, err error) {
	err = t.Row(`INSERT INTO questions (session, asker, turn_id, body, closes_at) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
		q.Session, agent.PersonOf(q.Session, q.Asker), q.Turn, store.AsJSON(q), q.ClosesAt).Scan(&id)
	for i := 0; err == nil && i < len(people); i++ {
		err = t.Exec(`INSERT INTO question_answers (question_id, session, person, name) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			id, q.Session, agent.PersonOf(q.Session, people[i]), people[i].Name)
	}
	return id, err
}

// lock holds an open question's row until the commit, so that answers and its closing come one after
// another. It records the message that was pressed, if any.
func (q *Question) lock(t *store.Tx, pressed string) error {
	open, err := store.Found(t.Row(`UPDATE questions SET pressed = COALESCE(NULLIF($2, ''), pressed) WHERE id = $1 AND closed_at = 0 RETURNING pressed`,
		q.ID, pressed).Scan(&q.Pressed))
	if !open && err == nil {
		return errClosed
	}
	return err
}

// given is an answer as it arrives. key is its message's, and pressed the message whose button gave it, if any.
type given struct {
	from               agent.Speaker
	text, key, pressed string
}

// record stores an answer in place of the person's earlier one, and closes the question if none is missing
// then. A message that is delivered again changes nothing. It fails with errClosed or errNotAsked.
func (s Questions) record(ctx context.Context, q Question, g given) error {
	return s.Write(ctx, func(t *store.Tx) error {
		if isNew, err := t.MarkHandled(g.key, q.Session); !isNew {
			return err
		}
		if err := q.lock(t, g.pressed); err != nil {
			return err
		}
		query := `UPDATE question_answers SET name = COALESCE(NULLIF($4, ''), name), answer = $5 WHERE question_id = $1 AND session = $2 AND person = $3`
		if q.Everyone {
			query = `INSERT INTO question_answers (question_id, session, person, name, answer) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (question_id, person) DO UPDATE SET name = COALESCE(NULLIF($4, ''), question_answers.name), answer = $5`
		}
		if err := t.MustChange(errNotAsked, query, q.ID, q.Session, agent.PersonOf(q.Session, g.from), g.from.Name, g.text); err != nil {
			return err
		}
		var people, answered int
		err := t.Row(`SELECT COUNT(*), COUNT(NULLIF(answer, '')) FROM question_answers WHERE question_id = $1`, q.ID).Scan(&people, &answered)
		if err != nil || answered < people || q.Everyone && (q.GroupSize == 0 || answered < q.GroupSize) {
			return err
		}
		return q.finish(t, allAnswered)
	})
}

// close fails with errClosed for all but the first of its callers.
func (s Questions) close(ctx context.Context, q Question, why string) error {
	return s.Write(ctx, func(t *store.Tx) error {
		if err := q.lock(t, ""); err != nil {
			return err
		}
		return q.finish(t, why)
	})
}

// finish closes a locked question, and hands its answers to the side turn that waits for them, or else to a new turn.
func (q Question) finish(t *store.Tx, why string) error {
	answers, err := answersTo(t.Queries, q.ID)
	if err != nil {
		return err
	}
	if err := t.Exec(`UPDATE questions SET closed_at = $2 WHERE id = $1`, q.ID, t.Now); err != nil {
		return err
	}
	if q.Pressed == "" {
		if q.Pressed, err = t.ShownWith(q.Session, q.closeButton("").Command, q.heading(q.mark())); err != nil {
			return err
		}
	}
	r := result{q, answers}
	if q.Pressed != "" {
		if err := t.Enqueue(r.closedMessage()); err != nil {
			return err
		}
	}
	message, err := r.incoming(why, t.Now)
	if err != nil {
		return err
	}
	if q.Awaited {
		if told, err := t.TellAwaited(q.Turn, message); told || err != nil {
			return err
		}
	}
	return t.Queue(message)
}
