package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

const attachmentPNG = "\x89PNG\r\n\x1a\n and its pixels"

// upload sends the member's file, and returns the request that it made.
func (c *chatBot) upload(kind, name, content string) fakemodel.Request {
	c.t.Helper()
	message := c.Private(c.Member, "")
	message.File = &fake.File{Kind: kind, Name: name, Content: []byte(content)}
	return c.echo(message)
}

func attachmentPath(t *testing.T, request fakemodel.Request) string {
	t.Helper()
	found := regexp.MustCompile(`saved as (attachments/[^/;\]]+)[;\]]`).FindStringSubmatch(request.LastUser())
	require.NotNil(t, found, request.LastUser())
	return found[1]
}

func TestIncomingFilesLandInTheSandboxAndCanBeSentBack(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: "files: {max_file_bytes: 100000}\ntranscription: {model: ears}"})
		first := attachmentPath(t, c.upload("file", "../../报告.txt", "first"))
		second := attachmentPath(t, c.upload("file", "../../报告.txt", "second"))
		assert.NotEqual(t, first, second)
		assert.Contains(t, c.console(c.member, "files_read", `{"path":"`+first+`"}`), `"first"`)
		assert.Contains(t, c.console(c.admin, "files_read", `{"path":"`+first+`"}`), "not found")

		photo := c.upload("photo", "cat.png", attachmentPNG)
		require.Len(t, photo.Last().Images, 1)
		assert.True(t, strings.HasPrefix(photo.Last().Images[0], "data:image/png;base64,"))
		broken := c.upload("photo", "cat.png", "no picture")
		assert.Empty(t, broken.Last().Images)
		assert.Contains(t, broken.LastUser(), "keeps you from seeing it")
		assert.Contains(t, c.upload("voice", "voice.ogg", "a song").LastUser(), `it says: "heard a song"`)
		assert.Regexp(t, `big.bin was not saved.*100000 bytes`, c.upload("file", "big.bin", strings.Repeat("x", 100_001)).LastUser())

		before := len(c.Shown(c.member))
		c.Ask(c.Private(c.Member, chatUsing("cap_files",
			"files_send", `{"path":"`+second+`","caption":"Your report"}`, "files_send", `{"path":"`+attachmentPath(t, photo)+`"}`)), "done: ")
		var sent []string
		for _, shown := range c.Shown(c.member)[before:] {
			if shown.File != nil {
				sent = append(sent, shown.File.Kind, string(shown.File.Content))
			}
		}
		assert.Equal(t, []string{"file", "second", "photo", attachmentPNG}, sent)
		assert.Contains(t, c.Texts(c.member), "Your report")
	}, chatPlatforms...)
}

func TestWhatTheModelCannotSeeOrHearIsDescribed(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{LLM: "vision: false"})
	photo := c.upload("photo", "cat.png", attachmentPNG)
	assert.Empty(t, photo.Last().Images)
	assert.Contains(t, photo.LastUser(), "you cannot see pictures")
	assert.Contains(t, c.upload("voice", "voice.ogg", "a song").LastUser(), "you cannot hear it")

	c.inject(c.member, c.Member, 100, `"sticker":{"file_id":"s","emoji":"🎉"}`)
	c.Expect(c.member, "[sticker: 🎉]")
	c.inject(c.member, c.Member, 101, `"hologram":{"depth":3}`)
	c.Expect(c.member, "[not understood: hologram]")
}

func TestAnAlbumIsOneTurn(t *testing.T) {
	t.Parallel()
	c := newChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	// Not for the bot, but it leaves the picture with the fake as file0.
	c.Say(fake.Message{Chat: c.group, User: c.Member, File: &fake.File{Kind: "photo", Content: []byte(attachmentPNG)}})
	const item = `"media_group_id":"album","photo":[{"file_id":"file0","width":800,"height":800}]`
	const caption = `,"caption":"@skillgate_bot compare %s","caption_entities":[{"type":"mention","offset":0,"length":14}]`
	for _, chat := range []string{c.member, c.group} {
		c.inject(chat, c.Member, 100, item+fmt.Sprintf(caption, "in "+chat))
		c.inject(chat, c.Member, 101, item)
		c.inject(chat, c.Member, 102, item)
	}
	c.inject(c.group, c.Admin, 103, item)
	c.Up()

	for _, chat := range []string{c.member, c.group} {
		c.Expect(chat, "echo: compare")
		assert.Len(t, c.asked("in " + chat)[0].Last().Images, 3)
	}
	c.echo(c.InGroup(c.Member, "next"))
	assert.Len(t, c.Model.Requests(), 3, "someone else's picture is no part of it")
}
