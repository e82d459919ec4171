package feishu

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
)

var missingScope = fakefeishu.Fault{Code: codeMissingScope}

func TestGroupMessagesAreReadAndAddressed(t *testing.T) {
	r := plainRig(t)
	r.listen()
	bot := fakefeishu.Mention{Key: "@_user_1", ID: fakefeishu.BotID, Name: "Skillgate", Bot: true}
	bob := fakefeishu.Mention{Key: "@_user_10", ID: "ou_bob", Name: "Bob"}
	other := fakefeishu.Mention{Key: "@_user_1", ID: "ou_other", Name: "Other", Bot: true}
	type mentions = []fakefeishu.Mention
	for _, c := range []struct {
		kind, content string
		mentions      mentions
		text          string
		addressed     bool
	}{
		{"text", `{"text":"@_user_1 /new"}`, mentions{bot}, "/new", true},
		{"text", `{"text":"@_user_1 ask @_user_10 now"}`, mentions{bot, bob}, "ask @Bob now", true},
		{"text", `{"text":"@_user_1 "}`, mentions{bot}, "[a message without text]", true},
		{"text", `{"text":"@_all lunch"}`, nil, "@all lunch", false},
		{"text", `{"text":"@_user_1 typed by hand"}`, nil, "@_user_1 typed by hand", false},
		{"text", `{"text":"/status"}`, nil, "/status", true},
		{"text", `{"text":"/new @_user_1"}`, mentions{other}, "/new @Other", false},
		{"post", `{"en_us":{"title":"T","content_v2":[[{"tag":"md","text":"@_user_1 **hi**"}]]}}`, mentions{bot}, "T\n**hi**", true},
		{"sticker", `{"file_key":"k"}`, nil, "[sticker]", false},
		{"location", `{"name":"West Lake","longitude":"120.1","latitude":"30.2"}`, nil, "[location: West Lake, latitude 30.2, longitude 120.1]", false},
		{"share_calendar_event", `{"summary":"Review","start_time":"1608265395000","end_time":"1608267015000"}`, nil,
			"[calendar event: Review, from Fri 2020-12-18 12:23 CST, to Fri 2020-12-18 12:50 CST]", false},
		{"todo", `{"task_id":"t1","summary":{"title":"","content":[[{"tag":"text","text":"Pay"}]]},"due_time":"1623124318000"}`, nil,
			"[task: Pay, due Tue 2021-06-08 11:51 CST, id t1]", false},
		{"todo", `{"task_id":"t2","summary":{"title":"Someday"},"due_time":"0"}`, nil, "[task: Someday, id t2]", false},
		{"vote", `{"topic":"Lunch","options":["rice","noodles"]}`, nil, "[poll: Lunch, options: rice | noodles]", false},
		{"folder", `{"file_key":"k","file_name":"Q3"}`, nil, "[not understood: folder Q3]", false},
		{"post", `{"content":[[{"tag":"text","text":"a"},{"tag":"gif"}]],"polls":[{"id":1}],"tags":[],"version":2}`, nil,
			"a[not understood: gif]\n[not understood: unknown part polls]", false},
		{"post", `{"content":"text"}`, nil, "[not understood: post]", false},
		{"interactive", `{"title":"Alert","elements":[[{"tag":"text","text":"disk full"}]]}`, nil, "Alert\ndisk full", false},
		{"merge_forward", `Merged and Forwarded Message`, nil, "[not understood: forwarded messages that could not be fetched]", false},
		{"hongbao", `{"text":"[红包]"}`, nil, "[not understood: hongbao]", false},
	} {
		got := r.received(r.SayRaw(fakefeishu.Raw{Chat: r.group, User: r.ann, Type: c.kind, Content: c.content, Mentions: c.mentions}))
		assert.Equal(t, c.text, got.Text)
		assert.Equal(t, c.addressed, got.Addressed, c.content)
	}
	fromBot := r.SayRaw(fakefeishu.Raw{Chat: r.group, User: "ou_other", FromBot: true, Type: "text", Content: `{"text":"@_user_1 hi"}`, Mentions: mentions{bot}})
	assert.Zero(t, r.received(fromBot))
}

func (r *rig) fetch(attachment bots.Attachment) string {
	r.t.Helper()
	content, err := r.adapter.Fetch(r.ctx, attachment.Ref)
	require.NoError(r.t, err)
	defer content.Close()
	all, err := io.ReadAll(content)
	require.NoError(r.t, err)
	return string(all)
}

func TestEveryPartOfAPostArrivesInOrder(t *testing.T) {
	r := plainRig(t)
	r.listen()
	got := r.received(r.SayRaw(fakefeishu.Raw{
		Chat: r.private, User: r.ann, Type: "post", Mentions: []fakefeishu.Mention{{Key: "@_user_1", ID: "ou_bob", Name: "Bob"}},
		Content: fmt.Sprintf(`{"title":"Plan","content":[
			[{"tag":"text","text":"See "},{"tag":"a","text":"docs","href":"https://example.org"},{"tag":"text","text":" with "},{"tag":"at","user_id":"@_user_1"}],
			[{"tag":"code_block","language":"GO","text":"x := 1\n"}], [{"tag":"img","image_key":%q}], [{"tag":"text","text":"end"}]]}`,
			r.Keep(fake.File{Kind: "photo", Content: []byte("pixels")})),
	}))
	assert.Equal(t, "Plan\nSee [docs](https://example.org) with @Bob\n```go\nx := 1\n```\n[image-1.jpg]\nend", got.Text)
	require.Len(t, got.Attachments, 1)
	assert.Equal(t, "pixels", r.fetch(got.Attachments[0]))
}

func TestAttachmentsAreFetchedAfterARestartAndAStaleToken(t *testing.T) {
	r := plainRig(t)
	r.listen()
	r.restart()
	var last bots.Attachment
	for kind, name := range map[string]string{"photo": "image-1.jpg", "voice": "voice.ogg", "file": "报告.pdf"} {
		got := r.received(r.Say(fake.Message{Chat: r.private, User: r.ann, File: &fake.File{Kind: kind, Name: name, Content: []byte(kind)}}))
		require.Len(t, got.Attachments, 1)
		last = got.Attachments[0]
		assert.Equal(t, bots.Attachment{Kind: bots.AttachmentKind(kind), Name: name, Ref: last.Ref}, last)
		r.RevokeTokens()
		assert.Equal(t, kind, r.fetch(last))
	}
	r.Fail(fakefeishu.OpDownload, 1, fakefeishu.Fault{Code: codeDownloadTooLarge})
	_, err := r.adapter.Fetch(r.ctx, last.Ref)
	assert.ErrorIs(t, err, bots.ErrTooLarge)
}

func TestReplyToTheBotIsAddressedAndQuoted(t *testing.T) {
	r := plainRig(t)
	r.listen()
	answer := r.send(bots.Outbound{To: bots.Address{Chat: r.group}, Markdown: "**1** < 2"})[0]
	r.Fail(fakefeishu.OpGet, 1, fakefeishu.Fault{Status: http.StatusBadGateway}) // must not lose the reply
	id := r.Say(fake.Message{Chat: r.group, User: r.ann, Text: "why?", ReplyTo: answer.ID})
	got := r.received(id)
	assert.True(t, got.Addressed)
	assert.Equal(t, bots.Quote{Author: fakefeishu.BotName, Text: "**1** < 2"}, got.Quote)

	got = r.received(r.Say(fake.Message{Chat: r.group, User: r.User(2), Text: "good question", ReplyTo: id}))
	assert.False(t, got.Addressed)
	assert.Equal(t, bots.Quote{Author: "User 1", Text: "why?", ID: id}, got.Quote)
}

func TestHangingLookupDoesNotHoldAMessageBack(t *testing.T) {
	r := plainRig(t)
	r.adapter.lookupTime = lookupBudget
	r.listen()
	release := make(chan struct{})
	defer close(release)
	r.Intercept(func(request fakefeishu.Request) *fakefeishu.Fault {
		if request.Op == fakefeishu.OpGet {
			<-release
		}
		return nil
	})
	got := r.received(r.Say(fake.Message{Chat: r.private, User: r.ann, Text: "this", ReplyTo: "om_old"}))
	assert.Equal(t, "this", got.Text)
	assert.Contains(t, got.Quote.Text, "could not be fetched")
}

func TestNamesAreAskedForOnceAndNotAgainWithoutTheScope(t *testing.T) {
	r := plainRig(t)
	r.listen()
	nameOf := func(n int) string {
		return r.received(r.Say(fake.Message{Chat: r.group, User: r.User(n), Text: "hi", Mention: true})).From.Name
	}
	assert.Equal(t, []string{"User 1", "User 1"}, []string{nameOf(1), nameOf(1)})
	r.Fail(fakefeishu.OpName, 1, missingScope)
	assert.Equal(t, []string{"", "", "User 1"}, []string{nameOf(2), nameOf(3), nameOf(1)})
	assert.Equal(t, 2, r.Calls(fakefeishu.OpName))
}
