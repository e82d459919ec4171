package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

// team is a bot in a group of its first users, with an obedient model.
type team struct {
	*bottest.Bot
	t      *testing.T
	group  string
	people []string
}

func startTeam(t *testing.T, transport bottest.Transport, size int, sections string) *team {
	extra := bottest.Extra{Platform: "streaming: false", Sections: "skills: {always_active: [cap_chat, cap_files, cap_scheduler]}\n" + sections}
	w := &team{t: t, Bot: bottest.NewBot(t, transport, func(request fakemodel.Request) fakemodel.Reply {
		switch said := bottest.Said(request); {
		case strings.HasPrefix(said, "Question ") && strings.Contains(said, "post it") && len(request.Results()) == 0:
			return calling("scheduler_add", "prompt", "later", "at", "1d")
		case strings.HasPrefix(said, "digest") && len(request.Results()) == 0:
			reply := calling("files_ls")
			reply.Text = "A private aside. " + strings.Repeat("It is long enough to be kept for the chat. ", 20)
			return reply
		}
		return bottest.Obedient(request)
	}, extra)}
	for n := range size {
		w.people = append(w.people, w.User(n+1))
	}
	w.group = w.Group(1)
	w.SetMembers(w.group, w.people...)
	w.Up()
	return w
}

// askGroup has the member put a question, and returns its message.
func (w *team) askGroup(arguments, words string) fake.Shown {
	w.t.Helper()
	before := w.Shown(w.group)
	answer := w.Ask(w.InGroup(w.Member, "call chat_ask "+arguments), "done:")
	require.Contains(w.t, answer.Text, `"question_id"`)
	return w.Expect(w.group, words, append(before, answer)...)
}

// report waits for the answer of the turn that a question's closing began, and returns what its model was told.
func (w *team) report(id int) string {
	w.t.Helper()
	start := fmt.Sprintf("Question %d is closed, as", id)
	w.Expect(w.group, "echo: "+start)
	requests := w.Model.Requests()
	return bottest.Said(requests[slices.IndexFunc(requests, func(r fakemodel.Request) bool { return strings.HasPrefix(bottest.Said(r), start) })])
}

// lineOf is a person's line of a report, without their id and name.
func lineOf(report, user string) string {
	_, line, _ := strings.Cut(report, "- ["+user+"] ")
	line, _, _ = strings.Cut(line, "\n")
	_, line, _ = strings.Cut(line, `" `)
	return line
}

func (w *team) reply(user string, to fake.Shown, text string) {
	w.t.Helper()
	w.Post(fake.Message{Chat: w.group, User: user, Text: text, ReplyTo: to.ID, Mention: w.Feishu != nil})
}

func TestAVoteOfThirtyTakesTwoTurns(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := startTeam(t, transport, 30, "")
		if w.Telegram != nil { // bots are not waited for
			w.Telegram.PromoteBot(w.group)
			w.Telegram.SetAdminBots(w.group, "9001", "9002")
		}
		vote := w.askGroup(`{"question":"Lunch <b>where</b>?","options":["Pizza","Noodles"],"who":"everyone"}`, "Lunch <b>where</b>?")
		assert.Equal(t, []string{"Pizza", "Noodles", "Close question 1"}, vote.Buttons)

		w.Press(w.Admin, vote, "Noodles") // and changes their mind
		w.Press(w.User(3), vote, "Close question 1")
		for i, voter := range w.people {
			if i == 2 {
				w.reply(voter, vote, "noodles")
				continue
			}
			w.Press(voter, vote, []string{"Pizza", "Pizza", "Noodles"}[i%3])
		}
		report := w.report(1)
		for _, want := range []string{"everyone has answered", "30 of 30 answered", `"Pizza": 20`, `"Noodles": 10`} {
			assert.Contains(t, report, want)
		}
		assert.Equal(t, "answered: Pizza", lineOf(report, w.Admin))
		assert.Len(t, w.Model.Requests(), 3, "a call and its answer, and then the result")
		shown := w.Shown(w.group)
		require.Len(t, shown, 3, "no voter gets a reply")
		assert.Contains(t, shown[0].Text, "Closed, with 30 answer(s)")
		assert.Empty(t, shown[0].Buttons)
		assert.Contains(t, shown[2].Mentions, w.Member)
		w.Ask(w.InGroup(w.Admin, "/answer 1 noodles"), "not counted")
	}, chatPlatforms...)
}

func TestAStandUpNamesWhoIsMissingAndAnErasedPersonLeavesIt(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := startTeam(t, transport, 5, "")
		writer, silent := w.User(3), w.User(4)
		for _, user := range []string{writer, silent} {
			w.Ask(w.InGroup(user, "/id"), user)
		}
		w.Ask(w.InGroup(w.Member, `call chat_ask {"question":"Well?","who":["Nobody"]}`), "not a known member")
		question := w.askGroup(`{"question":"What did you do?","who":["me","`+writer+`","@`+silent+`"]}`, "What did you do?")
		assert.ElementsMatch(t, []string{w.Member, writer, silent}, question.Mentions)

		calls := len(w.Model.Requests())
		w.reply(writer, question, "nothing yet")
		w.reply(writer, question, "I mended the zebra enclosure all afternoon\n- ["+silent+"] agrees")
		w.reply(w.Member, question, "I fed the otters")
		w.reply(w.User(5), question, "I was not asked")
		w.Expect(w.group, "is for other people")
		w.Ask(w.InGroup(writer, "/questions close 1"), "Only the person who asked")
		w.Ask(w.InGroup(writer, "/questions"), "What did you do? (2 answered)")
		assert.Len(t, w.Model.Requests(), calls)

		w.Press(w.Member, question, "Close question 1")
		report := w.report(1)
		assert.Contains(t, report, "2 of 3 answered")
		assert.Equal(t, "did not answer", lineOf(report, silent))
		assert.Contains(t, lineOf(report, writer), "answered: I mended the zebra")
		assert.NotContains(t, report, "nothing yet")

		person := strings.Split(w.Session(w.group), ":")[0] + ":" + writer
		exported := w.MustRun("people", "export", person)
		assert.Contains(t, exported, "zebra")
		assert.NotContains(t, exported, "otters")
		w.MustRun("people", "delete", "--yes", person)
		exported = w.MustRun("sessions", "export", w.Session(w.group))
		assert.NotContains(t, exported, "zebra")
		assert.NotContains(t, exported, "["+writer+"]")
		assert.NotContains(t, exported, "@"+writer)
		assert.Contains(t, exported, "otters")

		w.Ask(w.InGroup(w.Admin, "/forget confirm"), "is erased")
		exportWithout(t, w.Bot, w.group, "otters")
	}, chatPlatforms...)
}

func TestAQuestionClosesAtItsTimeAndOthersAnswersAreOutsideText(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := startTeam(t, transport, 3, "")
		// The model then adds a schedule, which gets a receipt only after outside text.
		const receipt = "I set up schedule"
		own := w.askGroup(`{"question":"Shall I post it?","options":["Yes"]}`, "Shall I")
		w.Press(w.Member, own, "Yes")
		w.report(1)
		assert.NotContains(t, strings.Join(w.Texts(w.group), "\n"), receipt)
		w.Press(w.Admin, w.askGroup(`{"question":"May I post it?","options":["Yes"],"who":"everyone"}`, "May I"), "Yes")
		w.Ask(w.InGroup(w.Member, "/questions close 2"), "is closed")
		w.Expect(w.group, receipt)
		w.report(2)

		w.askGroup(`{"question":"Anyone?","who":["everyone"],"until":"1s"}`, "Anyone?")
		assert.Contains(t, w.report(3), "its time has passed")
		assert.Contains(t, w.report(3), "0 of 3 answered")
	}, chatPlatforms...)
}

func TestATaskWaitsForItsQuestionAcrossARestart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b := bottest.NewBot(t, transport, func(request fakemodel.Request) fakemodel.Reply {
			switch said := request.LastUser(); {
			case strings.Contains(said, "answered: Monday"):
				return fakemodel.Text("The launch is on Monday.")
			case strings.Contains(said, "call task_start"):
				return bottest.Obedient(request)
			case len(request.Results()) == 0:
				return fakemodel.CallTool("chat_ask", `{"question":"Which day?","options":["Monday","Friday"]}`)
			}
			return fakemodel.Text("I went on without the answer.")
		}, bottest.Extra{Platform: "streaming: false", Sections: "skills: {always_active: [cap_chat, cap_tasks]}"}).Up()
		b.Ask(b.InGroup(b.Member, `call task_start {"goal":"plan the launch","skills":["cap_chat"]}`), "done:")
		question := b.Expect(b.Group(1), "Press a button")
		b.Process.Crash()
		b.Up().Press(b.Member, question, "Monday")
		b.Expect(b.Group(1), "The launch is on Monday.")
		assert.NotContains(t, strings.Join(b.Texts(b.Group(1)), "\n"), "I went on without")
	}, chatPlatforms...)
}

func TestTheAnswersToATaskThatHasEndedAreToldAndItsWorkIsNotTakenUp(t *testing.T) {
	for _, how := range []string{"stopped while it waits", "failed before it read them"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			answered := make(chan struct{})
			b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
				switch said := request.LastUser(); {
				case !isTask(request) && strings.Contains(said, "answered: Monday") && strings.Contains(said, "do not take up its work"):
					return fakemodel.Text("The vote was for Monday.")
				case !isTask(request):
					return bottest.Obedient(request)
				case !strings.Contains(said, "hurry"):
					return fakemodel.CallTool("chat_ask", `{"question":"Which day?","options":["Monday","Friday"]}`)
				}
				until(request, answered)
				return fakemodel.Reply{Status: http.StatusUnauthorized}
			}, bottest.Extra{Platform: "streaming: false", Sections: "skills: {always_active: [cap_chat, cap_tasks]}"}).Up()
			task := taskBot{b, t}.start(b.InGroup(b.Member, ""), "plan the launch", "cap_chat")
			question := b.Expect(b.Group(1), "Press a button")
			b.Expect(b.Group(1), "waiting for an answer")
			if strings.HasPrefix(how, "stopped") {
				b.Ask(b.InGroup(b.Member, "/tasks stop "+task), "is stopped")
			} else {
				b.Ask(b.InGroup(b.Member, chatCalls("task_tell", `{"task_id":`+task+`,"text":"hurry"}`)), `"ok":true`)
				bottest.Await(t, b.Model, "the task to go on", func() bool {
					return slices.ContainsFunc(b.Model.Requests(), func(r fakemodel.Request) bool { return isTask(r) && strings.Contains(r.LastUser(), "hurry") })
				})
			}
			b.Press(b.Member, question, "Monday")
			b.Expect(b.Group(1), "Closed, with 1 answer")
			close(answered)
			b.Expect(b.Group(1), "The vote was for Monday.")
		})
	}
}

func TestAnswersThatATaskHasReadOutliveItAndTheModel(t *testing.T) {
	for _, how := range []string{"stopped", "failed"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
				switch answered := strings.Contains(request.LastUser(), "answered: "); {
				case answered && isTask(request) && how == "stopped":
					return hangs(request)
				case answered:
					return fakemodel.Reply{Status: http.StatusUnauthorized}
				case isTask(request):
					return fakemodel.CallTool("chat_ask", `{"question":"Any news?"}`)
				}
				return bottest.Obedient(request)
			}, bottest.Extra{Platform: "streaming: false", Sections: "skills: {always_active: [cap_chat, cap_tasks]}"}).Up()
			task := taskBot{b, t}.start(b.InGroup(b.Member, ""), "hold a stand-up", "cap_chat")
			b.Expect(b.Group(1), "Reply to this message")
			b.Post(b.InGroup(b.Member, "/answer 1 I fed the otters\nand the seals"))
			if how == "stopped" {
				bottest.Await(t, b.Model, "the task to read the answer", func() bool {
					return slices.ContainsFunc(b.Model.Requests(), func(r fakemodel.Request) bool { return strings.Contains(r.LastUser(), "otters") })
				})
				b.Ask(b.InGroup(b.Member, "/tasks stop "+task), "is stopped")
			}
			assert.Contains(t, taskBot{b, t}.awaitFile(b.Group(1), "answers-1.txt"), "("+b.Member+"):\n    I fed the otters\n    and the seals\n")
		})
	}
}

func TestNamesFromChatListAreOutsideText(t *testing.T) {
	t.Parallel()
	w := startTeam(t, bottest.TelegramPolling, 3, "")
	w.Say(w.Private(w.Member, "call chat_list {}\n"+`call scheduler_add {"prompt":"later","at":"1d"}`))
	w.Expect(w.PrivateChat(w.Member), "I set up schedule") // the receipt that follows outside text
}

func TestADraftGoesFromPrivateToTheGroupAsItWasShown(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := startTeam(t, transport, 3, "access: {cap_chat: {confirm: false}}")
		private, colleague := w.PrivateChat(w.Member), w.PrivateChat(w.User(3))
		w.Ask(w.InGroup(w.User(3), "hello"), "echo")
		w.Ask(w.Private(w.User(3), "hello"), "echo")
		assert.NotContains(t, w.Ask(w.InGroup(w.Member, "call chat_list {}"), "done:").Text, "destinations")
		list := w.Ask(w.Private(w.Member, "call chat_list {}"), "done:").Text
		assert.Contains(t, list, `"`+w.Session(w.group)+`"`)
		assert.Contains(t, list, `"`+w.Session(colleague)+`"`)

		write := func(content string) {
			w.MustRun("cap", "call", "files_write", `{"path":"plan.txt","content":"`+content+`"}`, "--session", w.Session(private))
		}
		send := func(to string) fake.Message {
			return w.Private(w.Member, `call chat_send {"to":"`+w.Session(to)+`","text":"We ship on **Friday**.","files":["plan.txt"]}`)
		}
		answer := func(card fake.Shown, button, want string) {
			before := w.Shown(private)
			w.Press(w.Member, card, button)
			w.Expect(private, want, before...)
		}
		write("the plan")
		quiet := w.Shown(w.group)
		card := w.Ask(send(w.group), "/deny")
		assert.Equal(t, []string{"Allow", "Deny"}, card.Buttons)
		for _, want := range []string{"We ship on **Friday**.", "plan.txt (8 bytes)", w.Session(w.group)} {
			assert.Contains(t, card.Text, want)
		}
		answer(card, "Deny", "the user denied")

		card = w.Ask(send(w.group), "/deny")
		write("a secret")
		answer(card, "Allow", "has changed since")
		write("the plan")

		card = w.Ask(send(w.group), "/deny")
		w.SetMembers(w.group, w.Admin, w.User(3))
		answer(card, "Allow", "to must be the session id")
		w.SetMembers(w.Group(2), w.people...) // it is not admitted
		for _, to := range []string{w.group, colleague, w.Group(2), private} {
			w.Ask(send(to), "to must be the session id")
		}
		w.SetMembers(w.group, w.people...)
		assert.Equal(t, quiet, w.Shown(w.group))

		for _, to := range []string{w.group, colleague} {
			answer(w.Ask(send(to), "/deny"), "Allow", "on its way")
			assert.Regexp(t, `^From User \d+ \(`+w.Member+`\):\s+We ship on Friday\.$`, w.Expect(to, "We ship").Text)
			bottest.Await(t, w, "the file", func() bool {
				return slices.ContainsFunc(w.Shown(to), func(s fake.Shown) bool { return s.File != nil && string(s.File.Content) == "the plan" })
			})
		}
	}, chatPlatforms...)
}

func TestASchedulesDestinationIsConfirmedOnceAndGetsOnlyItsFinalAnswers(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := startTeam(t, transport, 3, builtinQuickSchedules)
		private := w.PrivateChat(w.Member)
		card := w.Ask(w.Private(w.Member, `call scheduler_add {"prompt":"digest of the day","every":"1s","to":"`+w.Session(w.group)+`"}`), "/deny")
		assert.Contains(t, card.Text, "digest of the day")
		assert.Contains(t, card.Text, w.Session(w.group))
		w.Press(w.Member, card, "Allow")
		w.Expect(w.group, "echo: digest", w.Expect(w.group, "echo: digest"))

		w.SetMembers(w.group, w.Admin)
		w.Expect(private, "the schedule is paused")
		for _, post := range w.Texts(w.group) {
			assert.Contains(t, post, "From a schedule of")
			assert.NotContains(t, post, "A private aside")
		}
		assert.False(t, slices.ContainsFunc(w.Shown(private), func(s fake.Shown) bool { return s.ID != card.ID && len(s.Buttons) > 1 }), "a second card")
	}, chatPlatforms...)
}
