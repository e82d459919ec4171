package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

func TestFortyFilesThatJoinOneTurnAreAllSaved(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "agent: {steering: true}"})
	c.begin(c.Private(c.Member, "hold on"))
	for i := range 40 {
		message := c.Private(c.Member, "")
		message.File = &fake.File{Kind: "file", Name: fmt.Sprintf("page%d.txt", i), Content: fmt.Append(nil, i)}
		c.Say(message)
	}
	c.Ask(c.Private(c.Member, "/status"), "40 waiting")
	c.release("on")
	c.Expect(c.member, "page39.txt")
	listing := c.console(c.member, "files_ls", `{"path":"attachments"}`)
	for i := range 40 {
		assert.Contains(t, listing, fmt.Sprintf("1-%d-page%d.txt", i+1, i))
	}
}

func TestATranscriptionIsCountedAndPriced(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "transcription: {model: ears, price: {input: 1000000, output: 0}}"})
	c.upload("voice", "voice.ogg", "a song")
	assert.Regexp(t, `ears +1 +~1 +~4 +~5 +0% +~?1\.00`, c.MustRun("usage", "--by", "model"))
}
