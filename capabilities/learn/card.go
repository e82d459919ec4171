package learn

import (
	"fmt"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/setup/install"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	// A review of up to maxCardBytes shares one message with its buttons. Past maxInlineBytes it is a file.
	maxCardBytes   = 3000
	maxInlineBytes = 12000
	// maxNamed is how many names a remark lists.
	maxNamed = 10
)

// The words after /proposals.
const (
	verbShow     = "show"
	verbAllow    = "allow"
	verbAllowAll = "all"
	verbDeny     = "deny"
	verbChanges  = "changes"
	verbPutBack  = "back"
)

// announcements show a new proposal to its chat and, unless it is an admin's, to each admin in private.
func (l *learner) announcements(caller agent.Caller, p proposal, files install.Contents) []store.Outgoing {
	language := p.Speaker.Language
	adminIsThere := caller.Speaker.Admin && (caller.Speaker.ID != agent.OperatorID || caller.OperatorsChat)
	inChat := store.Outgoing{Session: p.Session, Origin: store.Origin{Speaker: p.Speaker.ID, Language: language}}
	messages := l.card(p, files, inChat, adminIsThere || !caller.OneToOne)
	if adminIsThere {
		return messages
	}
	for _, admin := range l.admins(p.Session) {
		// Erasing a chat finds its questions to the admins by this kind, and by the heading.
		private := store.Outgoing{
			Session: agent.NewSessionID(p.Session.Platform(), admin, ""), To: store.Address{Chat: admin, Private: true},
			Kind: string(bots.KindQuestion), Origin: store.Origin{Language: language},
		}
		messages = append(messages, l.card(p, files, private, true)...)
	}
	return messages
}

// card returns copies of blank that show all of a proposal. The last has the buttons.
func (l *learner) card(p proposal, files install.Contents, blank store.Outgoing, forAdmins bool) (messages []store.Outgoing) {
	language := blank.Origin.Language
	heading := p.heading(language)
	add := func(markdown, name string, content []byte) {
		message := blank
		message.Markdown, message.File, message.Content = markdown, name, content
		messages = append(messages, message)
	}
	for _, name := range p.attached() {
		file, _ := files.Find(name)
		add(heading+"\n\n"+phrase.Code(name), path.Base(name), file.Content)
	}
	var passages []string
	for _, passage := range p.passages(language) {
		if passages = append(passages, phrase.Code(passage.Title)); passage.Text != "" {
			passages = append(passages, phrase.Block(passage.Text))
		}
	}
	text := strings.Join(passages, "\n\n")
	ending := p.remarks(language, phrase.Code)
	until := p.ExpiresAt.In(l.config.Load().Location()).Format("2006-01-02 15:04 MST")
	switch {
	case forAdmins:
		ending = append(ending, adminDecides.In(language, until, p.ID, p.ID, p.ID))
	case len(l.admins(p.Session)) == 0:
		ending = append(ending, waitsInConsole.In(language, until))
	default:
		ending = append(ending, waitsForAdmin.In(language, until))
	}
	switch last := strings.Join(ending, "\n\n"); {
	case len(text)+len(last) <= maxCardBytes:
		add(heading+"\n\n"+text+"\n\n"+last, "", nil)
	case len(text) <= maxInlineBytes:
		add(heading+"\n\n"+text, "", nil)
		add(heading+" "+readAbove.In(language)+"\n\n"+last, "", nil)
	default:
		add(heading, p.SkillID+"-proposal.txt", []byte(text+"\n"))
		add(heading+" "+readAbove.In(language)+"\n\n"+last, "", nil)
	}
	buttons := []store.Button{button(withdrawLabel.In(language), verbDeny, p.ID)}
	if forAdmins {
		buttons = nil
		for _, choice := range choices(language) {
			buttons = append(buttons, button(choice.Label, choice.Name, p.ID))
		}
	}
	messages[len(messages)-1].Buttons = buttons
	return messages
}

// heading names the proposer and the session as code, which is how erasing either finds a message.
func (p proposal) heading(language string) string {
	sentence := proposesChange
	if p.OwnDigest == "" && p.SharedDigest == "" {
		sentence = proposesSkill
	}
	return sentence.In(language, p.ID, phrase.Code(bots.Label(p.Speaker)), phrase.Code(string(p.Session)), phrase.Code(p.SkillID))
}

func button(label, verb string, id int64) store.Button {
	return store.Button{Label: label, Command: fmt.Sprint("/proposals ", verb, " ", id)}
}
