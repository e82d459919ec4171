package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/faketelegram"
)

// raw delivers a message of the member's, with further fields as JSON, and waits for its acknowledgement.
func (c *chatBot) raw(update, chat string, id int, fields string) {
	c.t.Helper()
	kind := "private"
	if chat == c.group {
		kind = "supergroup"
	}
	injected := c.Telegram.Inject(update, fmt.Sprintf(`{"message_id":%d,"date":%d,"chat":{"id":%s,"type":%q},"from":{"id":%s,"first_name":"M"},%s}`,
		id, time.Now().Unix(), chat, kind, c.Member, fields))
	bottest.Await(c.t, c, "the acknowledgement", func() bool { return c.Acknowledged(injected) })
}

func TestAnEditReplacesAWaitingMessageAndStartsNoTurn(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	const mention = `,"entities":[{"type":"mention","offset":0,"length":14}]`
	c.begin(c.InGroup(c.Admin, "hold on"))
	c.raw("message", c.group, 90, `"text":"@skillgate_bot Table for 2"`+mention)
	c.raw("edited_message", c.group, 90, `"text":"@skillgate_bot Table for 12"`+mention)
	c.release("on")
	c.shows(c.group, "echo: hold on", "echo: Table for 12")

	c.raw("edited_message", c.group, 90, `"text":"@skillgate_bot Table for 13"`+mention)
	c.raw("edited_message", c.group, 91, `"text":"/new"`)
	c.echo(c.InGroup(c.Member, "last"))
	c.shows(c.group, "echo: hold on", "echo: Table for 12", "echo: last")
}

func TestAMentionOnAnAlbumsLastItemBringsThemAll(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	c.Post(fake.Message{Chat: c.group, User: c.Admin, File: &fake.File{Kind: "file", Name: "x", Content: []byte("x")}}) // makes file0
	item := func(album, name string) string {
		return fmt.Sprintf(`"media_group_id":%q,"document":{"file_id":"file0","file_name":%q}`, album, name)
	}
	c.raw("message", c.group, 90, item("other", "private.txt"))
	c.raw("message", c.group, 91, item("mine", "a.txt"))
	c.raw("message", c.group, 92, item("mine", "b.txt"))
	c.raw("message", c.group, 93, item("mine", "c.txt")+`,"caption":"@skillgate_bot compare","caption_entities":[{"type":"mention","offset":0,"length":14}]`)
	answer := c.Expect(c.group, "echo: ").Text
	assert.Regexp(t, `(?s)a\.txt.*b\.txt.*compare.*c\.txt`, answer)
	assert.NotContains(t, answer, "private.txt")
}

func TestANewBotOnTheSameStoreIsAnsweredThoughItsIDsStartAgain(t *testing.T) {
	t.Parallel()
	for _, first := range append(filepath.SplitList(os.Getenv(releasedVariable)), "") {
		old := newChatBot(t, bottest.TelegramPolling, bottest.Extra{})
		old.Configure(bottest.Extra{Platform: "streaming: false"}) // only keys that the release knows
		old.Binary = first
		old.Up()
		old.echo(old.Private(old.Member, "to the old bot"))
		old.Process.Stop()

		fresh := newChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "data_dir: " + filepath.Join(old.Dir, "data")})
		fresh.Telegram.SetBotID(faketelegram.BotID + 1)
		fresh.Up()
		fresh.echo(fresh.Private(fresh.Member, "to the new bot"))
	}
}
