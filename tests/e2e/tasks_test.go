package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/samples"
	"skillgate/internal/testkit/storetest"
)

var taskNumber = regexp.MustCompile(`"task_id":(\d+)`)

// taskBot has a model that obeys in the chat, and asks inTask for a task's replies.
type taskBot struct {
	*bottest.Bot
	t testing.TB
}

func isTask(request fakemodel.Request) bool {
	return strings.Contains(request.Messages[0].Text, "You are now task") || strings.HasPrefix(request.System, "You are given one file")
}

func startTaskBot(t testing.TB, transport bottest.Transport, sections string, inTask func(fakemodel.Request) fakemodel.Reply) taskBot {
	return taskBot{bottest.NewBot(t, transport, func(request fakemodel.Request) fakemodel.Reply {
		if isTask(request) {
			return inTask(request)
		}
		return bottest.Obedient(request)
	}, bottest.Extra{Sections: "skills: {always_active: [cap_tasks]}\n" + sections}).Up(), t}
}

// start has a message start a task, and returns its number.
func (b taskBot) start(message fake.Message, goal string, skills ...string) string {
	message.Text = chatCalls("task_start", chatJSON(map[string]any{"goal": goal, "skills": append([]string{}, skills...)}))
	return taskNumber.FindStringSubmatch(b.Ask(message, `"task_id"`).Text)[1]
}

// next has the bot answer a plain message, and returns the request behind that answer.
func (b taskBot) next(message fake.Message) fakemodel.Request {
	b.Ask(message, "echo: "+message.Text)
	requests := b.Model.Requests()
	return requests[slices.IndexFunc(requests, func(r fakemodel.Request) bool { return !isTask(r) && bottest.Said(r) == message.Text })]
}

func (b taskBot) writeFile(chat, name string, content []byte) {
	b.Write("data/files_sandbox/"+strings.ReplaceAll(b.Session(chat), "::", "+")+"/"+name, string(content))
}

// awaitFile returns the content of a file that the bot sends.
func (b taskBot) awaitFile(chat, name string) string {
	isIt := func(m fake.Shown) bool { return m.File != nil && m.File.Name == name }
	bottest.Await(b.t, b, name, func() bool { return slices.ContainsFunc(b.Shown(chat), isIt) })
	shown := b.Shown(chat)
	return string(shown[slices.IndexFunc(shown, isIt)].File.Content)
}

func until(request fakemodel.Request, signal <-chan struct{}) {
	select {
	case <-signal:
	case <-request.Context.Done():
	}
}

func hangs(request fakemodel.Request) fakemodel.Reply {
	until(request, nil)
	return fakemodel.Text("too late")
}

func TestATaskReportsOn24PagesWhileTheGroupGoesOn(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<html><title>Tea</title><article><p>The key is fact%s.</p>%s", r.URL.Path[1:], strings.Repeat("<p>Steep the leaves, then pour them out.</p>", 600))
	}))
	t.Cleanup(site.Close)
	facts := regexp.MustCompile(`fact\d\d`)
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		var steps atomic.Int32
		halfway := make(chan struct{})
		// The model knows only what its request still holds, and notes each fact as it is told to.
		b := startTaskBot(t, transport, "web: {allow_private: [127.0.0.1]}", func(request fakemodel.Request) fakemodel.Reply {
			page := int(steps.Add(1)) - 1
			switch page {
			case 0:
				return fakemodel.CallTool("task_plan", `{"steps":["[x] find sources","read them, [a](http://a.example) too"]}`)
			case 12:
				until(request, halfway)
			case 25:
				known := facts.FindAllString(string(request.Body), -1)
				slices.Sort(known)
				return fakemodel.Text("Report: " + strings.Join(slices.Compact(known), " "))
			}
			assert.NotContains(t, request.Last().Text, `"ok":false`)
			reply := fakemodel.CallTool("web_fetch", fmt.Sprintf(`{"url":"%s/%02d"}`, site.URL, page))
			reply.Text = strings.Repeat("This page is about tea. ", 15) + facts.FindString(request.Last().Text)
			return reply
		})
		group, sources := b.Group(1), "Sources:"
		for page := 1; page <= 24; page++ {
			sources += fmt.Sprintf(" %s/%02d", site.URL, page)
		}
		b.next(b.InGroup(b.Member, sources))
		id := b.start(b.InGroup(b.Member, ""), "Report on tea", "cap_web")

		status := b.Expect(group, "read them")
		assert.Contains(t, status.Text, "✅ find sources")
		assert.Contains(t, status.Text, "[a](http://a.example) too")
		assert.Contains(t, status.Text, "tokens")
		assert.Equal(t, []string{"Stop"}, status.Buttons)
		assert.False(t, b.next(b.InGroup(b.Admin, "lunch?")).HasTool("web_fetch"), "the task's skills are its own")
		b.next(b.InGroup(b.User(3), "noodles"))
		b.Ask(b.InGroup(b.User(3), "/tasks"), "Report on tea")
		close(halfway)

		report := b.Expect(group, "Report: ")
		assert.Len(t, facts.FindAllString(report.Text, -1), 24)
		assert.NotContains(t, report.Text, "This page is about tea")
		assert.Equal(t, []string{b.Member}, report.Mentions)
		ended := b.Expect(group, "done · ")
		assert.Equal(t, status.ID, ended.ID)
		assert.Empty(t, ended.Buttons)

		later := string(b.next(b.InGroup(b.Admin, "thanks")).Body)
		assert.Contains(t, later, "Report: fact01")
		assert.NotContains(t, later, "Steep the leaves")
		b.Ask(b.InGroup(b.Member, "/tasks stop "+id), "No such task")
		assert.Contains(t, b.MustRun("sessions", "export", b.Session(group)), "Steep the leaves")
	}, chatPlatforms...)
}

func TestFortyInvoicesBecomeOneWorkbook(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling the PDF engine takes minutes under the race detector")
	}
	invoice := regexp.MustCompile(`Invoice (INV-\d+) total (\d+\.50)`)
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		var asked atomic.Int32
		b := startTaskBot(t, transport, "", func(request fakemodel.Request) fakemodel.Reply {
			asked.Add(1)
			if len(request.Last().Images) > 0 {
				return fakemodel.Text(`{"Number":"INV-040","Total":400.50}`)
			}
			found := invoice.FindAllStringSubmatch(string(request.Body), -1)
			assert.Len(t, found, 1, "each file goes alone")
			return fakemodel.Text(fmt.Sprintf("```json\n{\"number\":%q,\"total\":%s}\n```", found[0][1], found[0][2]))
		})
		group := b.Group(1)
		for i := 1; i < 40; i++ {
			b.writeFile(group, fmt.Sprintf("in/%02d.pdf", i), samples.PDF(fmt.Sprintf("Invoice INV-%03d total %d.50", i, i*10)))
		}
		b.writeFile(group, "in/40-scan.PDF", samples.PDF(""))
		b.writeFile(group, "in/41-broken.pdf", []byte("%PDF-1.4 and no more"))
		b.Say(b.InGroup(b.Member, chatCalls("task_each", `{"glob":"in/*.pdf","instruction":"Read the invoice","columns":["Number","Total"],"save_as":"invoices.xlsx"}`)))
		b.Expect(group, `"files":41`)
		for _, some := range []int32{1, 10, 20, 30} { // each wait has a deadline of its own
			bottest.Await(t, b.Model, "the files to be read", func() bool { return len(b.Model.Requests()) > int(some) })
		}

		assert.Contains(t, b.Expect(group, "I read 40 of 41 files").Text, "in/41-broken.pdf")
		b.awaitFile(group, "invoices.xlsx")
		assert.EqualValues(t, 40, asked.Load())
		read := func() bottest.Result {
			return b.Run("cap", "call", "files_read", `{"path":"invoices.xlsx"}`, "--session", b.Session(group))
		}
		workbook := read().Stdout
		for i := 1; i <= 40; i++ {
			assert.Regexp(t, fmt.Sprintf(`in/%02d[^|]*\| ?INV-%03d ?\| ?%d\.5`, i, i, i*10), workbook)
		}
		assert.Regexp(t, `41-broken.pdf[ |]+\w`, workbook)

		b.Ask(b.InGroup(b.Member, "/undo"), "invoices.xlsx")
		assert.Contains(t, read().Stdout, "not found")
	}, chatPlatforms...)
}

func TestOnlyItsAskerSteersATaskAndAnAdminMayStopIt(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		told := make(chan struct{})
		b := startTaskBot(t, transport, "tasks: {max_per_person: 2}", func(request fakemodel.Request) fakemodel.Reply {
			if strings.HasSuffix(request.Messages[0].Text, "hang") {
				return hangs(request)
			}
			until(request, told)
			return fakemodel.Text("heard " + bottest.Said(request))
		})
		group := b.Group(1)
		steered, hung := b.start(b.InGroup(b.Member, ""), "listen"), b.start(b.InGroup(b.Member, ""), "hang")
		b.Ask(b.Private(b.Member, chatCalls("task_start", `{"goal":"a third"}`)), "may have 2 tasks open")
		b.Ask(b.Private(b.Admin, chatCalls("task_stop", `{"task_id":`+hung+`}`)), "no such task")
		tell := chatCalls("task_tell", `{"task_id":`+steered+`,"text":"only oolong"}`)
		b.Ask(b.InGroup(b.Admin, tell), "someone else's")
		b.Ask(b.InGroup(b.Member, tell), `"ok":true`)
		close(told)
		b.Expect(group, "heard only oolong")

		status := b.Expect(group, "Task "+hung)
		b.Press(b.User(3), status, "Stop")
		b.Expect(group, "Only the person who asked")
		b.Press(b.Admin, status, "Stop")
		b.Expect(group, "Task "+hung+" is stopped")
		bottest.Await(t, b, "the status to go", func() bool {
			return !slices.ContainsFunc(b.Shown(group), func(m fake.Shown) bool { return m.ID == status.ID })
		})
		b.start(b.InGroup(b.Member, ""), "hang")
		b.Ask(b.InGroup(b.Member, "/stop"), "Stopped.")
		b.Ask(b.InGroup(b.Member, "/tasks"), "No task is running")
	}, chatPlatforms...)
}

func TestATaskInheritsOutsideTextAndPassesItBack(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "oolong")
	}))
	t.Cleanup(site.Close)
	b := startTaskBot(t, bottest.TelegramPolling, "web: {allow_private: [127.0.0.1]}", func(request fakemodel.Request) fakemodel.Reply {
		assert.False(t, request.HasTool("task_start"))
		switch results := request.Results(); len(results) {
		case 0:
			return fakemodel.CallTool("activate_skill", `{"skill_id":"cap_web"}`)
		case 1:
			return fakemodel.CallTool("web_fetch", `{"url":"`+site.URL+`/made-up`+fmt.Sprint(requests.Load())+`"}`)
		}
		return fakemodel.Text("fetched " + request.Last().Text)
	})
	private := b.Private(b.Member, "")
	b.start(private, "from a clean chat")
	first := b.Expect(private.Chat, "oolong")
	assert.False(t, b.next(b.Private(b.Member, "and now?")).HasTool("web_fetch"))

	b.start(private, "after the first one's result")
	card := b.Expect(private.Chat, "/made-up1")
	b.Expect(private.Chat, "waiting for an answer")
	b.next(b.Private(b.Member, "the chat goes on"))
	require.EqualValues(t, 1, requests.Load())
	b.Press(b.Member, card, card.Buttons[0])
	b.Expect(private.Chat, "oolong", first)
}

func TestATaskLosesItsRightsWithItsAsker(t *testing.T) {
	t.Parallel()
	reloaded := make(chan struct{})
	b := startTaskBot(t, bottest.TelegramPolling, "", func(request fakemodel.Request) fakemodel.Reply {
		until(request, reloaded)
		return fakemodel.CallTool("files_write", `{"path":"late.txt","content":"x"}`)
	})
	guest, extra := b.Private(b.Stranger, ""), bottest.Extra{Sections: "skills: {always_active: [cap_tasks]}", Allow: []string{b.Stranger}}
	b.Process.Stop()
	b.Configure(extra)
	b.Up()
	b.start(guest, "write")
	bottest.Await(t, b.Model, "the task to ask", func() bool { return slices.ContainsFunc(b.Model.Requests(), isTask) })
	extra.Allow = nil
	b.Configure(extra)
	b.Process.Send(syscall.SIGHUP)
	b.Process.AwaitLog("reloaded")
	close(reloaded)
	b.Expect(guest.Chat, "may no longer use this bot")
	assert.NotContains(t, b.MustRun("cap", "call", "files_ls", "{}", "--session", b.Session(guest.Chat)), "late.txt")
}

func TestATaskAtALimitEndsWithWhatItHasFoundUnlessItsBudgetIsSpent(t *testing.T) {
	for _, c := range []struct{ name, limit, found, notice string }{
		{"steps", "tasks: {max_steps: 3}", "found so far", "after 3 steps"},
		{"time", "tasks: {timeout: 3s}", "found so far", "time limit"},
		{"budget", "budget: {user_daily_tokens: 250000}", "did not finish", "daily token budget"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			// The task waits, or it could spend the budget of the turn that starts it.
			started := make(chan struct{})
			b := startTaskBot(t, bottest.TelegramPolling, c.limit, func(request fakemodel.Request) fakemodel.Reply {
				until(request, started)
				if len(request.Tools) == 0 {
					return fakemodel.Text("found so far")
				} else if len(request.Results()) == 3 {
					return hangs(request)
				}
				reply := fakemodel.CallTool("task_plan", `{"steps":["go on"]}`)
				reply.Usage.Input = 100_000
				return reply
			})
			private := b.Private(b.Member, "")
			b.start(private, "never end")
			close(started)
			assert.Contains(t, b.Expect(private.Chat, c.notice).Text, c.found)
		})
	}
}

func TestATableThatIsCutShortHasARowForEveryFile(t *testing.T) {
	t.Parallel()
	b := startTaskBot(t, bottest.TelegramPolling, "tasks: {timeout: 3s}", func(request fakemodel.Request) fakemodel.Reply {
		switch text := request.Last().Text; {
		case strings.Contains(text, "slow"):
			return hangs(request)
		case strings.Contains(text, "refused"):
			return fakemodel.Error(http.StatusBadRequest, "failure", "no")
		}
		return fakemodel.Text(`{"word":"=tea"}`)
	})
	chat := b.Private(b.Member, "").Chat
	for _, name := range []string{"quick", "refused", "slow"} {
		b.writeFile(chat, name+".txt", []byte("tea"))
	}
	b.Say(b.Private(b.Member, chatCalls("task_each", `{"glob":"*.txt","instruction":"Read","columns":["word"],"save_as":"words.csv"}`)))
	assert.Contains(t, b.Expect(chat, "I read 1 of 3 files").Text, "time limit")
	b.Expect(chat, "ended unfinished")
	assert.Contains(t, b.MustRun("cap", "call", "files_read", `{"path":"words.csv"}`, "--session", b.Session(chat)),
		`file,word,problem\nquick.txt,'=tea,\nrefused.txt,,The model call failed (rejected).\nslow.txt,,Not read: the task ended first.\n`)
}

func TestAStoppedTableSendsItsRowsAndReplacesNoFile(t *testing.T) {
	for _, command := range []string{"/tasks stop 2", "/stop", "/forget confirm", "crashes"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			b := startTaskBot(t, bottest.TelegramPolling, "", func(request fakemodel.Request) fakemodel.Reply {
				if strings.Contains(request.Last().Text, "slow") {
					return hangs(request)
				}
				return fakemodel.Text(`{"problem":"cold tea"}`)
			})
			chat := b.Private(b.Member, "").Chat
			for _, name := range []string{"quick.txt", "slow.txt", "words.csv"} {
				b.writeFile(chat, name, []byte("as it was"))
			}
			b.Ask(b.Private(b.Member, chatCalls("task_each", `{"glob":"*.txt","instruction":"Read","columns":["problem"],"save_as":"words.csv"}`)), `"task_id":2`)
			b.Expect(chat, "1 of 2 files")
			if command == "crashes" {
				b.Process.Crash()
				_, err := storetest.OpenAt(t, store.Options{Dir: filepath.Join(b.Dir, "data", "store")}).WriteOne(t.Context(), `UPDATE turns SET tries = 99 WHERE side`)
				require.NoError(t, err)
				b.Up()
			} else if b.Say(b.Private(b.Member, command)); strings.HasPrefix(command, "/forget") {
				b.Expect(chat, "history is erased")
				b.next(b.Private(b.Member, "hello"))
				assert.NotContains(t, strings.Join(b.Texts(chat), "\n"), "rows so far")
				assert.NotContains(t, b.MustRun("sessions", "export", b.Session(chat)), "cold tea")
				return
			}
			b.Expect(chat, "Task 2 had read 1 of 2 files")
			assert.Equal(t, "\uFEFFfile,problem,_problem\nquick.txt,cold tea,\nslow.txt,,Not read: the task ended first.\n", b.awaitFile(chat, "words-partial.csv"))
			assert.Contains(t, b.MustRun("cap", "call", "files_read", `{"path":"words.csv"}`, "--session", b.Session(chat)), "as it was")
			assert.NotContains(t, b.MustRun("sessions", "export", b.Session(chat)), "cold tea")
		})
	}
}

func TestATableThatSpendsItsBudgetHasTheRowsThatWerePaidFor(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	b := startTaskBot(t, bottest.TelegramPolling, "budget: {user_daily_tokens: 100000}", func(fakemodel.Request) fakemodel.Reply {
		asked.Add(1)
		reply := fakemodel.Text(`{"word":"oolong"}`)
		reply.Usage.Input = 100_000
		return reply
	})
	chat := b.Private(b.Member, "").Chat
	for i := range 12 {
		b.writeFile(chat, fmt.Sprint(i, ".txt"), []byte("tea"))
	}
	b.Say(b.Private(b.Member, chatCalls("task_each", `{"glob":"*.txt","instruction":"Read","columns":["word"],"save_as":"words.csv"}`)))
	table := b.awaitFile(chat, "words.csv")
	assert.EqualValues(t, asked.Load(), strings.Count(table, "oolong"))
	assert.EqualValues(t, 12-asked.Load(), strings.Count(table, "Not read"))
	assert.Contains(t, b.Expect(chat, fmt.Sprintf("I read %d of 12 files", asked.Load())).Text, "daily token budget")
}

func TestForgettingAChatEndsItsTasksAndErasesThem(t *testing.T) {
	t.Parallel()
	b := startTaskBot(t, bottest.TelegramPolling, "", func(request fakemodel.Request) fakemodel.Reply {
		if strings.HasSuffix(request.Messages[0].Text, "zebras") {
			return hangs(request)
		}
		return fakemodel.Text("all about zebra foals")
	})
	private := b.Private(b.Member, "")
	b.start(private, "count zebras")
	b.start(private, "find zebra foals")
	b.Expect(private.Chat, "all about")
	b.next(b.Private(b.Member, "thanks"))
	require.Contains(t, b.MustRun("sessions", "export", b.Session(private.Chat)), "count zebras")
	b.Ask(b.Private(b.Member, "/forget confirm"), "history is erased")
	b.Ask(b.Private(b.Member, "/tasks"), "No task is running")
	exportWithout(t, b.Bot, private.Chat, "zebra")
}

func TestAnErasedPersonsPlanLeavesAnothersListOfTasks(t *testing.T) {
	t.Parallel()
	b := startTaskBot(t, bottest.TelegramPolling, "", func(request fakemodel.Request) fakemodel.Reply {
		if len(request.Results()) > 0 {
			return hangs(request)
		}
		return fakemodel.CallTool("task_plan", `{"steps":["find a zebra"]}`)
	})
	group := b.Group(1)
	b.start(b.InGroup(b.Member, ""), "plan the safari")
	b.Expect(group, "find a zebra")
	b.Ask(b.InGroup(b.Admin, chatCalls("task_list", `{}`)), `"plan":["find a zebra"]`)
	b.MustRun("people", "delete", "--yes", "tg:"+b.Member)
	assert.NotContains(t, b.MustRun("sessions", "export", b.Session(group)), "zebra")
}

func TestATaskWithAnEmptyAnswerIsNamed(t *testing.T) {
	t.Parallel()
	b := startTaskBot(t, bottest.TelegramPolling, "", func(fakemodel.Request) fakemodel.Reply { return fakemodel.Text("") })
	private := b.Private(b.Member, "")
	id := b.start(private, "say nothing")
	assert.Contains(t, b.Expect(private.Chat, "empty answer").Text, "Task "+id+" did not finish")
}

func TestAScriptStaysForItsTaskUnlessThatWaitsForAnAnswer(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		switch {
		case !isTask(request):
			return bottest.Obedient(request)
		case strings.Contains(request.LastUser(), "answered: Monday"):
			return fakemodel.Text("The launch is on Monday.")
		}
		return fakemodel.CallTool("chat_ask", `{"question":"Which day?"}`)
	}, bottest.Extra{Sections: "skills: {always_active: [cap_chat, cap_tasks]}"})
	assert.Contains(t, b.Run("chat", `call task_start {"goal":"plan the launch","skills":["cap_chat"]}`).Stderr, "Which day?")
	assert.Contains(t, b.Run("chat", "/answer 1 Monday").Stderr, "The launch is on Monday.")
}

func TestAnyTurnAtItsStepLimitEndsWithWhatItHasFound(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		if len(request.Tools) == 0 {
			return fakemodel.Text("two skills so far")
		}
		return fakemodel.CallTool("activate_skill", `{"skill_id":"cap_files"}`)
	}, bottest.Extra{Sections: "agent: {max_steps: 2}"}).Up()
	assert.Contains(t, b.Ask(b.Private(b.Member, "go"), "after 2 steps").Text, "two skills so far")
	assert.Len(t, b.Model.Requests(), 3)
}

// BenchmarkTaskEach times a table of some files with a model that takes a second. It fails if that model's input grows faster than the files.
func BenchmarkTaskEach(b *testing.B) {
	var least float64
	for _, files := range []int{20, 200} {
		b.Run(fmt.Sprint("files=", files), func(b *testing.B) {
			var tokens atomic.Int64
			bot := startTaskBot(b, bottest.TelegramPolling, "", func(request fakemodel.Request) fakemodel.Reply {
				tokens.Add(int64(request.Tokens))
				time.Sleep(time.Second)
				return fakemodel.Text(`{"total":1}`)
			})
			chat := bot.Private(bot.Member, "").Chat
			for i := range files {
				bot.writeFile(chat, fmt.Sprintf("%03d.txt", i), []byte(strings.Repeat("Tea, 2.50. ", 200)))
			}
			for i := 0; b.Loop(); i++ {
				name := fmt.Sprintf("totals-%d.xlsx", i)
				bot.Say(bot.Private(bot.Member, chatCalls("task_each", `{"glob":"*.txt","instruction":"Add up","columns":["total"],"save_as":"`+name+`"}`)))
				require.NoError(b, bot.Await(b.Context(), func() bool {
					return slices.ContainsFunc(bot.Shown(chat), func(m fake.Shown) bool { return m.File != nil && m.File.Name == name })
				}))
			}
			perFile := float64(tokens.Load()) / float64(b.N*files)
			least = cmp.Or(least, perFile)
			assert.InEpsilon(b, least, perFile, 0.01)
			b.ReportMetric(perFile, "tokens/file")
			b.ReportMetric(perFile*float64(files), "tokens/op")
		})
	}
}
