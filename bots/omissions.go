package bots

import (
	"context"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// maxNamesInNotice is the most tools or skills that a notice names.
const maxNamesInNotice = 10

// omissionNotices tell a chat what its requests go without. %s stands for the parts'
// names. Nothing is lost with the kinds that are missing here, and only the log has those.
var omissionNotices = map[agent.PartKind]phrase.Phrase{
	agent.PartPictures: {
		En: "The model would not take a picture, so I am going on without it.",
		Zh: "模型不接受图片，我将在不看该图片的情况下继续。",
	},
	agent.PartTool: {
		En: "The model provider refused these tools, so they are left out in this chat for now: %s.",
		Zh: "模型服务商拒绝了以下工具，本会话暂不使用：%s。",
	},
	agent.PartResult: {
		En: "The model provider refused a tool's result, so I am going on without it.",
		Zh: "模型服务商拒绝了某个工具的结果，我将在没有它的情况下继续。",
	},
	agent.PartTurn: {
		En: "The model provider refused some earlier messages, so they are left out for now.",
		Zh: "模型服务商拒绝了部分较早的消息，这些消息暂时不会发给模型。",
	},
	agent.PartSummary: {
		En: "The model provider refused the summary of our older messages, so it is left out for now.",
		Zh: "模型服务商拒绝了较早消息的摘要，该摘要暂时不会发给模型。",
	},
	agent.PartSkill: {
		En: "The model provider refused the instructions of these skills, so they are left out in this chat for now: %s.",
		Zh: "模型服务商拒绝了以下技能的说明，本会话暂不使用：%s。",
	},
	agent.PartNote: {
		En: "The model provider refused a note, so it is left out for now. /notes shows them.",
		Zh: "模型服务商拒绝了某条笔记，该笔记暂时不会发给模型。可用 /notes 查看。",
	},
	agent.PartPrompt: {
		En: "The model provider refused something in the list of skills, so it is left out for now.",
		Zh: "模型服务商拒绝了技能列表中的内容，该列表暂时不会发给模型。",
	},
	agent.PartMessageEnd: {
		En: "Your message is too long for the model, so its end is left out.",
		Zh: "你的消息对模型来说太长，结尾部分已被省略。",
	},
	agent.PartLargeSkill: {
		En: "These skills are too large for the model's context window, so they are left out: %s. You can switch them off with /skills.",
		Zh: "以下技能超出了模型的上下文长度，已被略过：%s。可用 /skills 关闭。",
	},
	agent.PartOldTurns: {
		En: "Our oldest messages no longer fit and could not be summarised, so they are left out until they can be.",
		Zh: "最早的消息已放不下，且暂时无法生成摘要，在摘要生成前它们不会发给模型。",
	},
	agent.PartDroppedTurns: {
		En: "Our oldest messages could not be summarised, so they are left out from now on.",
		Zh: "最早的消息始终无法生成摘要，今后不再发给模型。",
	},
}

// saveOmissions stores what the chat's requests leave out, in one commit with the notice of what is new.
func (t *turnRun) saveOmissions(ctx context.Context, all []agent.Omission, added []agent.Part) error {
	var notices []store.Outgoing
	if text := omissionNotice(t.speaker.Language, added); text != "" {
		notices = append(notices, t.outgoing(KindNotice, text))
	}
	return t.turn.SaveOmissions(ctx, all, notices...)
}

// omissionNotice has one sentence for each kind of part.
func omissionNotice(language string, parts []agent.Part) string {
	var kinds []agent.PartKind
	names := map[agent.PartKind][]string{}
	for _, part := range parts {
		if _, told := omissionNotices[part.Kind]; told && !slices.Contains(kinds, part.Kind) {
			kinds = append(kinds, part.Kind)
		}
		if part.Name != "" {
			names[part.Kind] = append(names[part.Kind], phrase.Code(part.Name))
		}
	}
	sentences := make([]string, len(kinds))
	for i, kind := range kinds {
		var args []any
		if named := names[kind]; len(named) > maxNamesInNotice {
			args = []any{strings.Join(named[:maxNamesInNotice], ", ") + ", …"}
		} else if named != nil {
			args = []any{strings.Join(named, ", ")}
		}
		sentences[i] = omissionNotices[kind].In(language, args...)
	}
	return strings.Join(sentences, "\n\n")
}
