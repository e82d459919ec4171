package telegram

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/faketelegram"
)

const table = "# Prices\n\n名字|n\n-|-:\n茶|100"

var badMarkup = faketelegram.Fault{Code: 400, Description: "Bad Request: can't parse entities"}

func TestMarkdownBecomesTelegramsHTML(t *testing.T) {
	r := defaultRig(t)
	latest := r.watch()
	for source, want := range map[string]string{
		"**Ann <ann@example.org>** & co":         "<b>Ann &lt;ann@example.org&gt;</b> &amp; co",
		"[Ann](tg://user?id=1) <a href=x>":       "Ann (tg://user?id=1) &lt;a href=x&gt;",
		"[`a`](https://example.org/?a=\"&b) `c`": `<a href="https://example.org/?a=&quot;&amp;b">a</a> <code>c</code>`,
		"> a\n>\n> > *b*\n\n- c\n  - ~~d~~":      "<blockquote>a\n\n<i>b</i></blockquote>\n\n• c\n  • <s>d</s>",
		"```go\na<b\n```":                        `<pre><code class="language-go">a&lt;b</code></pre>`,
	} {
		r.send(bots.Outbound{To: toAnn, Markdown: source})
		assert.Equal(t, want, latest()["text"])
	}
}

func TestGroupAnswersQuoteTheAskerAndLinkPreviewsAreOptIn(t *testing.T) {
	r := defaultRig(t)
	latest := r.watch()
	r.send(bots.Outbound{To: bots.Address{Chat: group, Message: "9"}, Markdown: "hi"})
	assert.JSONEq(t, `{"message_id":9,"allow_sending_without_reply":true}`, latest()["reply_parameters"])
	assert.JSONEq(t, `{"is_disabled":true}`, latest()["link_preview_options"])

	r.restart(Options{LinkPreviews: true})
	r.send(bots.Outbound{To: bots.Address{Chat: ann, Message: "9"}, Markdown: "hi"})
	assert.Equal(t, map[string]string{"chat_id": ann, "text": "hi", "parse_mode": "HTML"}, latest())
}

func TestACodeFenceAcrossTheCutLosesNothing(t *testing.T) {
	r := defaultRig(t)
	var lines []string
	for i := range 600 {
		lines = append(lines, fmt.Sprintf("if a < %03d {😀}", i))
	}
	code := strings.Join(lines, "\n")
	r.send(bots.Outbound{To: toAnn, Markdown: "Intro\n```go\n" + code + "\n```\nEnd", Buttons: []bots.Button{
		{Label: "OK", Command: "/ok"}, {Label: "Too long", Command: strings.Repeat("x", 65)},
	}})
	assert.Equal(t, "Intro\n\n"+code+"\n\nEnd", strings.Join(r.texts(ann), "\n"))
	shown := r.server.Shown(ann)
	require.Len(t, shown, 3)
	assert.Equal(t, [][]string{nil, nil, {"OK"}}, [][]string{shown[0].Buttons, shown[1].Buttons, shown[2].Buttons})
}

func TestOnlyTheRefusedPartIsResentPlain(t *testing.T) {
	r := defaultRig(t)
	r.failAt("sendMessage", badMarkup, 3)
	filler := strings.Repeat("x", 3000)
	r.send(bots.Outbound{To: toAnn, Markdown: strings.Repeat("**a** [b](https://example.org) "+filler+"\n\n", 5)})
	html := "a b " + filler
	assert.Equal(t, []string{html, html, "a b (https://example.org) " + filler, html, html}, r.texts(ann))
	assert.Equal(t, 6, r.server.Calls("sendMessage"))
}

func TestTablesAreRichWhereTheServerCan(t *testing.T) {
	const rich, monospace = "Prices\n名字 | n\n茶 | 100", "Prices\n\n名字 |   n\n-----+----\n茶   | 100"
	r := defaultRig(t)
	r.failAt("sendRichMessage", badMarkup, 2)
	old := newRig(t, faketelegram.Options{Old: true}, Options{})
	for range 3 {
		r.send(bots.Outbound{To: toAnn, Markdown: table})
		old.send(bots.Outbound{To: toAnn, Markdown: table})
	}
	assert.Equal(t, []string{rich, monospace, rich}, r.texts(ann))
	assert.Equal(t, []string{monospace, monospace, monospace}, old.texts(ann))
	assert.Equal(t, 1, old.server.Calls("sendRichMessage"), "the 404 is remembered")
}

func TestACursorHoldsInAProcessThatKnowsLess(t *testing.T) {
	r := newRig(t, faketelegram.Options{Old: true}, Options{})
	message := bots.Outbound{To: toAnn, Markdown: table + strings.Repeat("\nrow|1", 1000)}
	r.send(message)
	message.To = toGroup
	cursor, err := r.Send(r.ctx, message, "")
	for ; err == nil && cursor != ""; cursor, err = r.Send(r.ctx, message, cursor) {
		r.restart(Options{})
	}
	require.NoError(t, err)
	assert.Greater(t, len(r.texts(ann)), 2)
	assert.Equal(t, r.texts(ann), r.texts(group))
}

func TestAnyMarkdownArrivesWholeAndValid(t *testing.T) {
	t.Parallel()
	pieces := []string{"*", "**", "_", "~~", "`", "\n```\n", "\n```go\n\n.\n", "[", "](https://example.org/?a&b)", "](tg://user?id=1)", "![",
		"<b>", "</", ">", "&", "&lt;", "&#0;", "\\", "|", "\n", "\r\n\r\n", "\n- ", "\n  1. ", "\n> ", "\n## ", "\n\n---\n", " ", "\t", "\"", "\xff",
		"\n\n.|.\n-|:-:\n", "\n\n" + strings.Repeat(".|", 21) + "\n" + strings.Repeat("-|", 21) + "\n", "مرحبا", "नमस्ते", "e\u0301", "👨‍👩‍👧",
		strings.Repeat("😀", 700), strings.Repeat("word ", 300), strings.Repeat("*a* ", 60), strings.Repeat("\n.|.", 200)}
	random := rand.New(rand.NewPCG(5, 5))
	rigs := []*rig{defaultRig(t), newRig(t, faketelegram.Options{Old: true}, Options{})}
	for i := range 40 {
		var source strings.Builder
		var letters []rune // each once, so that their order can be checked
		for range 1 + random.IntN(100) {
			letters = append(letters, '一'+rune(len(letters)))
			source.WriteString(pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] + string(letters[len(letters)-1]))
		}
		r, chat := rigs[i%2], formatID(i+1)
		r.send(bots.Outbound{To: bots.Address{Chat: chat}, Markdown: source.String()})
		require.Empty(t, r.server.Violations(), "%q", source.String())
		rest := strings.Join(r.texts(chat), "")
		for _, outgoing := range letters {
			var found bool
			_, rest, found = strings.Cut(rest, string(outgoing))
			require.True(t, found, "%c is lost from %q", outgoing, source.String())
		}
	}
}

func TestSendTriesOnceAndSaysWhatComesNext(t *testing.T) {
	t.Parallel()
	classes := []error{bots.ErrUnconfirmed, bots.ErrChatGone, bots.ErrUndeliverable}
	for _, c := range []struct {
		fault faketelegram.Fault
		class error
		next  string
	}{
		{faketelegram.Fault{Hang: true, TakesEffect: true}, bots.ErrUnconfirmed, "1"},
		{faketelegram.Fault{Drop: true}, bots.ErrUnconfirmed, "1"},
		{faketelegram.Fault{Code: 403, Description: "Forbidden: bot was blocked by the user"}, bots.ErrChatGone, ""},
		{faketelegram.Fault{Code: 400, Description: "Bad Request: chat not found"}, bots.ErrChatGone, ""},
		{faketelegram.Fault{Code: 400, Description: "Bad Request: TOPIC_CLOSED"}, bots.ErrUndeliverable, "1"},
		{faketelegram.Fault{Code: 502}, nil, ""},
		{faketelegram.Fault{Code: 401}, nil, ""},
	} {
		r := defaultRig(t)
		if c.fault.Hang {
			r.timeouts.request = 4 * time.Second
		}
		r.failAt("sendMessage", c.fault, 1)
		next, err := r.Send(r.ctx, bots.Outbound{To: toAnn, Markdown: strings.Repeat("x", 5000)}, "")
		require.Error(t, err)
		for _, class := range classes {
			assert.Equal(t, errors.Is(c.class, class), errors.Is(err, class), "%v as %v", err, class)
		}
		assert.Equal(t, c.next, next)
		assert.NotContains(t, err.Error(), r.server.Token)
		assert.Equal(t, 1, r.server.Calls("sendMessage"))
	}
}

func TestWhatNeverReachedTelegramIsToBeRetriedAndHidesTheToken(t *testing.T) {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "<html>no route to "+r.URL.Path)
	}))
	adapter, err := New(Options{Token: "1:hush", APIURL: gateway.URL})
	require.NoError(t, err)
	for _, cause := range []string{"no Bot API answer", "connection refused"} {
		_, err := adapter.Send(t.Context(), bots.Outbound{To: toAnn, Markdown: "hi"}, "")
		require.ErrorContains(t, err, cause)
		assert.NotErrorIs(t, err, bots.ErrUnconfirmed)
		assert.NotErrorIs(t, err, bots.ErrUndeliverable)
		assert.NotContains(t, err.Error(), "hush")
		gateway.Close()
		adapter.client.CloseIdleConnections()
	}
}

func TestRetryAfterHoldsOnlyItsChat(t *testing.T) {
	r := defaultRig(t)
	r.failAt("sendMessage", faketelegram.Fault{Code: 429, RetryAfter: 600}, 1)
	_, err := r.Send(r.ctx, bots.Outbound{To: toGroup, Markdown: "hi"}, "")
	assert.Equal(t, &bots.RateLimitError{RetryAfter: 10 * time.Minute}, err)
	_, err = r.OpenPreview(r.ctx, toGroup, "key")
	assert.ErrorIs(t, err, bots.ErrSkipped)
	r.send(bots.Outbound{To: toAnn, Markdown: "hi"})
	assert.Equal(t, []string{"hi"}, r.texts(ann))
}

func TestAnAnswerFollowsItsGroupToTheSupergroup(t *testing.T) {
	r := defaultRig(t)
	old := bots.Address{Chat: "-5", Message: "1"}
	preview, err := r.OpenPreview(r.ctx, old, "key")
	require.NoError(t, err)
	r.server.Migrate(old.Chat, group)
	r.send(bots.Outbound{To: old, Markdown: "one", Replaces: preview})
	r.send(bots.Outbound{To: toGroup, Markdown: "two", Replaces: preview})
	assert.Equal(t, []string{"one", "two"}, r.texts(group))
}

func TestFilesArriveAsPhotosOrDocuments(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n"
	r := defaultRig(t)
	file := func(name, content string) *bots.File {
		return &bots.File{Name: name, Size: int64(len(content)), Content: strings.NewReader(content)}
	}
	long := strings.Repeat("x", maxCaptionLength+1)
	r.send(bots.Outbound{To: toAnn, File: file("a.PNG", png), Markdown: "**look**"})
	r.send(bots.Outbound{To: toAnn, File: file("b.png", "no picture")})
	r.send(bots.Outbound{To: toAnn, File: file("报\"告\r\n.txt", "text"), Markdown: long})
	assert.Equal(t, []fake.Shown{
		{ID: "42:1", Chat: ann, Text: "look", File: &fake.File{Kind: "photo", Name: "a.PNG", Content: []byte(png)}},
		{ID: "42:2", Chat: ann, File: &fake.File{Kind: "file", Name: "b.png", Content: []byte("no picture")}},
		{ID: "42:3", Chat: ann, File: &fake.File{Kind: "file", Name: "报\"告%0D%0A.txt", Content: []byte("text")}},
		{ID: "42:4", Chat: ann, Text: long},
	}, r.server.Shown(ann))

	_, err := r.Send(r.ctx, bots.Outbound{To: toAnn, File: &bots.File{Name: "big", Size: maxUploadBytes + 1}}, "")
	assert.ErrorIs(t, err, bots.ErrUndeliverable)
	assert.ErrorContains(t, err, "50 MB")
}

// BenchmarkSend includes the fake, whose cost must not grow with the messages it holds.
func BenchmarkSend(b *testing.B) {
	server := faketelegram.Start(faketelegram.Options{SkipSchema: true})
	defer server.Close()
	adapter, err := New(Options{Token: server.Token, APIURL: server.URL})
	require.NoError(b, err)
	for b.Loop() {
		_, err := adapter.Send(b.Context(), bots.Outbound{To: toAnn, Markdown: "A **short** answer."}, "")
		require.NoError(b, err)
	}
}
