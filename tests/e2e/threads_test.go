package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/feature/destination"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

// inThread is a message to the bot in a thread of group 1, which the message root has opened.
func inThread(b *bottest.Bot, user string, thread int, root, text string) fake.Message {
	message := b.InGroup(user, text)
	message.Thread, message.ReplyTo = thread, root
	return message
}

// replyToZebras has another member reply to the member's words and file, in the group and in threads. It returns the ids of those two.
func (c erasingBot) replyToZebras() (ids []string) {
	other := c.User(3)
	said := c.chat(c.Member, "a zebra\nsecond line")
	file := c.Post(fake.Message{Chat: c.group, User: c.Member, File: &fake.File{Kind: "file", Name: "plan.txt", Content: []byte("a zebra plan")}})
	otter := c.chat(other, "the otter stays")
	for thread := range 2 {
		c.Ask(inThread(c.Bot, other, thread, said, "is that so?"), "is that so?")
		c.Ask(inThread(c.Bot, other, 2*thread, file, "keep this"), "saved as")
	}
	c.Ask(inThread(c.Bot, c.Admin, 3, otter, "and this?"), "otter")
	return []string{said, file}
}

func (c erasingBot) onlyZebrasAreGone(root string) {
	c.gone("zebra")
	c.Ask(inThread(c.Bot, c.Admin, 1, root, "once more"), "once more")
	assert.Contains(c.t, string(c.lastRequest().Body), "is that so?")
	assert.Contains(c.t, strings.Join(c.traces("otter"), "\n"), "the otter stays")
}

func TestWhatRepliesBroughtOfARecalledMessageIsErased(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		ids := c.replyToZebras()
		for _, id := range ids {
			c.Feishu.Recall(id)
		}
		c.onlyZebrasAreGone(ids[0])
	}, bottest.FeishuSocket)
}

func TestWhatRepliesBroughtOfAnErasedPersonGoesInEveryThread(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		c.Ask(c.InGroup(c.Member, "hello"), "hello")
		c.replyToZebras()
		c.erasePerson(c.Member)
		c.onlyZebrasAreGone("")
	}, bottest.FeishuSocket)
}

func TestAFileThatAReplyBroughtBelongsToWhoeverPostedIt(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		reply := c.InGroup(c.User(3), "keep this")
		posted := fake.Message{Chat: c.group, User: c.Member, File: &fake.File{Kind: "file", Name: "zebra-plan.txt", Content: []byte("a zebra plan")}}
		if c.Telegram != nil { // a file on Feishu has no caption
			posted.Text = "what my zebra costs in March"
		}
		reply.ReplyTo = c.Post(posted)
		c.Ask(reply, "saved as")
		c.erasePerson(c.Member)
		c.gone("zebra")
		c.gone(":" + c.Member + `"`)
	}, chatPlatforms...)
}

func TestAFileStaysWhenAMemberIsErasedWhoOnlyTalkedAboutIt(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		c.Ask(c.InGroup(c.Admin, "/listen on"), "I am listening")
		reply := c.InGroup(c.Admin, "keep this")
		reply.ReplyTo = c.Post(fake.Message{Chat: c.group, User: c.User(3), File: &fake.File{Kind: "file", Name: "plan.txt", Content: []byte("an otter plan")}})
		c.Post(fake.Message{Chat: c.group, User: c.Member, Text: "a zebra likes it", ReplyTo: reply.ReplyTo})
		c.Ask(reply, "saved as")
		c.erasePerson(c.Member)
		c.gone("zebra")
		assert.NotEmpty(t, c.traces("an otter plan"))
	}, chatPlatforms...)
}

func TestAListAsksAboutAGroupOnceAndHasAColleagueWhoWritesOnlyInTopics(t *testing.T) {
	t.Parallel()
	w := startTeam(t, bottest.TelegramPolling, 3, "")
	private := w.Private(w.Admin, "hello")
	private.Thread = 7
	w.Ask(private, "hello")
	w.Ask(w.InGroup(w.Admin, "first"), "first")
	list := func() (answer string, lookups int) {
		before := w.Telegram.Calls("getChatMember")
		answer = w.Ask(w.Private(w.Member, "call chat_list {}"), "done:").Text
		return answer, w.Telegram.Calls("getChatMember") - before
	}
	_, withoutTopics := list()
	for thread := range 3 {
		w.Ask(inThread(w.Bot, w.Admin, 100+thread, "", "in a topic"), "in a topic")
	}
	answer, withTopics := list()
	assert.LessOrEqual(t, withTopics, withoutTopics)
	assert.Contains(t, answer, w.Session(w.group)+"::102")
	assert.Contains(t, answer, w.Session(w.Admin)+"::7")
}

func TestAGroupIsOneDestinationHoweverManyThreadsItHas(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		w := startTeam(t, transport, 3, "")
		w.Ask(inThread(w.Bot, w.Member, 5, "", "first"), "first")
		w.Ask(inThread(w.Bot, w.Member, 6, "", "second"), "second")
		answer := w.Ask(w.Private(w.Member, "call chat_list {}"), "done:").Text
		var list struct{ Destinations []destination.Chat }
		require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(answer, "done:")), &list))
		require.NotEmpty(t, list.Destinations)
		assert.EqualValues(t, w.Session(w.group), list.Destinations[0].Session)
		var topics []string
		for _, chat := range list.Destinations[1:] {
			topics = append(topics, chat.Topic)
		}
		if w.Feishu != nil {
			assert.Empty(t, topics)
		} else {
			assert.Equal(t, []string{"Topic", "Topic"}, topics)
		}
		card := w.Ask(w.Private(w.Member, `call chat_send {"to":"`+w.Session(w.group)+`","text":"hi"}`), "/deny")
		assert.Contains(t, card.Text, "the group "+list.Destinations[0].Title+", "+w.Session(w.group)+",")
	}, chatPlatforms...)
}

func TestTheOperatorPostsToAGroupThatHasTalkedOnlyInThreads(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.FeishuSocket, bottest.Obedient, bottest.Extra{})
	b.Up()
	b.Ask(inThread(b, b.Member, 5, "", "first"), "first")
	b.MustRun("cap", "call", "chat_send", `{"to":"`+b.Session(b.Group(1))+`","text":"the lift is mended"}`)
	b.Expect(b.Group(1), "the lift is mended")
}

func TestAQuestionInAFeishuThreadSaysHowToAnswerAndThenThatItIsClosed(t *testing.T) {
	t.Parallel()
	w := startTeam(t, bottest.FeishuSocket, 3, "")
	root := w.Post(fake.Message{Chat: w.group, User: w.Member, Text: "stand-up"})
	question := w.Ask(inThread(w.Bot, w.Member, 1, root, `call chat_ask {"question":"Yesterday?","who":"User 3"}`), "Question 1")
	assert.NotContains(t, question.Text, "Reply to this message")
	assert.Contains(t, question.Text, "/answer 1")
	w.Expect(w.group, "done:") // it is sent after the question has been recorded as shown
	w.Ask(inThread(w.Bot, w.User(3), 1, root, "/answer 1 I fed the otters"), "answered: I fed the otters")
	bottest.Await(t, w, "the question to lose its button", func() bool {
		return slices.ContainsFunc(w.Shown(w.group), func(m fake.Shown) bool { return m.ID == question.ID && len(m.Buttons) == 0 })
	})
}

func TestAnApproveInAnotherThreadNamesTheCardThatWaits(t *testing.T) {
	t.Parallel()
	w := startTeam(t, bottest.FeishuSocket, 3, "access: {cap_files: {approve: true}}")
	card := w.Ask(w.InGroup(w.Member, "call files_ls {}"), "/deny")
	w.Ask(inThread(w.Bot, w.Admin, 1, card.ID, "/approve"), "1: files_ls")
	w.Ask(inThread(w.Bot, w.Admin, 1, card.ID, "/approve 1"), "done:")
}

func TestAPressOnFeishuIsAnsweredInTheLanguageOfItsCard(t *testing.T) {
	t.Parallel()
	w := startTeam(t, bottest.FeishuSocket, 3, "access: {cap_files: {approve: true}}")
	w.Press(w.Admin, w.Ask(w.InGroup(w.Member, "请看\ncall files_ls {}"), "/deny"), "允许")
	w.Expect(w.group, "files_ls 已由")
}

func TestTheRepliesToAnErasedPersonsCommandsGoFromAChatThatHadNoTurn(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		c.Ask(c.InGroup(c.Member, "hello"), "hello")
		c.Ask(c.Private(c.Member, "/allowed"), "no standing permissions")
		c.erasePerson(c.Member)
		c.gone("no standing permissions")
	}, bottest.FeishuSocket)
}
