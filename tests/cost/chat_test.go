// Package cost counts the bytes that the real binary sends to the model in whole conversations.
// Run it with -v for the figures, and with SKILLGATE_TEST_BINARY for another build's.
package cost

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestMain(m *testing.M) { bottest.Main(m) }

const (
	messageBytes = 100
	answerBytes  = 500
	summaryBytes = 1500
	kb           = 1000
)

// plan is what the model must do before it answers a message.
type plan struct {
	// skill is activated if tool is not offered, or if there is no tool.
	skill, tool, arguments string
	// needs is a text that the request must hold. If it does not, the model reads back what the tool from gave.
	needs, from string
}

// chat is a bot whose model follows one plan for each message.
type chat struct {
	*bottest.Bot
	t     *testing.T
	site  string
	turns int

	mu    sync.Mutex
	plan  plan
	steps []string
}

// prose is a text of size bytes that begins with a title and ends with a fact.
func prose(title string, size int) string {
	var text strings.Builder
	text.WriteString(title + ".")
	end := " " + factOf(title)
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, " Line %d says how long the leaves should steep before the tea is poured.", i)
		if i%4 == 3 {
			text.WriteString("\n")
		}
	}
	return text.String()[:size-len(end)] + end
}

func factOf(title string) string { return "So ends " + title + "." }

func startChat(t *testing.T, extra bottest.Extra) *chat {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, prose("page "+r.URL.Path[1:], 24*kb))
	}))
	t.Cleanup(site.Close)
	c := &chat{t: t, site: site.URL}
	extra.Platform += "\nstreaming: false"
	extra.Sections += "\nweb: {allow_private: [127.0.0.1]}\nfiles: {dir: files}\nbudget: {user_daily_tokens: 0}"
	c.Bot = bottest.NewBot(t, bottest.TelegramPolling, c.reply, extra)
	return c
}

func isSummary(request fakemodel.Request) bool { return strings.HasPrefix(request.System, "Summarise") }

func (c *chat) reply(request fakemodel.Request) fakemodel.Reply {
	if isSummary(request) {
		assert.Empty(c.t, request.Tools)
		return fakemodel.Text(prose("The summary", summaryBytes))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p, last := c.plan, request.Last()
	if last.Role == "tool" {
		assert.Contains(c.t, last.Text, `"ok":true`)
	}
	call := func(tool, arguments string) fakemodel.Reply {
		c.steps = append(c.steps, tool)
		return fakemodel.CallTool(tool, arguments)
	}
	switch {
	case p.skill != "" && !request.HasTool(p.tool) && !slices.Contains(c.steps, "activate_skill"):
		return call("activate_skill", fmt.Sprintf(`{"skill_id":%q}`, p.skill))
	case !strings.Contains(string(request.Body), p.needs) && len(c.steps) < 4:
		return call("result_read", readBack(request, p.from))
	case p.tool != "" && !slices.Contains(c.steps, p.tool):
		return call(p.tool, p.arguments)
	}
	assert.True(c.t, strings.Contains(string(request.Body), p.needs), "the model cannot find %q", p.needs)
	return fakemodel.Text(prose(fmt.Sprint("Answer ", c.turns), answerBytes))
}

// readBack gives the arguments that read the first shrunk result that names a subject, or that list the results.
func readBack(request fakemodel.Request, subject string) string {
	texts := []string{request.System}
	for _, message := range request.Messages {
		texts = append(texts, message.Text)
	}
	if id := regexp.MustCompile(`"id":("r\d+")[^{}]*` + regexp.QuoteMeta(subject)).FindStringSubmatch(strings.Join(texts, "\n")); id != nil {
		return `{"id":` + id[1] + `}`
	}
	return `{}`
}

// turn sends a message, waits for its answer and for any summary that it began, and returns the tools that were called.
func (c *chat) turn(message fake.Message, p plan) []string {
	c.t.Helper()
	c.mu.Lock()
	c.turns++
	c.plan, c.steps = p, nil
	c.mu.Unlock()
	message.Text += strings.Repeat(" tea?", messageBytes)[:messageBytes-len(message.Text)]
	c.Ask(message, fmt.Sprint("Answer ", c.turns, "."))
	bottest.Await(c.t, c.Process, "the turn's end and its summary", func() bool {
		log := c.Process.Log()
		return strings.Count(log, `msg="turn ended"`) == c.turns && strings.Count(log, "summary=due") == strings.Count(log, `msg="old turns were summarised"`)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.steps
}

func (c *chat) fetch(page string) (text string, p plan) {
	address := c.site + "/" + page
	return "Read " + address + " .", plan{skill: "cap_web", tool: "web_fetch", arguments: fmt.Sprintf(`{"url":%q}`, address)}
}

func (c *chat) read(name string, size int) plan {
	c.Write("files/"+name, prose(name, size))
	return plan{skill: "cap_files", tool: "files_read", arguments: fmt.Sprintf(`{"path":%q}`, name)}
}

// addSkill writes an operator's skill that opens the office tools and may be closed.
func (c *chat) addSkill(id string, size int) plan {
	c.Write("data/skills/"+id+"/SKILL.md",
		"---\ndescription: Write reports in the house style\nmetadata:\n  cap_groups: [cap_office]\n  close_idle: true\n---\n"+prose(id, size))
	return plan{skill: id}
}

// sent is a request's tools and then its messages, in the order in which a provider caches them.
func sent(t *testing.T, request fakemodel.Request) string {
	var wire struct{ Tools, Instructions, Messages, Input json.RawMessage }
	assert.NoError(t, json.Unmarshal(request.Body, &wire))
	return string(slices.Concat(wire.Tools, wire.Instructions, wire.Messages, wire.Input))
}

// bill is in bytes. billed counts at a tenth the prefix that repeats a request of the same sitting.
type bill struct {
	requests, summaries, input, billed int
}

// endSitting adds the requests since the last sitting.
func (b *bill) endSitting(c *chat) {
	var cached []string
	for _, request := range c.Model.Requests()[b.requests:] {
		text, repeated := sent(c.t, request), 0
		for _, earlier := range cached {
			same := 0
			for same < min(len(text), len(earlier)) && text[same] == earlier[same] {
				same++
			}
			repeated = max(repeated, same)
		}
		cached = append(cached, text)
		b.requests, b.input, b.billed = b.requests+1, b.input+len(text), b.billed+len(text)-repeated*9/10
		if isSummary(request) {
			b.summaries++
		}
	}
}

// staysWithin logs the bill, and holds it to limits in KB.
func (b *bill) staysWithin(t *testing.T, input, billed int) {
	t.Helper()
	t.Logf("input %d KB, billed %d KB, in %d requests of which %d are summaries", b.input/kb, b.billed/kb, b.requests, b.summaries)
	assert.LessOrEqual(t, b.input/kb, input, "input")
	assert.LessOrEqual(t, b.billed/kb, billed, "billed")
}
