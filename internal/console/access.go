package console

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
)

// accessForm asks for a chat and a person, and suggests some.
type accessForm struct {
	Chat, Person string
	Chats        []chatLine
	People       []personLine
}

// accessView is what one person has in one chat.
type accessView struct {
	Form accessForm
	// Fault says why the form has no answer, and Choices what it may have meant.
	Fault   string
	Choices []choice

	Chat   chatLine
	Person personLine
	// Unknown is set for an id that the bot has never seen.
	Unknown         bool
	Admin, Admitted bool
	Skills          []capabilities.SkillStatus
	Tools           []toolAccess
}

type choice struct{ ID, Name, Link string }

// toolAccess is the tools of a group that are open, or closed, for the same reason.
type toolAccess struct {
	Group string
	Why   agent.Wording
	Open  bool
	Tools []capabilities.ToolStatus
}

// accessPage gives a verdict only once it knows which chat and which person are meant.
func accessPage(v *visit) (err error) {
	page := accessView{Form: accessForm{Chat: v.typed("chat"), Person: v.typed("person")}}
	if page.Form.Chats, err = v.db().chatsAfter(v.ctx, filter{}, chatCursor{}, pageSize); err != nil {
		return err
	}
	for _, step := range []func(*visit) error{page.findChat, page.findPerson, page.judge} {
		if err := step(v); err != nil {
			return err
		}
		if page.Fault != "" {
			break
		}
	}
	return v.render("access", "skills", v.t("Who may use what"), page)
}

// findChat takes an id, or words that only one chat's title has.
func (page *accessView) findChat(v *visit) error {
	if session, err := v.ops.FindSession(v.ctx, page.Form.Chat); err == nil {
		return page.readChat(v, session)
	}
	var chats []chatLine
	if page.Form.Chat != "" {
		var err error
		if chats, err = findChats(v, filter{Query: page.Form.Chat}, chatCursor{}); err != nil {
			return err
		}
	}
	switch {
	case len(chats) == 0:
		page.Fault = v.t("No such chat. Give a chat's id, such as tg::-100123, or its title.")
	case len(chats) == 1 && strings.Contains(fold(chats[0].Title), fold(page.Form.Chat)):
		page.Chat = chats[0]
	default:
		page.Fault = v.t("Which chat is meant?")
		for _, chat := range chats[:min(len(chats), pageSize)] {
			id := string(chat.Session)
			page.Choices = append(page.Choices, choice{id, chat.Title, v.console.link("/skills/access", "chat", id, "person", page.Form.Person)})
		}
	}
	return nil
}

// readChat knows a chat by its turns, or else by its request to be let in. Of any other it cannot tell even whether it is a group.
func (page *accessView) readChat(v *visit, session agent.SessionID) (err error) {
	var known bool
	if page.Chat, known, err = v.db().chatLineOf(v.ctx, session); known || err != nil {
		return err
	}
	pairings, err := v.ops.Store.Pairings(v.ctx)
	i := slices.IndexFunc(pairings, func(p store.Pairing) bool { return p.Session == session })
	if i < 0 {
		page.Fault = v.t("No such chat: the bot has had no turn in %s, and it has not asked to be let in.", session)
		return err
	}
	if page.Chat.Private = !pairings[i].Group; page.Chat.Private {
		page.Form.People = []personLine{{Person: agent.PersonOf(session, pairings[i].Person), Name: pairings[i].Person.Name}}
	}
	return nil
}

// findPerson takes an id, or a name that only one person has: in the chat, or else on its platform.
// Nothing means the chat's first member, or else someone with no rights of their own.
func (page *accessView) findPerson(v *visit) error {
	members, err := v.db().peopleIn(v.ctx, page.Chat.Session)
	if err != nil {
		return err
	}
	members = append(members, page.Form.People...)
	page.Form.People = members[:min(len(members), pageSize)]
	typed, prefix := page.Form.Person, string(page.Chat.Session.Platform())+":"
	if typed == "" {
		if len(members) > 0 {
			page.Person, page.Form.Person = members[0], members[0].Person
		}
		return nil
	}
	id, isID := v.wholeID(typed)
	if isID {
		if typed = id.String(); !strings.HasPrefix(typed, prefix) {
			page.Fault = v.t("Give a person of the chat's own platform, such as tg:42.")
			return nil
		}
	}
	if i := slices.IndexFunc(members, func(p personLine) bool { return p.Person == typed || p.Person == prefix+typed }); i >= 0 {
		page.Person = members[i]
		return nil
	}
	found, err := v.db().findPeople(v.ctx, typed, prefix, pageSize)
	// An id names one person, whatever others call themselves.
	found = slices.DeleteFunc(found, func(p personLine) bool {
		return !strings.HasPrefix(p.Person, prefix) || isID && p.Person != typed
	})
	isMember := func(p personLine) bool {
		return slices.ContainsFunc(members, func(member personLine) bool { return member.Person == p.Person })
	}
	if slices.ContainsFunc(found, isMember) {
		found = slices.DeleteFunc(found, func(p personLine) bool { return !isMember(p) })
	}
	switch {
	case len(found) > 1:
		page.Fault = v.t("Which person is meant?")
		for _, p := range found {
			page.Choices = append(page.Choices, choice{p.Person, p.Name, v.console.link("/skills/access", "chat", string(page.Chat.Session), "person", p.Person)})
		}
	case len(found) == 0 && !isID:
		page.Fault = v.t("No such person. For someone who has not written to the bot, give their whole id, such as tg:42.")
	case page.Chat.Private && len(members) > 0 && (len(found) == 0 || !isMember(found[0])):
		page.Fault = v.t("This is someone else's private chat, in which they cannot write.")
	case len(found) == 0:
		page.Person, page.Unknown = personLine{Person: typed}, true
	default:
		page.Person = found[0]
	}
	return err
}

// judge asks those who decide in a real turn: the runtime and the gate.
func (page *accessView) judge(v *visit) error {
	session, private := page.Chat.Session, page.Chat.Private
	if _, served := v.console.node().Platforms[session.Platform()]; !served && session.Platform() != known.Terminal {
		page.Fault = v.t("This chat's platform, %s, is not on in this node's config.", session.Platform())
		return nil
	}
	_, user, _ := strings.Cut(page.Person.Person, ":")
	speaker, admitted, err := v.console.runtime().Standing(v.ctx, session, private, user)
	if err != nil {
		return err
	}
	if session.Platform() == known.Terminal { // which `skillgate chat` serves, for the operator alone
		speaker.Admin, admitted = true, true
	}
	page.Admin, page.Admitted = speaker.Admin, admitted
	caller := agent.Caller{Session: session, Speaker: speaker, Private: private, OneToOne: private}
	page.Skills, err = v.console.gate.ExplainSkills(v.ctx, caller)
	for i, skill := range page.Skills {
		if skill.OutOfScope {
			page.Skills[i].Why = v.whyOutOfScope(session, skill.ID)
		}
	}
	tools, toolsErr := v.console.gate.Explain(v.ctx, caller)
	for _, open := range []bool{true, false} {
		for _, tool := range tools {
			if tool.Visible == open {
				page.addTool(v, tool)
			}
		}
	}
	return errors.Join(err, toolsErr)
}

func (page *accessView) addTool(v *visit, tool capabilities.ToolStatus) {
	if tool.OutOfScope != "" {
		tool.Why = v.whyOutOfScope(page.Chat.Session, tool.OutOfScope)
	}
	i := slices.IndexFunc(page.Tools, func(row toolAccess) bool { return row.Group == tool.Group && row.Why == tool.Why })
	if i < 0 {
		i, page.Tools = len(page.Tools), append(page.Tools, toolAccess{Group: tool.Group, Why: tool.Why, Open: tool.Visible})
	}
	page.Tools[i].Tools = append(page.Tools[i].Tools, tool)
}

// whyOutOfScope names the key of the config that keeps a skill out of a chat, in the visitor's language alone.
func (v *visit) whyOutOfScope(session agent.SessionID, skill string) agent.Wording {
	c := v.ops.Config
	i := slices.IndexFunc(c.Profiles, func(p config.Profile) bool { return p.Covers(string(session)) })
	switch {
	case i < 0:
		return agent.Wording{En: v.t("the skill %s is in skills.profile_only, and this chat has no profile", skill)}
	case c.HasSkill(config.Profile{}, skill):
		return agent.Wording{En: v.t("this chat's profile leaves the skill %s out of %s", skill, fmt.Sprintf("profiles[%d].skills", i))}
	}
	return agent.Wording{En: v.t("the skill %s is in skills.profile_only, and this chat's profile does not name it in %s", skill, fmt.Sprintf("profiles[%d].skills", i))}
}
