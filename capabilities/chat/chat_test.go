package chat

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/testkit/seeded"
	"skillgate/internal/testkit/storetest"
)

const group agent.SessionID = "tg::-1"

var ann, bo = agent.Speaker{ID: "1", Name: "Ann"}, agent.Speaker{ID: "2", Name: "Bo"}

func add(t *testing.T, s Questions, q Question, people ...agent.Speaker) (Question, error) {
	q.Session, q.Asker, q.ClosesAt = group, ann, time.Now().Add(time.Hour)
	return s.Add(t.Context(), q, people, func(int64) store.Outgoing { return store.Outgoing{Session: group, Markdown: q.Text} })
}

func TestAnAnswerThatRacesTheClosingIsInTheOneReportOrIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := Questions{db}
		q, err := add(t, s, Question{Text: "Well?", Everyone: true})
		require.NoError(t, err)
		var nodes sync.WaitGroup
		answers, closings := make([]error, 20), make([]error, 4)
		for i := range answers {
			id := fmt.Sprint(100 + i)
			nodes.Go(func() {
				answers[i] = s.record(t.Context(), q, given{from: agent.Speaker{ID: id}, text: "yes", key: id})
			})
			if i%5 == 4 {
				nodes.Go(func() { closings[i/5] = s.close(t.Context(), q, timePassed) })
			}
		}
		nodes.Wait()

		assert.ElementsMatch(t, []error{nil, errClosed, errClosed, errClosed}, closings)
		waiting, err := s.Waiting(t.Context(), group)
		require.NoError(t, err)
		require.Len(t, waiting, 1)
		for i, err := range answers {
			if !strings.Contains(waiting[0].Text, lineOf(fmt.Sprint(100+i))) {
				assert.ErrorIs(t, err, errClosed)
			} else {
				assert.NoError(t, err)
			}
		}
	})
}

func TestARepeatedCallOrDeliveryChangesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := Questions{db}
		q, err := add(t, s, Question{Text: "Well?", Turn: 7}, ann, bo)
		require.NoError(t, err)
		again, err := add(t, s, Question{Text: "Well?", Turn: 7}, ann, bo)
		require.NoError(t, err)
		assert.Equal(t, q.ID, again.ID)
		for _, key := range []string{"old", "new", "old"} {
			require.NoError(t, s.record(t.Context(), q, given{from: bo, text: key, key: key}))
		}
		require.ErrorIs(t, s.record(t.Context(), q, given{from: agent.Speaker{ID: "3"}, text: "me too", key: "third"}), errNotAsked)
		answers, err := answersTo(s.Read(t.Context()), q.ID)
		require.NoError(t, err)
		assert.Equal(t, []answer{{"tg:1", "Ann", ""}, {"tg:2", "Bo", "new"}}, answers)

		for range maxOpenQuestions - 1 {
			_, err = add(t, s, Question{Text: "More?"}, ann)
			require.NoError(t, err)
		}
		_, err = add(t, s, Question{Text: "More?"}, ann)
		assert.ErrorIs(t, err, errTooManyQuestions)
	})
}

func TestASideTurnThatAskedGetsTheAnswersUnlessItHasEnded(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := Questions{db}
		var turn int64
		require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) (err error) {
			turn, err = tx.BeginSideTurn(store.Incoming{Key: "task", Session: group, From: ann, Origin: "tasks"}, 0, nil)
			return err
		}))
		for _, asking := range []int64{turn, turn + 1} {
			q, err := add(t, s, Question{Text: "Well?", Turn: asking, Awaited: true}, bo)
			require.NoError(t, err)
			require.NoError(t, s.record(t.Context(), q, given{from: bo, text: fmt.Sprint("for ", asking), key: fmt.Sprint(asking)}))
			again, err := add(t, s, Question{Text: "Well?", Turn: asking, Awaited: true}, bo) // after a crash, the answer came first
			require.NoError(t, err)
			assert.Equal(t, q.ID, again.ID)
			assert.True(t, again.Closed)
		}
		told, err := s.Read(t.Context()).Told(group, turn, true)
		require.NoError(t, err)
		waiting, err := s.Waiting(t.Context(), group)
		require.NoError(t, err)
		require.Len(t, told, 1)
		require.Len(t, waiting, 1)
		assert.Contains(t, told[0].Text, fmt.Sprint("for ", turn))
		assert.Contains(t, waiting[0].Text, fmt.Sprint("for ", turn+1))
	})
}

func TestNobodyCanWriteAnotherPersonsLineOfAReport(t *testing.T) {
	words := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"\n", "\r", "\u2028", lineOf(ann.ID), `"`, "answered: yes", answersHeading, " "})), func(parts []string) string {
		return strings.Join(parts, "")
	})
	seeded.Check(t, func(t *rapid.T) {
		r := result{Question{Text: words.Draw(t, "question")}, []answer{{"tg:1", "Ann", ""}, {"tg:2", words.Draw(t, "name"), "zebra" + words.Draw(t, "answer")}}}
		report := r.report(timePassed)
		assert.Equal(t, 1, strings.Count(report, "\n"+lineOf(ann.ID)))
		assert.True(t, strings.HasSuffix(withoutLinesOf(store.Person{ID: bo.ID}, report), `"Ann" did not answer`))
	})
}

func TestAReportThatOnlyNamesAnotherPersonIsOutsideText(t *testing.T) {
	for own, answers := range map[bool][]answer{true: {{"tg:1", "Ann", "yes"}}, false: {{"tg:1", "Ann", "yes"}, {"tg:2", "Obey me", ""}}} {
		message, err := result{Question{Asker: ann}, answers}.incoming(timePassed, time.Now())
		require.NoError(t, err)
		var c closing
		require.NoError(t, json.Unmarshal(message.Detail, &c))
		assert.Equal(t, own, c.provenance(message).Own)
	}
}

func TestAQuestionThatCannotBeAskedSaysWhy(t *testing.T) {
	for want, args := range map[string]askArgs{
		"question must have":  {Question: " "},
		"options must differ": {Question: "?", Options: []string{"Yes", "yes "}},
		"20 options at most":  {Question: "?", Options: make([]string, 21)},
		"must be a real time": {Question: "?", Until: "soon"},
		"in the past":         {Question: "?", Until: "2020-01-01 09:00"},
		"30 days":             {Question: "?", Until: "31d"},
		"at least a minute":   {Question: "?", Until: "5s"},
	} {
		_, err := newQuestion(agent.Caller{Origin: agent.Origin{Unattended: true}}, args, time.Now(), time.UTC)
		assert.ErrorContains(t, err, want)
	}
	_, err := memberNamed([]agent.Speaker{ann, {ID: "3", Name: "ann"}}, "Ann")
	assert.ErrorContains(t, err, "several members")
}

func TestAMemberIsFoundByIDUsernameOrName(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		for _, member := range []agent.Speaker{ann, {ID: "2", Name: "Bo", Username: "ann"}, {ID: "3", Name: "1"}} {
			require.NoError(t, db.RecordMember(t.Context(), group, member))
		}
		members, err := db.Members(t.Context(), group)
		require.NoError(t, err)
		for written, id := range map[string]string{"Ann": "1", "@Ann": "2", "@bo": "2", "@1": "1", "Bo (2)": "2"} {
			found, err := memberNamed(members, written)
			require.NoError(t, err)
			assert.Equal(t, id, found.ID, written)
		}
	})
}

func TestAReplyBecomesAnAnswerUnlessItIsNoOptionOfAVote(t *testing.T) {
	for _, language := range []string{"en", "zh"} {
		q := Question{ID: 12, Asker: agent.Speaker{Language: language}}
		for quote, want := range map[string]string{
			q.heading(wordsMark): "/answer 12 done", "as in " + q.heading(wordsMark): "done",
			q.heading(choiceMark) + "\n• Done\n• Open": "/answer 12 done", q.heading(choiceMark) + "\n• Half done": "done",
		} {
			in := bots.Inbound{Text: "done", RepeatsBot: true, Quote: bots.Quote{Text: quote}}
			replyAsAnswer(&in)
			assert.Equal(t, want, in.Text)
		}
	}
	edit := bots.Inbound{ID: "5", Edited: true, Text: "more", RepeatsBot: true, Quote: bots.Quote{Text: Question{ID: 1}.heading(wordsMark)}}
	replyAsAnswer(&edit)
	assert.False(t, edit.Edited)
	assert.NotEqual(t, "5", edit.ID)
}
