package crashtest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/storetest"
)

// It runs on Feishu, which shows a repeated send once, so that the chat must hold each event exactly once.
func TestNoEventThatGotA202IsLost(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		const rounds, hooks = 5, `
store: {postgres_url: %q}
agent: {max_queue: 1000}
hooks:
  model: {secret: %s, session: %q, per_minute: 100000}
  relay: {secret: %[2]s, session: %[3]q, per_minute: 100000, relay: true}`
		names, random := regexp.MustCompile(`event\d+`), rand.New(rand.NewPCG(*seed, 2))
		b := bottest.NewBot(t, bottest.FeishuSocket, func(request fakemodel.Request) fakemodel.Reply {
			return fakemodel.Text(names.FindString(request.LastUser()))
		}, bottest.Extra{})
		b.Configure(bottest.Extra{Sections: fmt.Sprintf(hooks, postgres, bottest.HookSecret, b.Session(b.Group(1)))})

		// The sender posts events one after another, and after a kill repeats the one that got no answer.
		var accepted []string
		postNext := func(url string) bool {
			name := fmt.Sprint("event", len(accepted))
			if bottest.PostEvent(t.Context(), url+[]string{"/hooks/model", "/hooks/relay"}[len(accepted)%2], name, name) != http.StatusAccepted {
				return false
			}
			accepted = append(accepted, name)
			return true
		}
		for range rounds {
			node := b.Up().Process
			url, killAt := node.URL("http.listen"), len(accepted)+2+random.IntN(10)
			for postNext(url) {
				if len(accepted) == killAt {
					go node.Crash()
				}
			}
			node.Crash()
			assert.GreaterOrEqual(t, len(accepted), killAt)
		}
		assert.True(t, postNext(b.Up().Process.URL("http.listen")))

		bottest.Await(t, b, "every accepted event", func() bool { return len(b.Texts(b.Group(1))) >= len(accepted) })
		assert.ElementsMatch(t, accepted, strings.Fields(strings.Join(b.Texts(b.Group(1)), " ")))
	})
}

func TestAnEventThatReachesTwoNodesAtOnceIsPostedOnce(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{})
	b.Configure(bottest.Extra{Sections: fmt.Sprintf("store: {postgres_url: %q}\nhooks: {relay: {secret: %s, session: %q, relay: true}}",
		storetest.PostgresURL(t), bottest.HookSecret, b.Session(b.Group(1)))})
	urls := []string{b.Up().Process.URL("http.listen"), b.Up().Process.URL("http.listen")}
	events := []string{"one", "two", "three", "four", "five"}
	for _, event := range events {
		var senders sync.WaitGroup
		for _, url := range urls {
			senders.Go(func() {
				assert.Equal(t, http.StatusAccepted, bottest.PostEvent(t.Context(), url+"/hooks/relay", event, event))
			})
		}
		senders.Wait()
	}
	b.Expect(b.Group(1), "five")
	assert.Equal(t, events, b.Texts(b.Group(1)))
}
