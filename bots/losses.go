package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

// maxLossNotes is how many lost messages a turn's input names one by one.
const maxLossNotes = 5

var (
	messageLost = phrase.Phrase{En: "My message, or a part of it, was not delivered: %s.", Zh: "我的消息（或其中一部分）未能送达：%s。"}
	fileLost    = phrase.Phrase{En: "The file %s was not delivered: %s.", Zh: "文件 %s 未能送达：%s。"}
	// bareLoss holds nothing that a platform could object to.
	bareLoss    = phrase.Phrase{En: "A message of mine could not be delivered.", Zh: "我有一条消息未能送达。"}
	unconfirmed = phrase.Phrase{
		En: "The platform did not confirm my last message. If any of it is missing, ask me again.",
		Zh: "平台未确认我的上一条消息。如有缺失，请再问一次。",
	}
	messageLate = phrase.Phrase{En: "The platform keeps failing to take a message of mine. I am still trying.", Zh: "平台一直未能接收我的一条消息，仍在重试。"}

	refusalReasons = map[RefusalReason]phrase.Phrase{
		RefusedContent:    {En: "the platform's content rules refused it", Zh: "被平台的内容规则拒绝"},
		RefusedTooLarge:   {En: "it is too large for this platform", Zh: "超出了平台的大小限制"},
		RefusedPermission: {En: "the bot lacks a permission that it needs here", Zh: "机器人缺少所需的权限"},
		RefusedFormat:     {En: "the platform does not take this kind of message here", Zh: "平台在此处不接受这种消息"},
	}
	lostRefused  = phrase.Phrase{En: "the platform refused it", Zh: "被平台拒绝"}
	lostFailing  = phrase.Phrase{En: "the platform kept failing to take it", Zh: "平台一直未能接收"}
	lostFileGone = phrase.Phrase{En: "it is no longer there", Zh: "文件已不存在"}
	lostCrashing = phrase.Phrase{En: "the bot crashed each time that it tried", Zh: "每次发送时机器人都异常退出"}
	lostChatGone = phrase.Phrase{En: "the chat could not be reached", Zh: "无法联系该聊天"}

	lostWithDetail  = phrase.Phrase{En: "%s (%s)", Zh: "%s（%s）"}
	lostUnconfirmed = phrase.Phrase{En: "the platform did not confirm it, so it may have arrived after all", Zh: "平台未确认，也可能已经送达"}
)

// lossReason says in plain words why a part was given up. An error's own text is for the log only.
func lossReason(err error) agent.Wording {
	if refusal, ok := errors.AsType[*RefusalError](err); ok {
		reason := cmp.Or(refusalReasons[refusal.Reason], lostRefused).With()
		if refusal.Detail != "" {
			reason = lostWithDetail.With(reason, plaintext.Excerpt(refusal.Detail, maxToastRunes))
		}
		return reason
	}
	reason := lostFailing
	switch {
	case errors.Is(err, ErrChatGone):
		reason = lostChatGone
	case errors.Is(err, errFileGone):
		reason = lostFileGone
	case errors.Is(err, errKeepsCrashing):
		reason = lostCrashing
	case errors.Is(err, ErrTooLarge):
		reason = refusalReasons[RefusedTooLarge]
	case errors.Is(err, ErrUndeliverable):
		reason = lostRefused
	}
	return reason.With()
}

// reportLoss notes in d what the model is to learn of a lost part, and returns the notice
// for the chat, if that can be reached. A notice that is lost too is followed by a barer one, once.
func (s *sender) reportLoss(d *store.Delivery, err error) []store.Outgoing {
	language := s.language(*d)
	d.Loss = lossReason(err)
	slog.Warn("a message was not delivered", "session", d.Session, "outbox", d.ID, "reason", d.Loss.En)
	notice := store.Outgoing{Session: d.Session, To: d.To, NoticeDepth: d.NoticeDepth + 1, Origin: store.Origin{Language: language}}
	switch reason := phrase.Literal(d.Loss.In(language)); {
	case errors.Is(err, ErrChatGone), d.NoticeDepth > 1, d.NoticeDepth > 0 && errors.Is(err, ErrUnconfirmed):
		return nil
	case d.NoticeDepth == 1:
		notice.Markdown, notice.To.Message = bareLoss.In(language), ""
	case errors.Is(err, ErrUnconfirmed):
		notice.Markdown, d.Loss = unconfirmed.In(language), lostUnconfirmed.With()
	case d.File != "":
		notice.Markdown = fileLost.In(language, phrase.Literal(path.Base(d.File)), reason)
	default:
		notice.Markdown = messageLost.In(language, reason)
	}
	return []store.Outgoing{notice}
}

func (s *sender) language(d store.Delivery) string {
	return cmp.Or(d.Language, s.settings.Load().Language)
}

// warnOfDelay tells the chat of a late message, past the outbox, and reports whether that worked.
// If it does, the platform is up, and the fault may lie with the message.
func (s *sender) warnOfDelay(ctx context.Context, late store.Delivery) bool {
	warning := store.Delivery{
		Key:      late.Key + "-late",
		Outgoing: store.Outgoing{Session: late.Session, To: late.To, Markdown: messageLate.In(s.language(late))},
	}
	_, err := s.sendPart(ctx, &warning)
	return err == nil || errors.Is(err, ErrUnconfirmed)
}

// lossNotes are the lines of a turn's input that tell the model what the chat never got.
func (t *turnRun) lossNotes(ctx context.Context) (notes []string) {
	lost, err := t.turn.TakeLosses(ctx)
	if err != nil {
		slog.Warn("undelivered messages could not be looked up; the next turn tries again", "session", t.turn.Session, "error", err)
		return nil
	}
	for _, d := range lost[:min(len(lost), maxLossNotes)] {
		// Its words are in the history. Quoted here, they would invite the same refusal.
		what := "your message of " + d.QueuedAt.In(t.zone()).Format("Mon 15:04") + ", or a part of it,"
		if d.File != "" {
			what = fmt.Sprintf("your file %q", d.File)
		}
		notes = append(notes, fmt.Sprintf("[%s was not delivered: %s]", what, d.Loss))
	}
	if more := len(lost) - maxLossNotes; more > 0 {
		notes = append(notes, fmt.Sprintf("[%d more of your messages were not delivered]", more))
	}
	return notes
}
