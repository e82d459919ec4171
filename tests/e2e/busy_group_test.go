package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

// BenchmarkADayInABusyGroup reports how much of the model's input a prompt cache could serve.
// Twelve people, one of them an admin and four with notes of their own, mention the bot 300
// times among some 1,200 other messages. They store and forget notes, and open two more skills.
func BenchmarkADayInABusyGroup(b *testing.B) {
	const people, mentions = 12, 300
	for b.Loop() {
		random := rand.New(rand.NewPCG(18, 2))
		sentence := func(words int) string {
			var text strings.Builder
			for range words/2 + random.IntN(words) {
				fmt.Fprintf(&text, "w%d ", random.IntN(5000))
			}
			return text.String()
		}
		bot := bottest.NewBot(b, bottest.TelegramPolling, busyGroupModel, bottest.Extra{
			Platform: "streaming: false", Allow: []string{"*"}, Sections: `profiles: [{sessions: "tg::-*", listen: true}]`,
		}).Up()
		for n := 2; n < 6; n++ {
			bot.Ask(bot.Private(bot.User(n), chatUsing("cap_memory", "memory_store", `{"scope":"me","content":"`+sentence(10)+`"}`)), "done: ")
		}
		setUp := len(bot.Model.Requests())
		for turn := range mentions {
			for range random.IntN(9) {
				bot.Post(fake.Message{Chat: bot.Group(1), User: bot.User(1 + random.IntN(people)), Text: sentence(12)})
			}
			text := sentence(20)
			switch {
			case turn%15 == 7:
				text = chatUsing("cap_memory", "memory_store", `{"content":"`+sentence(10)+`"}`)
			case turn%100 == 90:
				text = chatCalls("memory_forget", fmt.Sprintf(`{"memory_id":%d}`, 5+turn/100))
			case turn == 120:
				text = chatUsing("cap_scheduler", "scheduler_list", `{}`)
			case turn >= 40 && turn%10 == 0:
				text = chatUsing("cap_files", "files_write", `{"path":"minutes.txt","content":"`+sentence(100)+`"}`)
			}
			bot.Ask(bot.InGroup(bot.User(1+random.IntN(people)), text), obedientAnswer(text))
		}
		requests := bot.Model.Requests()[setUp:]
		assert.Contains(b, string(requests[len(requests)-1].Body), "Said in this group", "talk is kept")
		share := repeatedShare(requests)
		b.ReportMetric(100*share, "%repeated")
		b.ReportMetric(float64(len(requests)), "requests")
		assert.GreaterOrEqual(b, share, 0.9)
	}
}

// busyGroupModel writes summaries of 2 KB, and answers that are four times as long as the question.
func busyGroupModel(request fakemodel.Request) fakemodel.Reply {
	if strings.HasPrefix(request.System, "Summarise") {
		return fakemodel.Text(request.LastUser()[len(request.LastUser())-2000:])
	}
	if text := request.LastUser(); !strings.Contains(text, "\ncall ") {
		return fakemodel.Text("echo: " + strings.Repeat(text[strings.LastIndex(text, "\n")+1:], 4))
	}
	return bottest.Obedient(request)
}

// repeatedShare is the share of all bytes that repeat the start of some earlier request.
func repeatedShare(requests []fakemodel.Request) float64 {
	var all, known int
	for i, request := range requests {
		longest := 0
		for _, earlier := range requests[:i] {
			longest = max(longest, repeated(earlier, request))
		}
		all, known = all+len(request.Body), known+longest
	}
	return float64(known) / float64(all)
}
