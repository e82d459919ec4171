package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/fakemodel"
)

// realPace is how long a call takes from far away. SKILLGATE_TEST_LATENCY slows every other test too.
const realPace = 800 * time.Millisecond

// Each answer ends at another moment of its preview's life: before it opens, while it opens, and during an update.
func TestAtTheServicesPaceEachAnswerShowsOnceAndNoCardIsRecalled(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		const answers = 20
		var writers sync.WaitGroup
		t.Cleanup(writers.Wait)
		b := bottest.NewBot(t, transport, func(request fakemodel.Request) fakemodel.Reply {
			pieces := make(chan string, 2*answers+1)
			writers.Go(func() {
				defer close(pieces)
				for range 2 * len(bottest.Said(request)) {
					time.Sleep(100 * time.Millisecond)
					pieces <- "word "
				}
				pieces <- "end"
			})
			return fakemodel.Reply{Pieces: pieces}
		}, bottest.Extra{Platform: streamingOn, Allow: []string{"*"}}).Up()
		b.Slow(realPace)
		for n := 1; n <= answers; n++ {
			b.Say(fake.Message{Chat: b.Group(n), User: b.User(10 + n), Text: strings.Repeat("x", n), Mention: true})
		}
		for n := 1; n <= answers; n++ {
			want := fmt.Sprint([]string{strings.Repeat("word ", 2*n) + "end"})
			bottest.Await(t, b, fmt.Sprint("only answer ", n), func() bool { return fmt.Sprint(b.Texts(b.Group(n))) == want })
		}
		if b.Feishu != nil {
			assert.Positive(t, b.Feishu.Calls(fakefeishu.OpCardUpdate))
			assert.Zero(t, b.Feishu.Calls(fakefeishu.OpDelete))
			assert.LessOrEqual(t, b.Feishu.AllCalls(), 13*answers)
		}
	}, chatPlatforms...)
}

func TestAtFeishusPaceAnApprovalRecallsNothingAndShowsAToast(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.FeishuSocket, bottest.Extra{Platform: streamingOn, Sections: approvalRules})
	c.Slow(realPace)
	c.Say(c.InGroup(c.Admin, builtinScript("lua_run_script", "sleep(2000)", "")+"\n"+approvalWrite("a.txt")))
	c.Press(c.Admin, c.Expect(c.group, "Approval needed"), "Allow")
	c.Expect(c.group, "was allowed")
	c.Expect(c.group, "done: ")
	require.NotEmpty(t, c.Feishu.Toasts())
	assert.Contains(t, c.Feishu.Toasts()[0], "files_write")
	assert.Zero(t, c.Feishu.Calls(fakefeishu.OpDelete))
}

func TestASpentFeishuQuotaIsNamedByTheLogAndReadyz(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.FeishuSocket, bottest.Obedient, bottest.Extra{}).Up()
	b.Feishu.Fail(fakefeishu.OpSend, 100, fakefeishu.Fault{Status: http.StatusTooManyRequests, Code: 99991403})
	b.Post(b.Private(b.Member, "hi"))
	b.Process.AwaitLog(`level=WARN.*monthly quota.*30m`)
	response, err := http.Get(b.Process.URL("http.listen") + "/readyz")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, response.StatusCode)
	assert.Contains(t, string(body), "monthly quota")
}
