package console

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
)

type benchPage struct{ name, path string }

var benchPages = []benchPage{
	{"overview", "/"}, {"failures", "/failures"}, {"chats", "/chats"},
	{"transcript", "/chats/tg::777"}, {"waiting", "/waiting"}, {"skills", "/skills"}, {"access", "/skills/access?chat=tg::777"},
	{"people", "/people"}, {"person", "/people/tg:777"}, {"erase", "/people/tg:777/erase"},
	{"usage", "/usage"}, {"usage_by_chat", "/usage?by=session"}, {"audit", "/audit"},
	{"search_one", "/chats?q=lovelace"}, {"search_many", "/chats?q=person"}, {"search_none", "/chats?q=zebra"},
	{"failed_chats", "/chats?failed=1"}, {"chat_page", "/chat"},
}

// exportPage is the heaviest: it looks for a person in whole tables, at every view.
var exportPage = benchPage{"export", "/people/tg:777/export"}

// BenchmarkConsole sets two bots side by side, with 1,000 and with 100,000 sessions that all had their turn today.
// It takes turns between what it compares, so that other load on the machine falls on both alike.
//
//	go test ./internal/console -run '^$' -bench . -benchtime 50x
func BenchmarkConsole(b *testing.B) {
	small, large := startSeeded(b, 1_000), startSeeded(b, 100_000)
	visitors := [2]*visitor{small.admitted(), large.admitted()}
	for _, v := range visitors {
		v.timed("/missing") // the templates are parsed
	}
	for _, page := range append(slices.Clip(benchPages), exportPage) {
		b.Run(page.name, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for i, v := range visitors {
					times[i] = append(times[i], v.timed(page.path))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(milliseconds(times[0][0]), "first-ms@1k")
			b.ReportMetric(milliseconds(times[1][0]), "first-ms@100k")
			b.ReportMetric(percentile(times[0], 50), "ms@1k")
			b.ReportMetric(percentile(times[1], 50), "ms@100k")
			b.ReportMetric(percentile(times[1], 50)/percentile(times[0], 50), "ratio")
		})
	}
	b.Run("chats_while_browsing", func(b *testing.B) { benchmarkChats(b, large, visitors[1]) })
}

// benchmarkChats times a message's way to its answer, alone, while an operator opens ten pages a second, and while exportPage is made.
func benchmarkChats(b *testing.B, r *rig, v *visitor) {
	const messagesInARow = 20
	var times [3][]time.Duration
	opens := [3][]benchPage{nil, benchPages, {exportPage}}
	user, opened := 0, 0
	for b.Loop() {
		for load, pages := range opens {
			ctx, stop := context.WithCancel(b.Context())
			var operator sync.WaitGroup
			operator.Go(func() {
				for ticks := time.Tick(100 * time.Millisecond); pages != nil && ctx.Err() == nil; opened++ {
					v.timed(pages[opened%len(pages)].path)
					<-ticks
				}
			})
			for range messagesInARow {
				user++
				started := time.Now()
				r.Ask(r.Private(r.User(100+user), "hello"), "echo: ")
				times[load] = append(times[load], time.Since(started))
			}
			stop()
			operator.Wait()
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, name := range []string{"alone", "browsed", "scanned"} {
		b.ReportMetric(percentile(times[i], 50), "p50-ms-"+name)
		b.ReportMetric(percentile(times[i], 99), "p99-ms-"+name)
	}
}

// admitted signs in without opening a page, whose first view is to be timed.
func (r *rig) admitted() *visitor {
	v := r.visitor()
	v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	require.Equal(r.t, http.StatusSeeOther, v.do(http.MethodPost, r.link()).StatusCode)
	return v
}

func (v *visitor) timed(path string) time.Duration {
	started := time.Now()
	response, err := v.client.Get(v.base + path)
	require.NoError(v.t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(v.t, err)
	require.Equal(v.t, path != "/missing", response.StatusCode == http.StatusOK, path)
	return time.Since(started)
}

func milliseconds(length time.Duration) float64 { return length.Seconds() * 1000 }

func percentile(times []time.Duration, percent int) float64 {
	return milliseconds(slices.Sorted(slices.Values(times))[len(times)*percent/100])
}

func startSeeded(b *testing.B, sessions int) *rig {
	r := newRig(b, bottest.TelegramPolling)
	r.Configure(bottest.Extra{Allow: []string{"*"}, Platform: "streaming: false", Sections: consoleOn})
	db, err := store.Open(b.Context(), store.Options{Dir: filepath.Join(r.Dir, "data", "store")})
	require.NoError(b, err)
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(256)
	for n := range sessions {
		group.Go(func() error { return seedSession(ctx, db, n+1) })
	}
	require.NoError(b, group.Wait())
	db.Close()
	r.Up()
	b.Logf("%d sessions: the reports took %s ms", sessions, r.Process.AwaitLog(`reports are prepared" ms=(\d+)`)[1])
	return r
}

// seedSession stores a person's private chat with one turn and one audit entry. One turn in ten has failed.
func seedSession(ctx context.Context, db *store.Store, n int) error {
	speaker := agent.Speaker{ID: fmt.Sprint(n), Name: fmt.Sprintf("Person %d of many", n)}
	if n == 777 {
		speaker.Name = "Ada Lovelace"
	}
	session := agent.NewSessionID(known.Telegram, speaker.ID, "")
	message := store.Incoming{Key: string(session), Session: session, From: speaker, At: store.Address{Chat: speaker.ID, Private: true}, Text: "A question"}
	if err := db.Accept(ctx, []store.Incoming{message}, 1, nil); err != nil {
		return err
	}
	turn, _, err := db.NextTurn(ctx, session)
	if err != nil {
		return err
	}
	if _, err := turn.Append(ctx, agent.Message{Role: agent.RoleUser, Text: message.Text}); err != nil {
		return err
	}
	if err := db.Audit(ctx, agent.Caller{Session: session, Speaker: speaker}, agent.ActionActivate, "cap_files", agent.Wording{}); err != nil {
		return err
	}
	ending := store.Ending{Outcome: store.Answered, Answer: &agent.Message{Role: agent.RoleAssistant, Text: "An answer", Usage: agent.Usage{Model: "bench", Input: 500, Output: 20}}}
	if n%10 == 0 {
		ending = store.Ending{Outcome: store.Failed, Cause: "the provider is away"}
	}
	return turn.End(ctx, ending)
}
