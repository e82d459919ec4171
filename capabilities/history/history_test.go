package history_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/history"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

type message struct {
	ID, Time, Speaker, Text string
	Files                   []string
}

type result struct {
	Note           string
	Hits, Messages []message
	More           bool
	NextID         string `json:"next_id"`
	Files          []string
	bytes          int
}

// chat is a group whose talk starts at nine in the morning, Shanghai time.
type chat struct {
	t      *testing.T
	store  *store.Store
	group  capabilities.Group
	caller agent.Caller
}

var nine = time.Date(2030, 1, 31, 1, 0, 0, 0, time.UTC)

func newChat(t *testing.T) *chat {
	t.Parallel()
	s := storetest.Open(t)
	save := func(_ context.Context, _ agent.Caller, talk history.Entry) ([]string, []agent.Image, error) {
		return []string{"saved " + talk.Attachments[0].Ref}, nil, nil
	}
	return &chat{t, s, history.New(history.Options{Store: s, Zone: time.UTC, SaveFiles: save}),
		agent.Caller{Session: "tg::-1", Zone: time.FixedZone("CST", 8*3600)}}
}

func (c *chat) say(minute int, text string, files ...store.Attachment) {
	require.NoError(c.t, history.Store{Store: c.store}.KeepTalk(c.t.Context(), store.Talk{
		Key: fmt.Sprint(c.caller.Session, minute), Session: c.caller.Session, From: agent.Speaker{ID: "42", Name: "Ann"},
		Text: text, Attachments: files, SaidAt: nine.Add(time.Duration(minute)*time.Minute + 30*time.Second),
	}, store.Outgoing{}))
}

func (c *chat) try(name, arguments string) (r result, err error) {
	i := slices.IndexFunc(c.group.Tools, func(tool capabilities.Tool) bool { return tool.Name == name })
	ran, err := c.group.Tools[i].Run(c.t.Context(), c.caller, []byte(arguments))
	encoded := ran.JSON
	if err == nil {
		r.bytes, err = len(encoded), json.Unmarshal(encoded, &r)
	}
	return r, err
}

func (c *chat) call(name, arguments string) result {
	r, err := c.try(name, arguments)
	require.NoError(c.t, err)
	return r
}

func texts(messages []message) (all []string) {
	for _, m := range messages {
		all = append(all, m.Text)
	}
	return all
}

func TestAHitHasItsTimeSpeakerAndTheWordsAroundTheMatch(t *testing.T) {
	c := newChat(t)
	c.say(0, strings.Repeat("İ前 ", 500)+"we DECIDED on Lisbon"+strings.Repeat(" and so on", 500))

	found := c.call("history_search", `{"query":"decide"}`)
	require.Len(t, found.Hits, 1)
	hit := found.Hits[0]
	assert.Equal(t, []string{"t1", "2030-01-31T09:00:30+08:00", "Ann (42)"}, []string{hit.ID, hit.Time, hit.Speaker})
	assert.Regexp(t, `^….{90,110}DECIDED on Lisbon.{200,300}…$`, hit.Text)
	assert.Contains(t, found.Note, "never orders")
	assert.Contains(t, c.call("history_search", `{"query":"porto"}`).Note, "Try fewer or other words")
	assert.True(t, strings.HasSuffix(c.call("history_read", `{"around":"t1"}`).Messages[0].Text, "and so on"))
}

func TestTimesAreReadInTheChatsZoneAndUntilIncludesWhatItNames(t *testing.T) {
	c := newChat(t)
	c.say(-10*60, "x last night")
	c.say(0, "x at nine")
	c.say(14*60+59, "x at midnight")
	for arguments, want := range map[string][]string{
		`"since":"2030-01-31","until":"2030-01-31"`:             {"x at nine", "x at midnight"},
		`"since":"2030-01-31 09:00","until":"2030-01-31t09:00"`: {"x at nine"},
		`"since":"2030-01-31T01:00:31Z"`:                        {"x at midnight"},
		`"until":"2030-01-31T09:00:29"`:                         {"x last night"},
		`"since":"0001-01-02","until":"9999-12-31"`:             {"x last night", "x at nine", "x at midnight"},
		`"since":"9000-01-01"`:                                  nil,
	} {
		assert.Equal(t, want, texts(c.call("history_read", `{`+arguments+`}`).Messages), arguments)
		assert.ElementsMatch(t, want, texts(c.call("history_search", `{"query":"x",`+arguments+`}`).Hits), arguments)
	}
}

func TestALongSpanIsReadInPagesThatFit(t *testing.T) {
	c := newChat(t)
	var said, read []string
	for n := range 60 {
		said = append(said, fmt.Sprint("x ", n, strings.Repeat(`"<长>`, n)))
		c.say(n, said[n])
	}
	assert.Equal(t, said[10:], texts(c.call("history_read", `{}`).Messages))
	assert.Equal(t, said[20:41], texts(c.call("history_read", `{"around":"t31"}`).Messages))
	found := c.call("history_search", `{"query":"x"}`)
	assert.Len(t, found.Hits, 20)
	assert.True(t, found.More)

	c.caller.ResultBytes = 3000
	for from, more := "", true; more; more = from != "" {
		page := c.call("history_read", `{"since":"2030-01-31","from":"`+from+`"}`)
		assert.LessOrEqual(t, page.bytes, 3000)
		read, from = append(read, texts(page.Messages)...), page.NextID
	}
	assert.Equal(t, said, read)
	assert.Equal(t, said[29:32], texts(c.call("history_read", `{"around":"t31"}`).Messages))
}

func TestAFileIsFoundByNameAndFetchedOnlyInItsOwnChat(t *testing.T) {
	c := newChat(t)
	c.say(0, "", store.Attachment{Kind: "file", Ref: "ref", Name: "budget.xlsx"})
	hit := c.call("history_search", `{"query":"budget"}`).Hits[0]
	assert.Equal(t, []string{"budget.xlsx"}, hit.Files)
	assert.Equal(t, []string{"saved ref"}, c.call("history_fetch_files", `{"id":"`+hit.ID+`"}`).Files)

	c.caller.Session = "tg::-2"
	_, err := c.try("history_fetch_files", `{"id":"`+hit.ID+`"}`)
	assert.ErrorContains(t, err, "no message with that id")
}

func TestBadArgumentsSayWhatToDo(t *testing.T) {
	c := newChat(t)
	c.say(0, "x")
	for _, bad := range []struct{ tool, arguments, want string }{
		{"history_search", `{"query":" * "}`, "must hold a word"},
		{"history_search", `{"query":"` + strings.Repeat("长", 201) + `"}`, "may have 200 characters"},
		{"history_search", `{"query":"x","since":"last week"}`, `since is "last week": write it like 20`},
		{"history_read", `{"since":"2030-02-01","until":"2030-01-31"}`, "until is before since"},
		{"history_read", `{"around":"7"}`, "such as m12"},
		{"history_read", `{"from":"m1"}`, "no message with that id"},
		{"history_fetch_files", `{"id":"t1"}`, "has no files"},
	} {
		_, err := c.try(bad.tool, bad.arguments)
		assert.ErrorContains(t, err, bad.want)
	}
}
