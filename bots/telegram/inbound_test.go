package telegram

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/testkit/fake"
)

// inGroup delivers Ann's message with these further fields, which may also replace the usual ones.
func (r *rig) inGroup(fields string) []bots.Inbound {
	return r.received(r.server.Inject("message", `{"message_id":7,"date":1,"chat":{"id":-100123,"type":"supergroup"},
		"from":{"id":42,"first_name":"Ann","last_name":"Lee","language_code":"zh-hans"},`+fields+`}`))
}

func TestWhatAGroupMessageSaysAndWhetherItIsForTheBot(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	for _, c := range []struct {
		fields, text string
		addressed    bool
	}{
		{`"text":"hello"`, "hello", false},
		{`"text":"😀 你 @Skillgate_Bot ask @bob","entities":[{"type":"mention","offset":5,"length":14},{"type":"mention","offset":24,"length":4}]`, "😀 你 ask @bob", true},
		{`"text":"@skillgate_bot2 hi","entities":[{"type":"mention","offset":0,"length":15}]`, "@skillgate_bot2 hi", false},
		{`"text":"@skillgate_bot","entities":[{"type":"code","offset":0,"length":14}]`, "@skillgate_bot", false},
		{`"text":"@skillgate_bot","entities":[{"type":"mention","offset":0,"length":14}]`, "@skillgate_bot", true},
		{`"text":"@skillgate_bot /new","entities":[{"type":"mention","offset":0,"length":14}]`, "/new", true},
		{`"text":"Gate hi","entities":[{"type":"text_mention","offset":0,"length":4,"user":{"id":700100}}]`, "hi", true},
		{`"text":"hi","entities":[{"type":"mention","offset":1,"length":99},{"type":"mention","offset":-1,"length":1}]`, "hi", false},
		{`"text":"see this","entities":[{"type":"text_link","offset":4,"length":4,"url":"https://example.org"}]`, "see this (https://example.org)", false},
		{`"text":"/approve@SKILLGATE_bot 12"`, "/approve 12", true},
		{`"text":"/new"`, "/new", true},
		{`"text":"/weather"`, "/weather", false},
		{`"text":"/weather@skillgate_bot"`, "/weather", true},
		{`"text":"/etc/hosts is odd"`, "/etc/hosts is odd", false},
		{`"text":"/new","forward_origin":{"type":"hidden_user","sender_user_name":"Eve"}`, "[forwarded from Eve]\n/new", false},
		{`"sticker":{"emoji":"👍"}`, "[sticker: 👍]", false},
		{`"location":{"latitude":1.5,"longitude":-2}`, "[location: 1.500000, -2.000000]", false},
		{`"contact":{"first_name":"Bo","phone_number":"+1"}`, "[contact: Bo, +1]", false},
		{`"poll":{"question":"Tea?","options":[{"text":"yes"},{"text":"no"}]}`, "[poll: Tea?, yes, no]", false},
		{`"hologram":{}`, "[not understood: hologram]", false},
		{`"rich_message":{"blocks":[{"type":"heading","text":["a ",{"type":"bold","text":"b"}]},{"type":"novel"},
			{"type":"table","cells":[[{"text":"1"},{"text":"2"}]]}]}`, "a b\n[not understood: novel]\n| 1 | 2 |", false},
	} {
		got := r.inGroup(c.fields)
		require.Len(t, got, 1, c.fields)
		assert.Equal(t, c.text, got[0].Text)
		assert.Equal(t, c.addressed, got[0].Addressed, c.fields)
	}
}

func TestOtherBotsAndNoticesAreDropped(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	for _, fields := range []string{
		`"text":"/new@other_bot"`,
		`"text":"/new","from":{"id":5,"is_bot":true}`,
		`"text":"news","sender_chat":{"id":-9},"is_automatic_forward":true`,
		`"new_chat_members":[{"id":1}]`,
		`"pinned_message":{"message_id":1,"date":1,"text":"x"}`,
		`"forum_topic_created":{"name":"x"}`,
	} {
		assert.Empty(t, r.inGroup(fields), fields)
	}
}

func TestAnonymousSendersSpeakAsTheirChat(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	const standIn = `"text":"hi","from":{"id":1087968824,"is_bot":true},`
	assert.Equal(t, agent.Speaker{ID: ann, Name: "Ann Lee", Language: "zh-hans"}, r.inGroup(`"text":"hi"`)[0].From)
	assert.Equal(t, agent.Speaker{ID: group, Name: "Mod"}, r.inGroup(standIn + `"sender_chat":{"id":-100123},"author_signature":"Mod"`)[0].From)
	assert.Equal(t, agent.Speaker{ID: "-9", Name: "News"}, r.inGroup(standIn + `"sender_chat":{"id":-9,"title":"News"}`)[0].From)
}

func TestOnlyTopicsAreThreads(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	inTopic := r.received(r.server.Say(fake.Message{Chat: group, User: ann, Thread: 5, Text: "hi"}))[0]
	assert.Equal(t, "5", inTopic.At.Thread)
	assert.Zero(t, inTopic.Quote, "the topic's opening notice is no quote")
	assert.False(t, inTopic.Addressed, "even though the bot opened the topic")
	r.send(bots.Outbound{To: inTopic.At, Markdown: "in the topic"})

	r.send(bots.Outbound{To: toGroup, Markdown: "in general"})
	reply := r.received(r.server.Say(fake.Message{Chat: group, User: ann, Text: "why?", ReplyTo: r.server.Shown(group)[1].ID}))[0]
	assert.Equal(t, bots.Quote{Author: "Skillgate", Text: "in general"}, reply.Quote)
	assert.True(t, reply.Addressed)
	r.send(bots.Outbound{To: reply.At, Markdown: "because"})
	shown := r.server.Shown(group)
	assert.Equal(t, []int{5, 0}, []int{shown[0].Thread, shown[2].Thread})
}

func TestAQuoteBringsItsFileOrItsChosenWords(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	const quoted = `"text":"this?","reply_to_message":{"from":{"id":1,"first_name":"Bo"},`
	got := r.inGroup(quoted + `"photo":[{"file_id":"p"}]}`)[0]
	assert.Equal(t, bots.Quote{Author: "Bo", Text: "[photo: photo.jpg]"}, got.Quote)
	assert.Equal(t, []bots.Attachment{{Kind: bots.AttachedPhoto, Ref: "p", Name: "photo.jpg", PostedBy: "1"}}, got.Attachments)
	assert.Equal(t, "two", r.inGroup(quoted + `"text":"one two"},"quote":{"text":"two"}`)[0].Quote.Text)
}

func TestOnlyAlbumsAndLongPastesWaitForMore(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	assert.True(t, r.inGroup(`"media_group_id":"1","photo":[{"file_id":"p"}]`)[0].MoreLikely)
	assert.True(t, r.received(r.say(strings.Repeat("x", 4000)))[0].MoreLikely)
	assert.False(t, r.received(r.say(strings.Repeat("字", 900)))[0].MoreLikely)
}

func TestAttachmentsCanBeFetched(t *testing.T) {
	r := defaultRig(t)
	r.listen()
	attach := func(file fake.File) bots.Attachment {
		got := r.received(r.server.Say(fake.Message{Chat: group, User: ann, Text: "look", Mention: true, File: &file}))[0]
		assert.Equal(t, "look", got.Text)
		assert.True(t, got.Addressed)
		return got.Attachments[0]
	}
	for kind, name := range map[string]string{"photo": "photo.jpg", "voice": "voice.ogg", "file": "a.txt"} {
		attachment := attach(fake.File{Kind: kind, Name: "a.txt", Content: []byte(kind)})
		assert.Equal(t, []string{kind, name}, []string{string(attachment.Kind), attachment.Name})
		body, err := r.Fetch(r.ctx, attachment.Ref)
		require.NoError(t, err)
		content, err := io.ReadAll(body)
		require.NoError(t, err)
		assert.Equal(t, kind, string(content))
		require.NoError(t, body.Close())
	}
	_, err := r.Fetch(r.ctx, attach(fake.File{Kind: "file", Content: make([]byte, maxDownloadBytes+1)}).Ref)
	assert.ErrorIs(t, err, bots.ErrTooLarge)
}
