package crashtest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/fakemodel"
)

var taskKills = flag.Int("task-kills", 6, "how often the test of tasks kills the bot")

// It runs on Feishu, which shows a repeated send once, so that the chat must hold each result and each file exactly once.
// A round's kill follows one of its model calls, by up to a few milliseconds.
func TestNoTaskIsLostOrEndsTwiceAndNoUnsafeCallRunsTwice(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		const files, callsInARound = 12, 20
		names, random := regexp.MustCompile(`job\d+`), rand.New(rand.NewPCG(*seed, 3))
		var mu sync.Mutex
		paid := map[string]int{}
		b := bottest.NewBot(t, bottest.FeishuSocket, func(request fakemodel.Request) fakemodel.Reply {
			name := names.FindString(request.System + request.Messages[0].Text)
			switch results := request.Results(); {
			case strings.HasPrefix(request.System, "You are given one file"):
				mu.Lock()
				defer mu.Unlock()
				paid[name]++
				return fakemodel.Text(`{"word":"tea"}`)
			case len(request.Tools) == 0:
				return fakemodel.Text("A summary.")
			case !strings.Contains(request.Messages[0].Text, "You are now task"):
				return bottest.Obedient(request)
			case len(results) == 0:
				return fakemodel.CallTool("task_plan", `{"steps":["write","send"]}`)
			case len(results) == 1:
				return fakemodel.CallTool("files_write", `{"path":"`+name+`.md","content":"tea"}`)
			case len(results) == 2:
				return fakemodel.CallTool("files_send", `{"path":"`+name+`.md"}`)
			}
			return fakemodel.Text("result of " + name + ".")
		}, bottest.Extra{Sections: fmt.Sprintf("store: {postgres_url: %q}\nskills: {always_active: [cap_tasks]}\nbudget: {user_daily_tokens: 0}", postgres)})
		group := b.Group(1)
		for i := range files {
			b.Write(fmt.Sprintf("data/files_sandbox/%s/%d.txt", strings.ReplaceAll(b.Session(group), "::", "+"), i), "tea")
		}
		texts := func(part string) int { return strings.Count(strings.Join(b.Texts(group), "\n"), part) }
		sent := func(name string) int {
			return len(slices.DeleteFunc(b.Shown(group), func(m fake.Shown) bool { return m.File == nil || m.File.Name != name }))
		}

		b.Up()
		for round := range *taskKills {
			name, killAt := fmt.Sprint("job", round), len(b.Model.Requests())+1+random.IntN(callsInARound-1)
			b.Post(b.InGroup(b.Member, fmt.Sprintf(`call task_start {"goal":%q}
call task_each {"glob":"*.txt","instruction":%[1]q,"columns":["word"],"save_as":"%[1]s.csv"}`, name)))
			bottest.Await(t, b.Model, "the moment to kill", func() bool { return len(b.Model.Requests()) >= killAt })
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
			b.Process.Crash()
			b.Up()
			bottest.Await(t, b, "both results of "+name, func() bool { return texts("result of "+name+".") > 0 && sent(name+".csv") > 0 })
		}
		b.Ask(b.InGroup(b.Member, "/tasks"), "No task is running")

		assert.Equal(t, *taskKills, texts(fmt.Sprintf("I read %d of %[1]d files", files)))
		assert.False(t, slices.ContainsFunc(b.Shown(group), func(m fake.Shown) bool { return slices.Contains(m.Buttons, "Stop") }), "a status was left behind")
		for round := range *taskKills {
			name := fmt.Sprint("job", round)
			assert.Equal(t, 1, texts("result of "+name+"."), name)
			assert.Equal(t, 1, sent(name+".csv"), name)
			assert.LessOrEqual(t, sent(name+".md"), 1, name)
			assert.LessOrEqual(t, paid[name], files+10, "only the files that were with the model at the kill are asked again")
		}
	})
}

func TestATaskAndItsQuestionGoOnAcrossNodes(t *testing.T) {
	var hung atomic.Bool
	var hangs fake.Signal
	b := firstNode(t, func(request fakemodel.Request) fakemodel.Reply {
		switch said := request.LastUser(); {
		case !strings.Contains(request.Messages[0].Text, "You are now task"):
			return bottest.Obedient(request)
		case !strings.Contains(said, "is closed"):
			return fakemodel.CallTool("chat_ask", `{"question":"Which day?","options":["Monday","Friday"],"who":"everyone"}`)
		case !hung.Swap(true):
			hangs.Notify()
			return fakemodel.Reply{Pieces: make(chan string)}
		default:
			return fakemodel.Text("Votes: " + strings.Join(regexp.MustCompile(`answered: \w+`).FindAllString(said, -1), ", "))
		}
	}, "skills: {always_active: [cap_chat, cap_tasks]}")
	group := b.Group(1)
	b.SetMembers(group, b.Admin, b.Member)
	b.Ask(b.InGroup(b.Member, `call task_start {"goal":"plan the launch","skills":["cap_chat"]}`), "done:")
	b.Expect(group, "Press a button")
	b.Expect(group, "waiting for an answer")
	b.Post(b.InGroup(b.Admin, "/answer 1 Monday"))
	asked := b.Process

	b.Up()
	asked.Crash()
	b.Post(b.InGroup(b.Member, "/answer 1 Monday"))
	bottest.Await(t, &hangs, "the task to go on", hung.Load)
	resumed := b.Process

	b.Up()
	resumed.Crash()
	b.Expect(group, "Votes: answered: Monday, answered: Monday")
	assert.Empty(t, b.Expect(group, "done · ").Buttons)
	b.Ask(b.InGroup(b.Member, "/tasks"), "No task is running")
	shown := strings.Join(b.Texts(group), "\n")
	for _, once := range []string{"Which day?", "Votes: ", "done · "} {
		assert.Equal(t, 1, strings.Count(shown, once), once)
	}
}

func TestAKillBetweenATasksMessageAndItsRecordLeavesNoStopButton(t *testing.T) {
	t.Parallel()
	killed := make(chan struct{})
	b := bottest.NewBot(t, bottest.FeishuSocket, func(request fakemodel.Request) fakemodel.Reply {
		if !strings.Contains(request.Messages[0].Text, "You are now task") {
			return bottest.Obedient(request)
		}
		select {
		case <-killed:
		case <-request.Context.Done():
		}
		return fakemodel.Text("the result")
	}, bottest.Extra{Sections: "skills: {always_active: [cap_tasks]}"}).Up()
	var posted atomic.Bool
	var posts fake.Signal
	b.Feishu.Intercept(func(r fakefeishu.Request) *fakefeishu.Fault {
		if strings.Contains(string(r.Body), "/tasks stop") && !posted.Swap(true) {
			posts.Notify()
			select {
			case <-killed:
			case <-t.Context().Done():
			}
		}
		return nil
	})
	b.Post(b.InGroup(b.Member, `call task_start {"goal":"be quick"}`))
	bottest.Await(t, &posts, "the task's message", posted.Load)
	b.Process.Crash()
	close(killed)
	status := b.Expect(b.Group(1), "working")

	ended := b.Up().Expect(b.Group(1), "done · ")
	assert.Equal(t, status.ID, ended.ID)
	assert.Empty(t, ended.Buttons)
}
