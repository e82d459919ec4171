package bots

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

const (
	// maxShownArguments, in bytes, keeps a card to one message on every platform.
	maxShownArguments = 3000
	// argumentsPreviewRunes lets a card be the caption of its file.
	argumentsPreviewRunes = 300
	// denyCommand is on every copy of a card, and so finds them.
	denyCommand = "/deny %d"
)

var (
	cardHeading      = phrase.Phrase{En: "May I go ahead, %s?", Zh: "%s，可以继续吗？"}
	cardHeadingAdmin = phrase.Phrase{En: "Approval needed: %s, for %s in %s.", Zh: "需要批准：%s，发起人 %s，会话 %s。"}
	argumentsInFile  = phrase.Phrase{
		En: "That is only the beginning of %d bytes. Read the attached file before you decide.",
		Zh: "以上仅为开头，共 %d 字节。请先阅读附件再决定。",
	}

	// effects say what a tool, the first argument, will do at a place, the second.
	effects = map[agent.ConsentReason]phrase.Phrase{
		agent.UnknownAddress: {
			En: "%s will contact %s, at an address that nobody here gave me. That site will see all of this:",
			Zh: "%s 将访问 %s，该地址并非任何人提供。对方会看到以下全部内容：",
		},
		agent.ManyLinks: {
			En: "%s will open one more link, at %s. This job has followed many links from outside text; if you allow it, it may follow more:",
			Zh: "%s 将再打开一个链接（%s）。本次任务已打开许多来自外部内容的链接；允许后可继续打开：",
		},
		agent.ActsElsewhere: {
			En: "%s will act in %s, outside this chat, where I cannot take it back:",
			Zh: "%s 将在本会话之外（%s）执行操作，我无法撤销：",
		},
		agent.OwnAccount: {
			En: "%s will use your own account at %s, and the whole group will read the answer:",
			Zh: "%s 将使用你在 %s 的个人账号，群里所有人都会看到回答：",
		},
		agent.NoUndo: {En: "%s will change files (%s) in a way that cannot be undone:", Zh: "%s 将修改文件（%s），且无法撤销："},
	}
	anyEffect   = phrase.Phrase{En: "%s will run in %s:", Zh: "%s 将在 %s 中运行："}
	adminEffect = phrase.Phrase{En: "%s needs an admin's approval:", Zh: "%s 需要管理员批准："}

	speakerAnswers = phrase.Phrase{En: "Only %s can answer, with `/approve %d` or `/deny %d`, until %s.", Zh: "只有 %s 可以答复：发送 `/approve %d` 或 `/deny %d`，截止 %s。"}
	adminAnswers   = phrase.Phrase{En: "An admin can answer with `/approve %d` or `/deny %d` until %s.", Zh: "管理员可发送 `/approve %d` 或 `/deny %d`，截止 %s。"}
	bothAnswer     = phrase.Phrase{
		En: "Both %s and an admin must allow this. Answer with `/approve %d` or `/deny %d` until %s.",
		Zh: "需要 %s 和一位管理员都允许。请发送 `/approve %d` 或 `/deny %d`，截止 %s。",
	}
	widerAnswers = phrase.Phrase{
		En: "`/approve %d job` also allows %s for the rest of this job, and `/approve %d always` from now on in that chat.",
		Zh: "`/approve %d job` 在本次任务中继续允许 %s；`/approve %d always` 在该会话中始终允许。",
	}

	allowLabel       = phrase.Phrase{En: "Allow", Zh: "允许"}
	allowJobLabel    = phrase.Phrase{En: "Allow for this job", Zh: "本次任务都允许"}
	allowAlwaysLabel = phrase.Phrase{En: "Always here", Zh: "在此始终允许"}
	denyLabel        = phrase.Phrase{En: "Deny", Zh: "拒绝"}
)

// card writes the message that asks whether a reply's calls may run.
type card struct {
	questions []agent.Question
	// speaker is who asked, and needsSpeaker and needsAdmin say whose presses are wanted.
	speaker                  agent.Speaker
	needsSpeaker, needsAdmin bool
	// until is the time of day at which it expires.
	until string
	// adminsCopy is set for the copy that admins get, on which they cannot consent for the speaker.
	adminsCopy bool
	// unlimited is set on a platform that shows a card of any length.
	unlimited bool
}

// fill puts the card, under a heading, into a message.
func (c card) fill(message store.Outgoing, heading string, number int64) store.Outgoing {
	language := c.speaker.Language
	calls, file := c.calls()
	if file != nil {
		message.File, message.Content = "arguments.json", file
	}
	paragraphs := []string{heading, calls, c.whoAnswers(number)}
	approve := fmt.Sprint("/approve ", number)
	message.Buttons = []store.Button{{Label: allowLabel.In(language), Command: approve}}
	if subjects := c.allowableSubjects(); len(subjects) > 0 && (!c.adminsCopy || !c.needsSpeaker) {
		paragraphs[2] += " " + widerAnswers.In(language, number, codeList(subjects), number)
		message.Buttons = append(message.Buttons,
			store.Button{Label: allowJobLabel.In(language), Command: approve + " " + string(agent.ForJob)},
			store.Button{Label: allowAlwaysLabel.In(language), Command: approve + " " + string(agent.Always)})
	}
	message.Buttons = append(message.Buttons, store.Button{Label: denyLabel.In(language), Command: fmt.Sprintf(denyCommand, number)})
	message.Kind, message.Markdown = string(KindQuestion), strings.Join(paragraphs, "\n\n")
	return message
}

func (c card) whoAnswers(number int64) string {
	language, name := c.speaker.Language, phrase.Code(Label(c.speaker))
	switch {
	case !c.needsSpeaker:
		return adminAnswers.In(language, number, number, c.until)
	case c.needsAdmin && !c.speaker.Admin:
		return bothAnswer.In(language, name, number, number, c.until)
	}
	return speakerAnswers.In(language, name, number, number, c.until)
}

// tools names the card's tools.
func (c card) tools() string {
	var names []string
	for _, question := range c.questions {
		names = append(names, question.Call.Name)
	}
	return codeList(names)
}

// allowableSubjects returns the hosts and tools that "Always here" would allow.
func (c card) allowableSubjects() (subjects []string) {
	for _, question := range c.questions {
		if question.Consent != nil {
			allowances, _ := question.Consent.Allowances(question.Call.Name, agent.Always)
			for _, allowance := range allowances {
				subjects = append(subjects, allowance.Subject)
			}
		}
	}
	return subjects
}

// effect says in plain words what a call will do, and where.
func (c card) effect(question agent.Question) string {
	tool := phrase.Code(question.Call.Name)
	if question.Consent == nil {
		return adminEffect.In(c.speaker.Language, tool)
	}
	var sentences []string
	for consent := question.Consent; consent != nil; consent = consent.Also {
		places := consent.Hosts
		if reachesHosts := consent.Reason == agent.UnknownAddress || consent.Reason == agent.ManyLinks; !reachesHosts || len(places) == 0 {
			places = append([]string{cmp.Or(consent.Service, question.Call.Name)}, places...)
		}
		sentences = append(sentences, cmp.Or(effects[consent.Reason], anyEffect).In(c.speaker.Language, tool, codeList(places)))
	}
	return strings.Join(sentences, "\n\n")
}

// calls returns the card's body. Calls that bring their own description come first, uncut. Then come the arguments of the other calls,
// and of any described call that has a second reason to ask.
func (c card) calls() (markdown string, file []byte) {
	var described []string
	c.questions = slices.Clone(c.questions)
	for i, question := range c.questions {
		if consent := question.Consent; consent != nil && consent.Shows != "" {
			described = append(described, consent.Shows)
			if c.questions[i].Consent = consent.Also; consent.Also == nil {
				c.questions[i] = agent.Question{}
			}
		}
	}
	if c.questions = slices.DeleteFunc(c.questions, func(q agent.Question) bool { return q.Call.Name == "" }); len(c.questions) > 0 {
		markdown, file = c.arguments()
		described = append(described, markdown)
	}
	return strings.Join(described, "\n\n"), file
}

// arguments shows each call's effect and exact arguments. If the arguments are too long for one
// message, it shows every effect and their beginning, and returns all of them as a file.
func (c card) arguments() (markdown string, file []byte) {
	var paragraphs, effects []string
	size, last := 0, ""
	for _, question := range c.questions {
		// The heading of a lone call for an admin has said all that its effect would.
		if effect := c.effect(question); effect != last && (question.Consent != nil || len(c.questions) > 1) {
			paragraphs, effects, size, last = append(paragraphs, effect), append(effects, effect), size+len(effect), effect
		}
		shown := showArguments(question.Call.Arguments, maxShownArguments/len(c.questions))
		paragraphs, size = append(paragraphs, phrase.Block(shown)), size+len(shown)
	}
	if size <= maxShownArguments || c.unlimited {
		return strings.Join(paragraphs, "\n\n"), nil
	}
	all := c.allArguments()
	beginning := phrase.Block(plaintext.Clip(all, argumentsPreviewRunes))
	return strings.Join(append(distinct(effects), beginning, argumentsInFile.In(c.speaker.Language, len(all))), "\n\n"), []byte(all)
}

// allArguments is a lone call's arguments, or else a JSON list of the calls.
func (c card) allArguments() string {
	if len(c.questions) == 1 {
		return showArguments(c.questions[0].Call.Arguments, maxShownArguments)
	}
	var calls []string
	for _, question := range c.questions {
		calls = append(calls, fmt.Sprintf(`{"tool":%q,"arguments":%s}`, question.Call.Name, showArguments(question.Call.Arguments, 0)))
	}
	return "[\n" + strings.Join(calls, ",\n") + "\n]"
}

// showArguments indents a call's JSON if it then has no more than room bytes, and spells out
// only the characters that could hide or reorder what a person reads.
func showArguments(arguments string, room int) string {
	var compact, indented bytes.Buffer
	if json.Compact(&compact, []byte(arguments)) == nil {
		arguments = plainjson.Unescape(compact.String())
	}
	if len(arguments) <= room && json.Indent(&indented, []byte(arguments), "", "  ") == nil && indented.Len() <= room {
		arguments = indented.String()
	}
	return phrase.Visible(arguments)
}

// codeList shows each distinct name as code, which no platform links or previews.
func codeList(names []string) string {
	names = distinct(names)
	for i, name := range names {
		names[i] = phrase.Code(name)
	}
	return strings.Join(names, ", ")
}

func distinct(all []string) (once []string) {
	for _, one := range all {
		if !slices.Contains(once, one) {
			once = append(once, one)
		}
	}
	return once
}
