package store_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/history"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

var ann, bo = agent.Speaker{ID: "4242", Name: "Ann Lee"}, agent.Speaker{ID: "424243", Name: "张波"}

// beginAs starts a person's turn, with their message in the journal as the bot words it.
func (d desk) beginAs(from agent.Speaker, text string) *store.Turn {
	d.t.Helper()
	d.accept(store.Incoming{Key: fmt.Sprint(rand.Int64()), Session: d.session, From: from, Text: text})
	turn := d.next()
	require.NotNil(d.t, turn)
	d.append(turn, agent.Message{Role: agent.RoleUser, Text: "[Monday, " + from.Name + "]\n" + text})
	return turn
}

func (d desk) append(turn *store.Turn, message agent.Message) int64 {
	id, err := turn.Append(d.t.Context(), message)
	require.NoError(d.t, err)
	return id
}

func (d desk) end(turn *store.Turn, answer string) {
	ending := d.answer(answer)
	ending.Replies[0].Origin = store.Origin{Turn: turn.ID, Speaker: turn.Speaker.ID}
	require.NoError(d.t, turn.End(d.t.Context(), ending))
}

func (d desk) keep(from agent.Speaker, text string, at time.Time) store.Talk {
	talk := store.Talk{Key: fmt.Sprint(rand.Int64()), Session: d.session, From: from, Text: text, SaidAt: at}
	require.NoError(d.t, history.Store{Store: d.Store}.KeepTalk(d.t.Context(), talk, d.reply("listening")))
	return talk
}

func entryTexts(entries []history.Entry) []string {
	texts := []string{}
	for _, entry := range entries {
		texts = append(texts, entry.Text)
	}
	return texts
}

func (d desk) search(search history.Search) []string {
	search.Limit = cmp.Or(search.Limit, 1000)
	entries, err := history.Store{Store: d.Store}.SearchHistory(d.t.Context(), d.session, search)
	require.NoError(d.t, err)
	return entryTexts(entries)
}

func (d desk) find(words string) []string { return d.search(history.Search{Words: words}) }

func (d desk) readAll() []string {
	entries, err := history.Store{Store: d.Store}.ReadHistory(d.t.Context(), d.session, history.Page{Limit: 1000})
	require.NoError(d.t, err)
	return entryTexts(entries)
}

func TestASearchFindsWordsByTimeAndSpeaker(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		monday := time.Now().AddDate(0, 0, -8).Truncate(time.Second).Add(500 * time.Millisecond)
		const first, second, third = "We decided on Go, in 北京", "下周去北京开会", "who decides?"
		d.keep(bo, second, monday.AddDate(0, 0, 1))
		d.keep(ann, first, monday) // delivered late
		d.end(d.beginAs(bo, third), "Ann does.")

		for name, c := range map[string]struct {
			history.Search
			want []string
		}{
			"two characters":  {history.Search{Words: "北京"}, []string{second, first}},
			"one character":   {history.Search{Words: "会"}, []string{second}},
			"another ending":  {history.Search{Words: "DECIDE"}, []string{third, first}},
			"all words":       {history.Search{Words: "go 北京"}, []string{first}},
			"query syntax":    {history.Search{Words: `"go" & !北京:* ('`}, []string{first}},
			"not the header":  {history.Search{Words: "monday"}, []string{}},
			"the newest":      {history.Search{Words: "北京", Limit: 1}, []string{second}},
			"part of a name":  {history.Search{Words: "decide", Speaker: "ann"}, []string{first}},
			"a Chinese name":  {history.Search{Words: "decide", Speaker: "张"}, []string{third}},
			"a whole id":      {history.Search{Words: "北京", Speaker: "tg:4242"}, []string{first}},
			"the bot":         {history.Search{Words: "ann", Speaker: history.BotSpeaker}, []string{"Ann does."}},
			"since, included": {history.Search{Words: "北京", Span: history.Span{Since: monday}}, []string{second, first}},
			"since":           {history.Search{Words: "北京", Span: history.Span{Since: monday.Add(time.Millisecond)}}, []string{second}},
			"until":           {history.Search{Words: "北京", Span: history.Span{Until: monday}}, []string{first}},
		} {
			assert.Equal(t, c.want, d.search(c.Search), name)
		}
		_, err := history.Store{Store: d.Store}.SearchHistory(t.Context(), d.session, history.Search{Words: "?!"})
		assert.ErrorIs(t, err, history.ErrNoWords)
	})
}

func TestTheHistoryReachesPastNewAndSummariesButHasNothingWithheld(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx := t.Context()
		turn := d.beginAs(ann, "x cleared")
		d.append(turn, agent.Message{Role: agent.RoleAssistant, Replay: agent.Replay{Fields: []byte(`{"reasoning":"x thought"}`)},
			Calls: []agent.ToolCall{{ID: "c", Name: "look", Arguments: `{"a":"x argument"}`}}})
		d.append(turn, agent.Message{Role: agent.RoleTool, CallID: "c", Text: "x result"})
		d.end(turn, "x answer")
		_, err := d.Reset(ctx, d.session)
		require.NoError(t, err)

		turn = d.beginAs(ann, "x refused")
		assert.Len(t, d.find("x"), 2, "an open turn is not indexed")
		require.NoError(t, turn.End(ctx, store.Ending{Outcome: store.Failed, Withhold: true}))
		turn = d.beginAs(ann, "x summarised")
		require.NoError(t, turn.Compact(ctx, "x summary", d.append(turn, agent.Message{Role: agent.RoleAssistant})))
		d.end(turn, "x last")

		assert.Equal(t, []string{"x last", "x summarised", "x answer", "x cleared"}, d.find("x"))
		assert.Equal(t, []string{"x cleared", "x answer", "x summarised", "x last"}, d.readAll())
	})
}

func TestALongHistoryIsIndexedOnceBySearchesSideBySide(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		turn := d.beginAs(ann, "x")
		for range 300 { // more than a batch, and none of them an entry
			d.append(turn, agent.Message{Role: agent.RoleTool, Text: "{}"})
		}
		d.end(turn, "x too")
		d.atOnce(3, func(int) error {
			assert.Equal(t, []string{"x too", "x"}, d.find("x"))
			return nil
		})
	})
}

func TestTalkIsKeptOnceFollowsEditsAndGoesWithOneTurn(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx := t.Context()
		unshown := func() []store.Talk {
			talk, err := history.Store{Store: d.Store}.UnshownTalk(ctx, d.session, 10)
			require.NoError(t, err)
			return talk
		}
		talk := d.keep(ann, "table for two", time.Now())
		require.NoError(t, history.Store{Store: d.Store}.KeepTalk(ctx, talk, d.reply("listening")))
		d.keep(bo, "fine", time.Now())
		assert.Equal(t, []string{"listening"}, d.outbox())
		assert.Equal(t, []string{"table for two"}, d.find("two"))

		talk.Text = "table for twelve"
		require.NoError(t, history.Store{Store: d.Store}.EditTalk(ctx, talk))
		assert.Empty(t, d.find("two"))
		assert.Equal(t, []string{"table for twelve"}, d.find("table"))

		newest := unshown()
		require.Len(t, newest, 2)
		d.append(d.beginAs(ann, "so?"), agent.Message{Role: agent.RoleUser, Background: agent.BackgroundSpan{First: newest[0].ID, Last: newest[0].ID}})
		assert.Empty(t, unshown())
		shown, err := history.Store{Store: d.Store}.ShownTalk(ctx, d.session, newest[1].ID, newest[0].ID)
		require.NoError(t, err)
		assert.Equal(t, newest[:1], shown)

		d.keep(bo, "before /new", time.Now())
		_, err = d.Reset(ctx, d.session)
		require.NoError(t, err)
		assert.Empty(t, unshown())

		require.NoError(t, history.Store{Store: d.Store}.StopListening(ctx, d.session))
		d.keep(bo, "too late", time.Now())
		assert.Equal(t, []string{"so?"}, d.readAll())
	})
}

// Sessions with look-alike ids say the same few words, while others are cleared, erased and deleted around them.
func TestNoSearchOrKeptTalkCrossesToAnotherSession(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes thousands of searches")
	}
	sessions := []agent.SessionID{"tg::-1", "tg::-1::2", "tg::-12", "feishu::-1", "tg::-%", "tg::-1 x"}
	words := []string{"x", "plan", "北京", "会"}
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(14, 2))
		turns, talk := map[agent.SessionID][]string{}, map[agent.SessionID][]string{}
		var seen []store.EntryID
		for step := range 150 {
			d := d.in(sessions[random.IntN(len(sessions))])
			word := words[random.IntN(len(words))]
			text := fmt.Sprint(word, " ", step)
			switch action := random.IntN(20); {
			case action < 10:
				d.keep(ann, text, time.Now())
				talk[d.session] = append(talk[d.session], text)
			case action < 16:
				require.NoError(t, d.beginAs(bo, text).End(ctx, store.Ending{Outcome: store.Answered}))
				turns[d.session] = append(turns[d.session], text)
			case action == 16:
				d.finish(history.Store{Store: d.Store}.StopListening(ctx, d.session))
				require.NoError(t, history.Store{Store: d.Store}.SetListening(ctx, d.session, history.ListenOn))
				talk[d.session] = nil
			case action == 17:
				d.finish(d.Forget(ctx, d.session))
				talk[d.session], turns[d.session] = nil, nil
			case action == 18:
				_, err := d.DeleteSession(ctx, d.session)
				require.NoError(t, err)
				talk[d.session], turns[d.session] = nil, nil
			}

			d = d.in(sessions[random.IntN(len(sessions))])
			own := slices.Concat(turns[d.session], talk[d.session])
			all, err := history.Store{Store: d.Store}.ReadHistory(ctx, d.session, history.Page{Limit: 1000})
			require.NoError(t, err)
			require.ElementsMatch(t, own, entryTexts(all))
			require.ElementsMatch(t, slices.DeleteFunc(own, func(text string) bool { return !strings.HasPrefix(text, word) }), d.find(word))
			ranked, err := history.New(history.Options{Store: d.Store, Zone: time.UTC}).Tools[0].Run(ctx, agent.Caller{Session: d.session}, []byte(`{"query":"x plan 北京 会"}`))
			require.NoError(t, err)
			var best struct{ Hits []struct{ Text string } }
			require.NoError(t, json.Unmarshal(ranked.JSON, &best))
			require.Len(t, best.Hits, min(len(all), 20))
			for _, hit := range best.Hits {
				require.Contains(t, entryTexts(all), hit.Text)
			}
			unshown, err := history.Store{Store: d.Store}.UnshownTalk(ctx, d.session, 1000)
			require.NoError(t, err)
			require.Len(t, unshown, len(talk[d.session]))
			for _, kept := range unshown {
				require.Contains(t, talk[d.session], kept.Text)
			}
			for _, entry := range all {
				seen = append(seen, entry.ID)
			}
			if len(seen) > 0 {
				id := seen[random.IntN(len(seen))]
				_, err = history.Store{Store: d.Store}.ReadHistory(ctx, d.session, history.Page{From: id, Limit: 1})
				require.Equal(t, slices.ContainsFunc(all, func(e history.Entry) bool { return e.ID == id }), err == nil, "%s in %s: %v", id, d.session, err)
			}
		}
	})
}

func TestACopiedStoreBuildsItsOwnIndex(t *testing.T) {
	t.Parallel()
	source, target := desk{storetest.Open(t), t, "tg::-1"}, storetest.OpenAt(t, store.Options{PostgresURL: storetest.PostgresURL(t)})
	source.keep(ann, "去北京", time.Now())
	require.Len(t, source.find("北京"), 1)

	_, err := source.CopyTo(t.Context(), target)
	require.NoError(t, err)
	assert.Equal(t, []string{"去北京"}, desk{target, t, source.session}.find("北京"))
}
