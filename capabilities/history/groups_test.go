package history_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/history"
	"skillgate/config"
	"skillgate/internal/platforms/known"
	"skillgate/internal/search"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake/fakeembeddings"
	"skillgate/internal/testkit/storetest"
)

// platform knows who is in which group, by "session user". It fails for those that it has no answer for.
type platform map[string]bool

func (p platform) IsMember(_ context.Context, group agent.SessionID, user string) (bool, error) {
	chat, _ := group.Chat()
	if member, known := p[string(agent.NewSessionID(group.Platform(), chat, ""))+" "+user]; known {
		return member, nil
	}
	return true, errors.New("no answer")
}

func (platform) Shares(context.Context, agent.SessionID, agent.Caller) (bool, error) {
	return true, nil
}

func embeddingChat(t *testing.T, s *store.Store, service *fakeembeddings.Server, groups history.Groups) *chat {
	path := filepath.Join(t.TempDir(), "skillgate.yaml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "embeddings: {base_url: %q, model: e}", service.URL), 0o600))
	c, err := config.Load(path)
	require.NoError(t, err)
	embedder, err := search.NewEmbedder(c, storetest.Meter{Store: s})
	require.NoError(t, err)
	return &chat{t, s, history.New(history.Options{
		Store: s, Zone: time.UTC, Groups: groups, Embedder: func() *search.Embedder { return embedder },
		ModelOf: func(context.Context, agent.SessionID) (config.Model, error) { return config.Model{}, nil },
	}), agent.Caller{Session: "tg::-1"}}
}

// People write in groups with look-alike ids, join and leave them, and ask from everywhere, by words and by meaning.
func TestRecallGivesOnlyWhatTheSpeakerCouldHaveReadThere(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		members, random := platform{}, rand.New(rand.NewPCG(27, 4))
		c := embeddingChat(t, s, fakeembeddings.Start(t), members)
		groups, people := []agent.SessionID{"tg::-1", "tg::-1::2", "tg::-12", "feishu::-1"}, []string{"4", "42", "421"}
		mayRead, answered := map[string][]string{}, 0
		for step := range 240 {
			group, person := groups[random.IntN(len(groups))], people[random.IntN(len(people))]
			whole, _, _ := strings.Cut(string(group), "::2")
			key := whole + " " + person
			switch random.IntN(10) {
			case 0:
				delete(members, key)
			case 1:
				members[key] = false
			case 2, 3, 4:
				text := fmt.Sprint("lodging ", step)
				require.NoError(t, history.Store{Store: s}.KeepTalk(t.Context(), store.Talk{
					Key: text, Session: group, From: agent.Speaker{ID: person}, Text: text, SaidAt: nine.Add(time.Duration(step) * time.Millisecond),
				}, store.Outgoing{}))
				members[key] = true
				for _, reader := range people {
					if key := whole + " " + reader; reader == person || mayRead[key] != nil {
						mayRead[key] = append(mayRead[key], text)
					}
				}
			}
			own, speaker := agent.NewSessionID(known.Telegram, person, ""), agent.Speaker{ID: person}
			callers := []agent.Caller{
				{Session: own, Speaker: speaker, Private: true, OneToOne: true}, {Session: own, Speaker: speaker, OneToOne: true},
				{Session: "tg::-9", Speaker: speaker}, {Session: "hook::h", AnswersIn: own, Speaker: speaker, OneToOne: true},
				{Session: "tg::7", Speaker: speaker, OneToOne: true},
			}
			require.NoError(t, s.RecordMember(t.Context(), "tg::7", agent.Speaker{ID: "7"}))
			which := random.IntN(len(callers)+3) % len(callers)
			c.caller = callers[which]
			call := [][2]string{
				{"history_search", `"query":"lodging",`}, {"history_search", `"query":"hotel",`},
				{"history_search", `"query":"lodging","order":"newest",`}, {"history_read", `"since":"2001-01-01",`},
			}[random.IntN(4)]
			chat, _ := json.Marshal(group)
			r, err := c.try(call[0], `{`+call[1]+`"chat":`+string(chat)+`}`)
			if which > 1 || !members[key] || group.Platform() != known.Telegram {
				require.Error(t, err, "step %d", step)
				continue
			}
			require.NoError(t, err, "step %d", step)
			got := texts(append(r.Hits, r.Messages...))
			require.Subset(t, mayRead[key], got, "step %d", step)
			answered += min(len(got), 1)
		}
		assert.Greater(t, answered, 30)
	})
}

func TestMessagesAreEmbeddedOnceAndTheirVectorsGoWithThem(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		service := fakeembeddings.Start(t)
		c := embeddingChat(t, s, service, nil)
		c.say(0, "Lodging is booked")
		c.say(1, "Take a cab there")
		for range 2 {
			assert.Equal(t, []string{"Lodging is booked"}, texts(c.call("history_search", `{"query":"酒店"}`).Hits))
		}
		assert.Len(t, service.Take(), 2+2)

		edit := store.Talk{Key: fmt.Sprint(c.caller.Session, 0), Session: c.caller.Session, Text: "Never mind"}
		require.NoError(t, history.Store{Store: s}.EditTalk(t.Context(), edit))
		items, err := store.Column[string](s.Read(t.Context()), `SELECT item FROM history_vectors`)
		require.NoError(t, err)
		assert.Equal(t, []string{"t2"}, items)

		service.Down.Store(true)
		found := c.call("history_search", `{"query":"Which cab?"}`)
		assert.Len(t, found.Hits, 1)
		assert.Contains(t, found.Note, "words only")
	})
}

func TestTheBestComeFirstAndNeighboursCount(t *testing.T) {
	c := newChat(t)
	for i, text := range []string{"the offsite is near", "the venue is Lisbon", "lunch?", "the venue is closed", "thanks", "预算的审批已通过"} {
		c.say(i, text)
	}
	assert.Equal(t, []string{"the offsite is near", "the venue is Lisbon", "the venue is closed"}, texts(c.call("history_search", `{"query":"Which venue did we pick for the offsite?"}`).Hits))
	assert.Equal(t, []string{"the venue is closed", "the venue is Lisbon"}, texts(c.call("history_search", `{"query":"venue","order":"newest"}`).Hits))
	assert.Empty(t, c.call("history_search", `{"query":"venue offsite","order":"newest"}`).Hits)
	assert.Len(t, c.call("history_search", `{"query":"预算审批"}`).Hits, 1)
	assert.Empty(t, c.call("history_search", `{"query":"venue","speaker":"Bo"}`).Hits)
}

func TestAMemberFromAnEarlierReleaseReadsFromTheirOldestStoredMessage(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		c := embeddingChat(t, s, fakeembeddings.Start(t), platform{"tg::-1 42": true, "tg::-1 4": true, "tg::-1 5": true})
		past, keep := time.Now().Add(-time.Hour), history.Store{Store: s}.KeepTalk
		for i, person := range []string{"421", "42", "421"} {
			text := fmt.Sprint("plan ", i)
			require.NoError(t, keep(t.Context(), store.Talk{
				Key: text, Session: "tg::-1", ChatTitle: "Sales Team", From: agent.Speaker{ID: person}, Text: text, SaidAt: past.Add(time.Duration(2*i) * time.Minute),
			}, store.Outgoing{}))
		}
		require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
			return errors.Join(tx.RecordMember("tg::-1", agent.Speaker{ID: "4"}), tx.RecordMember("tg::-1", agent.Speaker{ID: "5"}),
				tx.Exec(`INSERT INTO turns (session, speaker, started_at, ended_at) VALUES ('tg::-1', '{"id":"421"}', 1, 1), ('tg::-1', '{"id":"4","name":"Bo"}', $1, 1)`, past.Add(3*time.Minute)),
				tx.Exec(`UPDATE chat_members SET first_seen_at = 0`))
		}))
		for person, want := range map[string][]string{"42": {"plan 1", "plan 2"}, "4": {"plan 2"}, "5": nil} {
			c.caller = agent.Caller{Session: agent.NewSessionID(known.Telegram, person, ""), Speaker: agent.Speaker{ID: person}, Private: true}
			assert.Equal(t, want, texts(c.call("history_read", `{"chat":"sales"}`).Messages), person)
		}
	})
}

func TestAGroupsTitleLeadsToItsTopics(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		c := embeddingChat(t, s, fakeembeddings.Start(t), platform{"tg::-1 42": true, "tg::-12 42": true})
		for _, at := range []struct{ session, title, topic, person string }{
			{"tg::-1", "Sales", "", "42"}, {"tg::-1::2", "Sales", "Budget", "42"}, {"tg::-1::4", "Sales", "Hiring", "7"}, {"tg::-12::3", "Ops", "Alerts", "42"},
		} {
			require.NoError(t, history.Store{Store: s}.KeepTalk(t.Context(), store.Talk{
				Key: at.session, Session: agent.SessionID(at.session), ChatTitle: at.title, From: agent.Speaker{ID: at.person}, Text: "plan " + at.topic, SaidAt: nine,
			}, store.Outgoing{}))
			_, err := s.WriteOne(t.Context(), `INSERT INTO chats (session, title, private, turns, last_turn_at, topic) VALUES ($1, $2, FALSE, 1, 1, $3)`, at.session, at.title, at.topic)
			require.NoError(t, err)
		}
		c.caller = agent.Caller{Session: "tg::42", Speaker: agent.Speaker{ID: "42"}, Private: true}

		for _, order := range []string{"best", "newest"} {
			found := c.call("history_search", `{"query":"plan","chat":"sales","order":"`+order+`"}`)
			assert.ElementsMatch(t, []string{"plan ", "plan Budget", "plan Hiring"}, texts(found.Hits), order)
		}
		assert.Equal(t, []string{"plan Alerts"}, texts(c.call("history_search", `{"query":"plan","chat":"Ops"}`).Hits), "they wrote only in a topic")
		assert.Contains(t, c.call("history_read", `{"chat":"sales"}`).Note, `"Budget" (tg::-1::2), "Hiring" (tg::-1::4).`)
		for named, want := range map[string]string{"budget": "plan Budget", "Sales / Budget": "plan Budget", "tg::-1::4": "plan Hiring", "alerts": "plan Alerts"} {
			assert.Equal(t, []string{want}, texts(c.call("history_read", `{"chat":"`+named+`"}`).Messages), named)
		}
		_, err := c.try("history_read", `{"chat":"tg::-13::4"}`)
		require.ErrorContains(t, err, "has written")

		readers, err := store.Column[string](s.Read(t.Context()), `SELECT source FROM history_recalls WHERE session = 'tg::42'`)
		require.NoError(t, err)
		assert.Subset(t, readers, []string{"tg::-1::2", "tg::-1::4"}, "an erasure in a topic must reach the results")
	})
}
