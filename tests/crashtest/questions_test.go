package crashtest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

// It runs on Feishu, which shows a repeated send once, so that the chat must hold each question and each result exactly once.
// Each round is killed twice: while the question is asked, and while its answers arrive or it closes. In every third a task asks.
func TestKillsLoseNoAnswerAndEachQuestionClosesOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		const voters = 6
		answers, random := regexp.MustCompile(`round\d+-voter\d+`), rand.New(rand.NewPCG(*seed, 3))
		b := bottest.NewBot(t, bottest.FeishuSocket, func(request fakemodel.Request) fakemodel.Reply {
			if len(request.Tools) == 0 {
				return fakemodel.Text("A summary.")
			}
			if said := bottest.Said(request); strings.HasPrefix(said, "Question ") {
				return fakemodel.Text("result: " + strings.Join(answers.FindAllString(said, -1), " "))
			}
			return bottest.Obedient(request)
		}, bottest.Extra{Platform: "streaming: false", Sections: fmt.Sprintf("store: {postgres_url: %q}\nskills: {always_active: [cap_chat, cap_tasks]}\nbudget: {user_daily_tokens: 0}", postgres)})
		group, people := b.Group(1), []string{}
		for n := range voters {
			people = append(people, b.User(n+1))
		}
		b.SetMembers(group, people...)
		restart := func() {
			time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
			b.Process.Crash()
			b.Up()
		}

		b.Up()
		var want []string
		rounds := (*kills + 1) / 2
		for round := range rounds {
			ask := fmt.Sprintf(`call chat_ask {"question":"round %d?","who":"everyone"}`, round)
			if round%3 == 1 {
				ask = fmt.Sprintf(`call task_start {"goal":%q,"skills":["cap_chat"]}`, ask)
			}
			b.Post(b.InGroup(b.Member, ask))
			restart()
			number := regexp.MustCompile(`/answer \d+`).FindString(b.Expect(group, fmt.Sprintf("round %d?\nReply", round)).Text)

			result, killAfter := "result:", random.IntN(voters)
			for n, voter := range people {
				answer := fmt.Sprintf("round%d-voter%d", round, n)
				if result += " " + answer; n < voters-1 { // the last one's first answer would close it
					b.Say(b.InGroup(voter, number+" round0-voter99"))
				}
				id := b.Say(b.InGroup(voter, number+" "+answer))
				if n == killAfter {
					if round%2 == 1 {
						bottest.Await(t, b, "an answer's acknowledgement", func() bool { return b.Acknowledged(id) })
					}
					restart()
				}
			}
			b.Expect(group, result)
			want = append(want, result)
		}
		b.Ask(b.InGroup(b.Member, "last"), "echo: last")

		var results []string
		questions := 0
		for _, text := range b.Texts(group) {
			assert.NotContains(t, text, "not counted")
			if at := strings.Index(text, "result:"); at >= 0 {
				results = append(results, text[at:])
			} else if strings.Contains(text, ", from ") { // the heading, which stays when it is closed
				questions++
			}
		}
		assert.Equal(t, want, results)
		assert.Equal(t, rounds, questions)
	})
}
