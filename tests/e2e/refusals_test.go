package e2e

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

func smallPhoto(t *testing.T, message fake.Message) fake.Message {
	var content bytes.Buffer
	require.NoError(t, png.Encode(&content, image.NewGray(image.Rect(0, 0, 16, 16))))
	message.File = &fake.File{Kind: "photo", Name: "cat.png", Content: content.Bytes()}
	return message
}

func TestAPhotoToATextOnlyModelIsLeftOutAndStaysOutAfterARestart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b := bottest.NewBot(t, transport, func(request fakemodel.Request) fakemodel.Reply {
			if slices.ContainsFunc(request.Messages, func(m fakemodel.Message) bool { return len(m.Images) > 0 }) {
				return fakemodel.Error(404, "", "No endpoints found that support image input")
			}
			return bottest.Obedient(request)
		}, bottest.Extra{}).Up()
		b.Ask(smallPhoto(t, b.Private(b.Admin, "")), "cannot be shown to you")
		assert.Len(t, b.Model.Requests(), 5)
		assert.Contains(t, b.Process.Log(), `level=WARN msg="a part of the request is left out"`)

		b.Process.Stop()
		b.Up().Ask(b.Private(b.Admin, "hello"), "echo: hello")
		assert.Len(t, b.Model.Requests(), 6)
		assert.Equal(t, 1, strings.Count(strings.Join(b.Texts(b.PrivateChat(b.Admin)), "\n"), "would not take a picture"))
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}

func TestARefusedToolIsNamedAndTheTalkGoesOn(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		if request.HasTool("files_edit") {
			return fakemodel.Error(400, "", "Something is wrong.")
		}
		return bottest.Obedient(request)
	}, bottest.Extra{}).Up()
	b.Ask(b.Private(b.Admin, `call activate_skill {"skill_id":"cap_files"}`+"\n"+`call files_ls {}`), "entries")
	b.Expect(b.PrivateChat(b.Admin), "left out in this chat for now: files_edit.")
	assert.Contains(t, b.Process.Log(), "part=tool name=files_edit")
}
