package console

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/bots/webchat"
	"skillgate/internal/store"
)

const (
	turnsPerPage  = 10
	maxQueryRunes = 200
	// sideFiles is how many files are named beside a transcript.
	sideFiles = 8
)

func chatsPage(v *visit) error {
	f, err := v.filter()
	if err != nil {
		return err
	}
	chats, err := findChats(v, f, chatCursor{number(v.query("at")), agent.SessionID(v.query("after"))})
	if err != nil {
		return err
	}
	page := struct {
		Filter filter
		paged[chatRow]
	}{Filter: f}
	// A chat opens on the turns for which it is listed. The words were about its names.
	ofTurns := filter{Failed: f.Failed, From: f.From, To: f.To}
	page.paged = pageOf(v.chatRows(chats, ofTurns), func(last chatRow) string {
		return v.console.link("/chats", f.pairs("at", fmt.Sprint(last.LastTurn.UnixMilli()), "after", string(last.Session))...)
	})
	return v.render("chats", "chats", v.t("Chats"), page)
}

// chatRow is a chat in a table, with the address of its turns.
type chatRow struct {
	chatLine
	Link string
}

func (v *visit) chatRows(chats []chatLine, f filter) (rows []chatRow) {
	for _, chat := range chats {
		rows = append(rows, chatRow{chat, v.console.link(chatPath(chat.Session), f.pairs()...)})
	}
	return rows
}

func findChats(v *visit, f filter, after chatCursor) (chats []chatLine, err error) {
	if f.Query == "" {
		return v.db().chatsAfter(v.ctx, f, after, pageSize+1)
	}
	sessions, err := v.console.directory.search(v.ctx, v.db(), f, after, pageSize+1)
	for _, session := range sessions {
		line, _, err := v.db().chatLineOf(v.ctx, session)
		if err != nil {
			return nil, err
		}
		chats = append(chats, line)
	}
	return chats, err
}

// chat returns the chat that the path names, if it holds anything.
func (v *visit) chat() (chatLine, error) {
	session, err := agent.ParseSessionID(v.r.PathValue("session"))
	if err != nil {
		return chatLine{}, v.notFound()
	}
	if session, err = v.ops.Store.Original(v.ctx, session); err != nil {
		return chatLine{}, err
	}
	line, known, err := v.db().chatLineOf(v.ctx, session)
	if chat, _ := session.Chat(); session.Platform() == webchat.Platform && chat == webchat.UserOf(v.operator) {
		known = true // the chat page links to it from the start
	}
	if !known && err == nil {
		if known, err = v.ops.Store.HasSession(v.ctx, session); !known && err == nil {
			err = v.notFound()
		}
	}
	return line, err
}

func chatTitle(chat chatLine) string { return cmp.Or(chat.Title, string(chat.Session)) }

type chatView struct {
	chatLine
	Filter filter
	// Timeline is newest first. Newest says that no later turn is on another page.
	Timeline     []turnView
	Newest       bool
	Older        string
	Skills       []skills.Status
	Listings     []store.Listing
	Members      []personLine
	MoreMembers  int
	Files        []fileLine
	HasMoreFiles bool
}

func chatPage(v *visit) error {
	chat, err := v.chat()
	if err != nil {
		return err
	}
	before := number(v.query("before"))
	page := chatView{chatLine: chat}
	if page.Filter, err = v.filter(); err != nil {
		return err
	}
	names, err := page.readSide(v)
	if err != nil {
		return err
	}
	var more bool
	if page.Filter.IsSet() {
		more, err = page.addMatches(v, names, before)
	} else {
		page.Newest = before == 0
		more, err = page.addTurns(v, names, before, turnsPerPage)
	}
	if err != nil {
		return err
	}
	if more && len(page.Timeline) > 0 {
		page.Older = v.console.link(chatPath(chat.Session), page.Filter.pairs("before", fmt.Sprint(page.Timeline[len(page.Timeline)-1].ID))...)
	}
	page.Timeline = underParents(page.Timeline)
	return v.render("chat", "chats", chatTitle(chat), page)
}

// addTurns adds the turns before an id to the timeline, and reports whether there are older ones.
func (page *chatView) addTurns(v *visit, names map[string]string, before int64, limit int) (more bool, err error) {
	turns, err := v.ops.Store.TurnsBefore(v.ctx, page.Session, before, limit)
	if err != nil {
		return false, err
	}
	for _, event := range turns.Events { // an admin who decides need not be a member
		if _, known := names[event.Actor]; !known {
			if names[event.Actor], err = v.db().personName(v.ctx, event.Actor); err != nil {
				return false, err
			}
		}
	}
	views := newTimeline(page.Session, turns, names)
	err = v.db().markTurns(v.ctx, page.Session, views)
	page.Timeline = append(page.Timeline, views...)
	return turns.More, err
}

// addMatches is addTurns for those that pass the filter.
func (page *chatView) addMatches(v *visit, names map[string]string, before int64) (more bool, err error) {
	ids, err := v.db().matchingTurns(v.ctx, page.Session, page.Filter, before, turnsPerPage+1)
	for i := 0; err == nil && i < min(len(ids), turnsPerPage); i++ {
		_, err = page.addTurns(v, names, ids[i]+1, 1)
	}
	return len(ids) > turnsPerPage, err
}

// readSide reads what the chat keeps besides its turns. It returns the members' names by person.
func (page *chatView) readSide(v *visit) (names map[string]string, err error) {
	db, session := v.ops.Store, page.Session
	all, skillsErr := v.console.gate.Skills(v.ctx, agent.Caller{Session: session, Operator: true})
	for _, skill := range all {
		if skill.State != skills.Off {
			page.Skills = append(page.Skills, skill)
		}
	}
	members, membersErr := v.db().peopleIn(v.ctx, session)
	names, page.Members, page.MoreMembers = map[string]string{}, members[:min(len(members), pageSize)], max(0, len(members)-pageSize)
	for _, member := range members {
		names[member.Person] = member.Name
	}
	var listingsErr error
	reader := agent.Caller{Session: session, Private: page.Private}
	if page.Private && len(members) > 0 { // a person's own things are shown with their private chat
		_, reader.Speaker.ID, _ = strings.Cut(members[0].Person, ":")
	}
	reader.Speaker.Language = cmp.Or(v.preference("lang", "en", "zh"), v.defaultLanguage())
	page.Listings, listingsErr = db.Listings(v.ctx, reader)
	page.Files, page.HasMoreFiles, err = listFiles(v, session, 0, sideFiles)
	return names, errors.Join(skillsErr, membersErr, listingsErr, err)
}

// stopTurn names the turn, so that a page which is out of date stops no later one.
func stopTurn(v *visit) error {
	chat, err := v.chat()
	if err != nil {
		return err
	}
	turn := number(v.query("turn"))
	stopped, err := v.console.runtime().StopTurn(v.ctx, chat.Session, turn, v.operator)
	if !stopped {
		return cmp.Or(err, v.tooLate())
	}
	if err := v.audit(chat.Session, actionStop, fmt.Sprint("turn ", turn)); err != nil {
		return err
	}
	return v.acted(chatPath(chat.Session), v.t("The turn in %s was stopped.", chatTitle(chat)))
}

func exportChat(v *visit) error {
	chat, err := v.chat()
	if err != nil {
		return err
	}
	v.takeTime()
	export, err := v.ops.ExportSession(v.ctx, chat.Session)
	if err != nil {
		return err
	}
	if err := v.audit(chat.Session, actionExport, "chat"); err != nil {
		return err
	}
	return v.sendJSON(string(chat.Session), export)
}
