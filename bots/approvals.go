package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/format/markdown"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var (
	approvalForwarded = phrase.Phrase{En: "%s needs an admin's approval. I have asked, and will go on once they answer.", Zh: "%s 需要管理员批准。已发出请求，得到答复后继续。"}
	noAdminToAsk      = phrase.Phrase{En: "%s needs an admin's approval, and this bot has no admin here.", Zh: "%s 需要管理员批准，但本平台没有设置管理员。"}
	cardExpired       = phrase.Phrase{En: "Nobody answered in time, so I did not run %s.", Zh: "无人及时答复，%s 未执行。"}
	cardWithdrawn     = phrase.Phrase{En: "The request was withdrawn, so I did not run %s.", Zh: "请求已撤回，%s 未执行。"}
	unnamedAdmin      = phrase.Phrase{En: "admin", Zh: "管理员"}
)

// cardRoute says where a card is shown.
type cardRoute struct {
	// inChat is the turn's own chat, and toSpeaker the private chat of its speaker.
	inChat, toSpeaker bool
	// toAdmins are asked in their private chats, and mentioned are admins who are notified in the turn's.
	toAdmins  []string
	mentioned []Mention
}

// askApproval parks the turn, which then holds no goroutine, slot or lock, and shows one card for
// the questions. The first message to its chat takes the place of the preview, if there is one.
func (t *turnRun) askApproval(ctx context.Context, questions []agent.Question, preview MessageRef) error {
	stored := store.Card{Questions: questions, Worked: t.turn.Worked + time.Since(t.startedAt), ExpiresAt: time.Now().Add(t.settings.ApprovalTimeout)}
	shown := t.newCard(stored)
	route, err := t.routeCard(ctx, shown)
	if err != nil {
		return err
	}
	stored.Forwarded = route.toSpeaker || len(route.toAdmins) > 0
	messages := func(number int64) []store.Outgoing { return t.cardMessages(shown, route, number) }
	if shown.needsAdmin && !t.adminIsThere() && len(t.admins()) == 0 {
		// These calls expire at once. The turn then asks about the others.
		stored.Questions, stored.ExpiresAt = t.forAdmins(questions), time.Now()
		messages = func(int64) []store.Outgoing {
			return []store.Outgoing{t.outgoing(KindNotice, noAdminToAsk.In(t.speaker.Language, t.newCard(stored).tools()))}
		}
	}
	replaced := false
	err = t.turn.AwaitApproval(ctx, stored, func(number int64) []store.Outgoing {
		all := messages(number)
		if replaced = all[0].Session == t.turn.Session && !t.mentionsOthers(all[0]); replaced {
			all[0].Replaces = string(preview)
		}
		return all
	})
	if errors.Is(err, store.ErrTurnEnded) || err == nil && !replaced {
		t.discardPreview(preview)
	}
	return err
}

// closeCards closes those of the turn's cards that have expired or been withdrawn.
func (t *turnRun) closeCards(ctx context.Context) {
	if t.turn.Approvals > 0 {
		closeCards(ctx, t.store, t.turn.ID, 0)
	}
}

// closeIfLate closes a card that has just been shown, if its time ran out while it waited to be sent.
func closeIfLate(ctx context.Context, db *store.Store, shown store.Delivery) {
	for _, button := range shown.Buttons {
		var card int64
		if _, err := fmt.Sscanf(button.Command, denyCommand, &card); err == nil && shown.Ref != "" {
			closeCards(ctx, db, 0, card)
		}
	}
}

// closeCards says what became of a turn's unanswered cards in place of their buttons. The turn is given by its id, or by one of its cards.
func closeCards(ctx context.Context, db *store.Store, turn, card int64) {
	tools, sentences := map[int64][]string{}, map[int64]phrase.Phrase{}
	err := db.EachUnanswered(ctx, turn, card, func(card int64, tool string, expired bool) {
		if tools[card], sentences[card] = append(tools[card], tool), cardWithdrawn; expired {
			sentences[card] = cardExpired
		}
	})
	for card, sentence := range sentences {
		err = errors.Join(err, db.ReplaceButtons(ctx, fmt.Sprintf(denyCommand, card), nil, func(language string) string { return sentence.In(language, codeList(tools[card])) }))
	}
	if err != nil {
		slog.Warn("a card keeps its buttons", "error", err)
	}
}

func (t *turnRun) admins() []string { return t.settings.Rosters[t.platform.name].Admins }

// adminIsThere reports whether the speaker can answer as an admin. The operator is one, but is in no platform's chat.
func (t *turnRun) adminIsThere() bool {
	return t.speaker.Admin && (t.speaker.ID != agent.OperatorID || t.traits.Trusted)
}

// forAdmins returns the questions that need an admin's press.
func (t *turnRun) forAdmins(questions []agent.Question) []agent.Question {
	return slices.DeleteFunc(slices.Clone(questions), func(question agent.Question) bool {
		_, admin := t.turn.Awaits(question)
		return !admin
	})
}

func (t *turnRun) newCard(stored store.Card) card {
	c := card{
		questions: stored.Questions, speaker: t.speaker, unlimited: t.traits.AnyLength,
		until: stored.ExpiresAt.In(t.zone()).Format("15:04 MST"),
	}
	for _, question := range stored.Questions {
		speaker, admin := t.turn.Awaits(question)
		c.needsSpeaker, c.needsAdmin = c.needsSpeaker || speaker, c.needsAdmin || admin
	}
	return c
}

func (t *turnRun) routeCard(ctx context.Context, c card) (route cardRoute, err error) {
	private := t.to.Private || t.turn.Chat.Private
	asksOtherAdmins := c.needsAdmin && !t.adminIsThere()
	// No admin reads someone else's private chat, and none may be there when an unattended turn runs.
	if asksOtherAdmins && (private || t.origin.Unattended) {
		route.toAdmins = t.admins()
	} else if asksOtherAdmins && !t.traits.NoMentions {
		if route.mentioned, err = t.adminMentions(ctx); err != nil {
			return route, err
		}
	}
	if !c.needsSpeaker && len(route.toAdmins) > 0 {
		return route, nil
	}
	if t.origin.AskInPrivate != nil && !private && !t.traits.NoGroups {
		// Someone who is admitted only in the group could not answer in private.
		route.toSpeaker, err = t.platform.admission.admittedIn(ctx, t.settings, agent.NewSessionID(t.platform.name, t.speaker.ID, ""), true, t.speaker)
		if errors.Is(err, ErrMembershipUnknown) {
			err = nil
		}
	}
	route.inChat = !route.toSpeaker
	return route, err
}

// adminMentions names each admin as the group knows them.
func (t *turnRun) adminMentions(ctx context.Context) (mentions []Mention, err error) {
	members, err := t.groupMembers(ctx)
	for _, admin := range t.admins() {
		name := unnamedAdmin.In(t.speaker.Language)
		if i := slices.IndexFunc(members, func(member agent.Speaker) bool { return member.ID == admin }); i >= 0 {
			name = cmp.Or(PlainName(members[i].Name), name)
		}
		mentions = append(mentions, Mention{Written: "@" + admin, UserID: admin, Name: name})
	}
	return mentions, err
}

// toPrivateChat starts a message to a person's private chat. It belongs to no turn, so a /stop there does not drop it.
func toPrivateChat(platform agent.Platform, user, language string) store.Outgoing {
	return store.Outgoing{
		Session: agent.NewSessionID(platform, user, ""), To: store.Address{Chat: user, Private: true},
		Origin: store.Origin{Language: language},
	}
}

func (t *turnRun) cardMessages(c card, route cardRoute, number int64) (messages []store.Outgoing) {
	language, name, session := t.speaker.Language, phrase.Code(Label(t.speaker)), phrase.Code(string(t.turn.Session))
	heading := cardHeading.In(language, name)
	if c.needsAdmin {
		heading = cardHeadingAdmin.In(language, c.tools(), name, session)
	}
	if t.origin.NotifiesSpeaker && !t.turn.Chat.Private && !t.traits.NoMentions {
		route.mentioned = mentionsOf([]agent.Speaker{t.speaker})[:1]
	}
	inChat := mentioning(c.fill(t.outgoing(KindQuestion, ""), heading, number), route.mentioned)
	forAdmins := t.newCard(store.Card{Questions: t.forAdmins(c.questions)})
	forAdmins.until, forAdmins.adminsCopy = c.until, true
	switch {
	case route.inChat:
		messages = append(messages, inChat)
	case route.toSpeaker:
		where := phrase.Code(cmp.Or(PlainName(t.turn.Chat.Title), string(t.turn.Session)))
		message := c.fill(toPrivateChat(t.platform.name, t.speaker.ID, language), t.origin.AskInPrivate(where), number)
		message.Fallback = &store.Fallback{Session: inChat.Session, Markdown: inChat.Markdown, Mentions: inChat.Mentions}
		messages = append(messages, message)
	default:
		messages = append(messages, t.outgoing(KindNotice, approvalForwarded.In(language, forAdmins.tools())))
	}
	for _, admin := range route.toAdmins {
		messages = append(messages, forAdmins.fill(toPrivateChat(t.platform.name, admin, language), cardHeadingAdmin.In(language, forAdmins.tools(), name, session), number))
	}
	return messages
}

// mentioning ends a message with a line that notifies some people.
func mentioning(message store.Outgoing, people []Mention) store.Outgoing {
	if len(people) == 0 {
		return message
	}
	var words []string
	for _, person := range people {
		words = append(words, person.Written)
	}
	message.Markdown += "\n\n" + strings.Join(words, " ")
	message.Mentions = markdown.MarkMentions(markdown.Parse(message.Markdown), people)
	return message
}
