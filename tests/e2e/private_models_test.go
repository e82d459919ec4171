package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestAChatOnAModelWithItsOwnAddressReachesNoOtherProviderUnlessTheOperatorSaysSo(t *testing.T) {
	t.Parallel()
	c := newChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	local := fakemodel.Start(c.answer)
	defer local.Close()
	configure := func(more string) {
		c.Configure(bottest.Extra{
			Platform: "streaming: false", LLM: "retries: 0\ncooldown: 0s\nfallbacks: [{model: spare}]\nsummary: {model: brief}",
			Sections: fmt.Sprintf("transcription: {model: ears}\nprofiles: [{sessions: '*', model: local, listen: true}]\n"+
				"models: {local: {base_url: %q, model: small, context_tokens: 4000%s}}", local.URL, more),
		})
	}
	voice := &fake.File{Kind: "voice", Name: "voice.ogg", Content: []byte("a song")}
	converse := func() {
		for range 4 {
			c.Ask(c.Private(c.Member, "long"+strings.Repeat(" talk", 400)), "echo: long")
		}
		c.Ask(fake.Message{Chat: c.member, User: c.Member, File: voice}, "echo: ")
	}
	asked := func(server *fakemodel.Server) (what []string) {
		for _, request := range server.Requests() {
			switch {
			case request.Audio != nil:
				what = append(what, "transcription")
			case strings.HasPrefix(request.System, "Summarise"):
				what = append(what, "summary")
			}
		}
		return what
	}

	configure("")
	c.Up()
	converse()
	c.Ask(c.Private(c.Member, "fail 503"), "unavailable")
	c.Ask(c.Private(c.Member, "back again"), "echo: ")
	c.Post(fake.Message{Chat: c.group, User: c.Member, File: voice})
	c.Ask(c.InGroup(c.Member, chatUsing("cap_history", "history_fetch_files", `{"id":"t1"}`)), "you cannot hear it")
	assert.Contains(t, asked(local), "summary")
	assert.Empty(t, c.Model.Requests())

	reloadAfter(c.Bot, func() { configure(", also_uses: [summary, transcription]") })
	converse()
	assert.Subset(t, asked(c.Model), []string{"summary", "transcription"})
}
