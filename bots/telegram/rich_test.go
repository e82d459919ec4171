package telegram

import (
	"net/http"
	"testing"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"

	"skillgate/bots"
	"skillgate/internal/testkit/fake/faketelegram"
)

const richSample = `"rich_message":{"blocks":[
	{"type":"paragraph","text":[{"type":"mention","text":"@skillgate_bot","username":"skillgate_bot"}," ask ",{"type":"mention","text":"@bob","username":"bob"}]},
	{"type":"list","items":[
		{"label":"1.","blocks":[{"type":"paragraph","text":{"type":"url","text":"docs","url":"https://example.org"}},
			{"type":"list","items":[{"label":"•","has_checkbox":true,"is_checked":true,"blocks":[{"type":"paragraph","text":{"type":"strikethrough","text":"old"}}]}]}]},
		{"label":"2.","blocks":[{"type":"paragraph","text":[{"type":"custom_emoji","alternative_text":"👍"},{"type":"mathematical_expression","expression":"x^2"}]}]}]},
	{"type":"photo","photo":[{"file_id":"small","width":1},{"file_id":"large","width":9}],"caption":{"text":"the plan"}},
	{"type":"map","location":{"latitude":1,"longitude":2}},
	{"type":"blockquote","blocks":[{"type":"paragraph","text":"a"},{"type":"paragraph","text":"b"}]},
	{"type":"pre","language":"go","text":"x := 1"},
	{"type":"odd","url":7}]}`

func TestARichMessageKeepsEveryPart(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	got := r.inGroup(richSample)[0]
	assert.True(t, got.Addressed)
	assert.Equal(t, "ask @bob\n1. docs (https://example.org)\n  • [x] ~~old~~\n2. 👍x^2\n[photo: photo.jpg]\nthe plan\n"+
		"[location: 1.000000, 2.000000]\n> a\n> b\n```go\nx := 1\n```\n[not understood: odd]", got.Text)
	assert.Equal(t, []bots.Attachment{{Kind: bots.AttachedPhoto, Ref: "large", Name: "photo.jpg"}}, got.Attachments)
}

func TestARichMessageThatFailsTheServerGoesInThePlainForm(t *testing.T) {
	r := defaultRig(t)
	r.failAt("sendRichMessage", faketelegram.Fault{Code: http.StatusInternalServerError}, 1)
	r.send(bots.Outbound{To: toAnn, Markdown: "# Title"})
	r.restart(Options{NoRichMessages: true})
	r.send(bots.Outbound{To: toAnn, Markdown: "# Again"})
	assert.Equal(t, []string{"Title", "Again"}, r.texts(ann))
	assert.Equal(t, 1, r.server.Calls("sendRichMessage"))
}

func TestAQuotedVoiceNoteAndAPhotoOfAnotherChatComeAlong(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	voice := r.inGroup(`"text":"what?","reply_to_message":{"from":{"id":5,"first_name":"Bo"},"voice":{"file_id":"v"}}`)[0]
	assert.Equal(t, []bots.Attachment{{Kind: bots.AttachedVoice, Ref: "v", Name: "quoted-voice.ogg", PostedBy: "5"}}, voice.Attachments)
	photo := r.inGroup(`"text":"what?","external_reply":{"origin":{"type":"novel","sender_user_name":"Eve"},"photo":[{"file_id":"p"}]}`)[0]
	assert.Equal(t, bots.Quote{Author: "Eve", Text: "[photo: photo.jpg]"}, photo.Quote)
	assert.Equal(t, []bots.Attachment{{Kind: bots.AttachedPhoto, Ref: "p", Name: "photo.jpg"}}, photo.Attachments)
}

func FuzzUpdate(f *testing.F) {
	for _, fields := range []string{
		richSample, `"text":"😀 @skillgate_bot","entities":[{"type":"mention","offset":3,"length":14}]`, `"hologram":{}`,
		`"caption":"/new@skillgate_bot","photo":[{}],"external_reply":{"voice":{}},"quote":{"text":"q"}`, `"text":"x","date":"soon"`,
	} {
		f.Add(`{"update_id":1,"message":{"message_id":7,"chat":{"id":-1},"from":{"id":42},` + fields + `}}`)
	}
	f.Add(`{"callback_query":{"id":"1","data":"/stop","message":{"chat":{"id":1}}}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if in, ok := decodeUpdate([]byte(raw)).inbound(&models.User{ID: 1, Username: "skillgate_bot"}, nil); ok {
			assert.NotEmpty(t, in.ID)
			assert.True(t, in.Text != "" || len(in.Attachments) > 0, "nothing reaches the model empty")
			assert.True(t, utf8.ValidString(in.Text))
		}
	})
}
