package bots

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"skillgate/agent"
	"skillgate/internal/format/markdown"
	"skillgate/internal/store"
)

// addMentions lets a turn's message in a group notify the people whom it names with an
// at sign, if they have written there. Its origin may have it notify the speaker too.
func (t *turnRun) addMentions(ctx context.Context, message *store.Outgoing) {
	notifies := t.origin.NotifiesSpeaker && t.speaker.ID != agent.OperatorID
	if message.Session != t.turn.Session || t.turn.Chat.Private || t.traits.NoMentions || !notifies && !strings.Contains(message.Markdown, "@") {
		return
	}
	members, err := t.groupMembers(ctx)
	if err != nil {
		slog.Warn("a message may lack its mentions, as the chat's members could not be read", "session", t.turn.Session, "turn", t.turn.ID, "error", err)
	}
	mentions := mentionsOf(members)
	message.Mentions = markdown.MarkMentions(markdown.Parse(message.Markdown), mentions)
	if notifies && !slices.ContainsFunc(message.Mentions, func(m Mention) bool { return m.UserID == t.speaker.ID }) {
		message.Markdown = withLeadingWord("@"+t.speaker.ID, message.Markdown)
		message.Mentions = markdown.MarkMentions(markdown.Parse(message.Markdown), mentions)
	}
}

// writersIn lists those who have written in a session, and for a topic also in its group.
func writersIn(ctx context.Context, db *store.Store, session agent.SessionID) ([]agent.Speaker, error) {
	members, err := db.Members(ctx, session)
	chat, thread := session.Chat()
	if thread == "" || err != nil {
		return members, err
	}
	inGroup, err := db.Members(ctx, agent.NewSessionID(session.Platform(), chat, ""))
	return append(members, inGroup...), err
}

func (t *turnRun) groupMembers(ctx context.Context) ([]agent.Speaker, error) {
	members, err := writersIn(ctx, t.store, t.turn.Session)
	if t.origin.NotifiesSpeaker { // they may have asked before the list of members was kept
		members = append(members, t.speaker)
	}
	return members, err
}

// mentionsOf lists the words that mean a member: each id, and then each name. A name that several have means none of them.
func mentionsOf(members []agent.Speaker) []Mention {
	var byID, byName []Mention
	named := map[string]int{} // places in byName
	for _, member := range members {
		mention := Mention{Written: "@" + member.ID, UserID: member.ID, Name: PlainName(cmp.Or(member.Name, member.ID))}
		byID = append(byID, mention)
		mention.Written = "@" + mention.Name
		if i, taken := named[strings.ToLower(mention.Name)]; !taken {
			named[strings.ToLower(mention.Name)] = len(byName)
			byName = append(byName, mention)
		} else if byName[i].UserID != member.ID {
			byName[i] = Mention{Written: mention.Written}
		}
	}
	return append(byID, byName...) // of two equal words, the first counts
}

// withLeadingWord puts a word before Markdown: on its first line, unless that could start a heading, list, table or code.
func withLeadingWord(word, text string) string {
	firstLine, _, _ := strings.Cut(text, "\n")
	if strings.IndexFunc(firstLine, func(r rune) bool { return unicode.IsLetter(r) || r > unicode.MaxASCII }) == 0 && !strings.Contains(firstLine, "|") {
		return word + " " + text
	}
	return word + "\n\n" + text
}

// mentionsOthers reports whether a message must notify someone besides the speaker, to whom it
// is a reply. It then cannot take a preview's place, since an edit notifies nobody.
func (t *turnRun) mentionsOthers(message store.Outgoing) bool {
	return slices.ContainsFunc(message.Mentions, func(m Mention) bool { return m.UserID != "" && m.UserID != t.speaker.ID })
}
