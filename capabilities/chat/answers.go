package chat

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"skillgate/bots"
	"skillgate/internal/text/lazyregexp"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	maxAnswerRunes = 4000
	listedRunes    = 80
)

var (
	helpQuestions = phrase.Phrase{En: "List or close this chat's open questions", Zh: "查看或结束本会话中未结束的问题"}
	answerUsage   = phrase.Phrase{En: "Send `/answer`, the question's number and your answer. `/questions` lists the open ones.", Zh: "请发送 `/answer`、问题编号和你的回答。`/questions` 可查看未结束的问题。"}
	answerTaken   = phrase.Phrase{En: "Your answer: %s", Zh: "你的回答：%s"}
	notOpen       = phrase.Phrase{En: "Question %d is not open in this chat, so this was not counted.", Zh: "本会话中没有未结束的问题 %d，本次回答未计入。"}
	notAsked      = phrase.Phrase{En: "Question %d is for other people, so this was not counted.", Zh: "问题 %d 是问其他人的，本次回答未计入。"}
	notAnOption   = phrase.Phrase{En: "That was not counted. Choose one of: %s", Zh: "本次回答未计入。请从以下选项中选择：%s"}
	onlyText      = phrase.Phrase{
		En: "That was not counted: an answer is text of at most %d characters, without a file or voice.",
		Zh: "本次回答未计入：回答只能是不超过 %d 字的文字，不能带文件或语音。",
	}

	noQuestions   = phrase.Phrase{En: "No question is open in this chat.", Zh: "本会话没有未结束的问题。"}
	openQuestions = phrase.Phrase{En: "Open questions:", Zh: "未结束的问题："}
	questionLine  = phrase.Phrase{En: "\n- Question %d: %s (%d answered)", Zh: "\n- 问题 %d：%s（%d 人已回答）"}
	notYours      = phrase.Phrase{En: "Only the person who asked, or an admin, can close question %d.", Zh: "只有提问者或管理员可以结束问题 %d。"}
	alreadyClosed = phrase.Phrase{En: "Question %d is not open in this chat.", Zh: "本会话中没有未结束的问题 %d。"}
	nowClosed     = phrase.Phrase{En: "Question %d is closed.", Zh: "问题 %d 已结束。"}
)

var (
	// headingSyntax finds a question's mark and number.
	headingSyntax = lazyregexp.New(`^\s*(` + wordsMark + `|` + choiceMark + `) \S+ (\d+)[,，]`)
	answerSyntax  = lazyregexp.New(`(?s)^\s*\S+\s+(\d{1,18})(?:\s+(.*))?$`)
)

// replyAsAnswer turns a reply to a question's message into /answer, so that it starts no turn. An edit of one answers anew.
// A reply to a vote counts only if it is one of the options: anything else is talk with the bot.
func replyAsAnswer(in *bots.Inbound) (wanted bool) {
	if !in.RepeatsBot || in.Forwarded || strings.HasPrefix(strings.TrimSpace(in.Text), "/") {
		return true
	}
	if match := headingSyntax().FindStringSubmatch(in.Quote.Text); match != nil && (match[1] == wordsMark || listsOption(in.Quote.Text, in.Text)) {
		if in.Edited {
			in.Edited, in.ID = false, fmt.Sprintf("%s:edit:%.8x", in.ID, sha256.Sum256([]byte(in.Text)))
		}
		in.Text = "/answer " + match[2] + " " + in.Text
	}
	return true
}

// listsOption reports whether a text is an item of the list in a question, as a platform quotes that.
func listsOption(quoted, text string) bool {
	return slices.ContainsFunc(strings.Split(quoted, "\n"), func(line string) bool {
		bullet, item, _ := strings.Cut(strings.TrimSpace(line), " ")
		return (bullet == "-" || bullet == "•") && strings.EqualFold(item, strings.TrimSpace(text))
	})
}

// say answers a press without a message in the chat, and a typed command with one.
func say(in bots.Received, sentence phrase.Phrase, args ...any) bots.Reply {
	if in.Pressed != "" {
		return in.Toast(sentence, args...)
	}
	return in.Say(sentence, args...)
}

// openQuestion takes one from any thread of the sender's chat, since a reply can open a thread. It fails with errClosed.
func (s *service) openQuestion(ctx context.Context, in bots.Received, id int64) (Question, error) {
	found, err := questionsWhere(s.questions.Read(ctx), `id = $1 AND closed_at = 0`, id)
	if err != nil {
		return Question{}, err
	}
	for _, q := range found {
		asked, _ := q.Session.Chat()
		if here, _ := in.Session.Chat(); here == asked && in.Session.Platform() == q.Session.Platform() {
			return q, nil
		}
	}
	return Question{}, errClosed
}

// answerCommand is "/answer N words". A button says "#2" for the second option. An answer that counts gets no message.
func (s *service) answerCommand(ctx context.Context, in bots.Received, _ []string) (bots.Reply, error) {
	match := answerSyntax().FindStringSubmatch(in.Text)
	if match == nil {
		return in.Say(answerUsage), nil
	}
	id, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits fit
	text := strings.TrimSpace(match[2])
	q, err := s.openQuestion(ctx, in, id)
	if err == nil {
		if len(q.Options) > 0 {
			if text = q.chosen(text, in.Pressed != ""); text == "" {
				return say(in, notAnOption, phrase.Literal(strings.Join(q.Options, " / "))), nil
			}
		} else if text == "" || len(in.Attachments) > 0 || utf8.RuneCountInString(text) > maxAnswerRunes {
			return in.Say(onlyText, maxAnswerRunes), nil
		}
		g := given{from: in.From, text: text, key: in.Key(), pressed: string(in.Pressed)}
		if in.Traits().NoToasts { // the message's own key is needed for its reply
			g.key += ":answer"
		}
		err = s.questions.record(ctx, q, g)
	}
	switch {
	case errors.Is(err, errClosed):
		return say(in, notOpen, id), nil
	case errors.Is(err, errNotAsked):
		return say(in, notAsked, id), nil
	case in.Traits().NoToasts:
		return in.Say(answerTaken, phrase.Literal(text)), err
	}
	return in.Toast(answerTaken, phrase.Literal(text)), err
}

// chosen returns the option that a text means, or "".
func (q Question) chosen(text string, pressed bool) string {
	if i := q.optionNamed(text); i >= 0 && !pressed {
		return q.Options[i]
	}
	number, isNumber := strings.CutPrefix(text, "#")
	if n, _ := strconv.Atoi(number); isNumber && n >= 1 && n <= len(q.Options) {
		return q.Options[n-1]
	}
	return ""
}

// questionsCommand is "/questions", and "/questions close N".
func (s *service) questionsCommand(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	if len(args) == 2 && strings.EqualFold(args[0], "close") {
		if id, err := strconv.ParseInt(args[1], 10, 64); err == nil {
			return s.closeCommand(ctx, in, id)
		}
	}
	open, err := questionsWhere(s.questions.Read(ctx), `session = $1 AND closed_at = 0 ORDER BY id`, in.Session)
	if len(open) == 0 {
		return in.Say(noQuestions), err
	}
	reply, language := in.Say(openQuestions), in.From.Language
	for _, q := range open {
		answers, err := answersTo(s.questions.Read(ctx), q.ID)
		if err != nil {
			return reply, err
		}
		reply.Markdown += questionLine.In(language, q.ID, phrase.Literal(plaintext.Excerpt(q.Text, listedRunes)), result{q, answers}.answered())
		reply.Buttons = append(reply.Buttons, q.closeButton(language))
	}
	return reply, nil
}

func (s *service) closeCommand(ctx context.Context, in bots.Received, id int64) (bots.Reply, error) {
	q, err := s.openQuestion(ctx, in, id)
	switch {
	case err != nil:
	case in.From.ID == q.Asker.ID:
		err = s.questions.close(ctx, q, askerClosed)
	case in.From.Admin:
		err = s.questions.close(ctx, q, adminClosed)
	default:
		return say(in, notYours, id), nil
	}
	if errors.Is(err, errClosed) {
		return say(in, alreadyClosed, id), nil
	}
	return say(in, nowClosed, id), err
}
