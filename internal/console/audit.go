package console

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// What the console adds to the audit trail, besides an approval's answer.
const (
	actionSignIn   agent.Action = "sign_in"
	actionSignOut  agent.Action = "sign_out"
	actionStop     agent.Action = "stop"
	actionAdmit    agent.Action = "admit"
	actionTurnAway agent.Action = "turn_away"
	actionBlock    agent.Action = "block"
	actionUnblock  agent.Action = "unblock"
	actionExpel    agent.Action = "revoke_admission"
	actionRetry    agent.Action = "retry"
	actionDrop     agent.Action = "drop"
	actionExport   agent.Action = "export"
	actionTest     agent.Action = "test"
)

const auditBatch = 1000

// auditActions are those that the filter offers.
var auditActions = []agent.Action{
	agent.ActionActivate, agent.ActionDeactivate, agent.ActionRegister, agent.ActionUnregister, agent.ActionCall, agent.ActionRefuse, agent.ActionConnect,
	agent.ActionAsk, agent.ActionApprove, agent.ActionDeny, agent.ActionExpire, agent.ActionWithdraw, agent.ActionRevoke, agent.ActionReset, agent.ActionErase,
	actionStop, actionAdmit, actionTurnAway, actionBlock, actionUnblock, actionExpel, actionRetry, actionDrop, actionExport, actionTest, "propose", "put_back", "link", actionSignIn, actionSignOut,
}

// auditSubject is what an entry is about. Kind is empty for a name, such as that of a tool.
type auditSubject struct{ Kind, Name string }

// subjectOf knows that operators' actions and erasures store a kind, and then an id if the kind has one: "outbox 7", "usage-2030-01".
func subjectOf(entry store.AuditEntry) auditSubject {
	switch entry.Action {
	case agent.ActionErase, actionStop, actionAdmit, actionTurnAway, actionBlock, actionUnblock, actionExpel, actionRetry, actionDrop, actionExport, actionTest:
		if i := strings.IndexAny(entry.Subject, " -"); i >= 0 {
			return auditSubject{entry.Subject[:i], entry.Subject[i+1:]}
		}
		return auditSubject{Kind: entry.Subject}
	}
	return auditSubject{Name: entry.Subject}
}

// auditFilter has a chat and a person as they were typed, and the ids that those may mean.
type auditFilter struct {
	filter
	Chat, Person string
	Action       agent.Action
	sessions     []string
	actors       []string
}

// auditFilter takes a whole id for itself alone, and anything else for a name too.
func (v *visit) auditFilter() (f auditFilter, err error) {
	if f.filter, err = v.filter(); err != nil {
		return f, err
	}
	f.Chat, f.Person, f.Action = v.typed("chat"), v.typed("person"), agent.Action(v.typed("action"))
	var chats []chatLine
	var people []personLine
	if f.Chat != "" {
		f.sessions = []string{f.Chat}
		if _, notAnID := agent.ParseSessionID(f.Chat); notAnID != nil {
			chats, err = findChats(v, filter{Query: f.Chat}, chatCursor{})
		}
	}
	if f.Person != "" && err == nil {
		f.actors = []string{f.Person}
		if _, isID := v.wholeID(f.Person); !isID {
			people, err = v.db().findPeople(v.ctx, f.Person, "", pageSize+1)
		}
	}
	if len(chats) > pageSize || len(people) > pageSize {
		return f, &refusal{http.StatusBadRequest, v.t("Too many match"), v.t("More than %d chats or people have that in their name. Type more of it.", pageSize)}
	}
	for _, chat := range chats {
		f.sessions = append(f.sessions, string(chat.Session))
	}
	for _, person := range people {
		f.actors = append(f.actors, person.Person)
	}
	return f, err
}

func (f auditFilter) pairs(more ...string) []string {
	return append(f.filter.pairs("chat", f.Chat, "person", f.Person, "action", string(f.Action)), more...)
}

// numberedAuditEntry is an entry with its place in the trail.
type numberedAuditEntry struct {
	ID int64
	store.AuditEntry
}

// auditBefore lists the entries before an id, or with 0 the newest, that pass a filter, newest first.
func (s queries) auditBefore(ctx context.Context, f auditFilter, before int64, limit int) ([]numberedAuditEntry, error) {
	since, until := f.span()
	where, args := `id < $1 AND created_at >= $3 AND created_at < $4`, []any{store.OrLast(before), limit, since, until}
	oneOf := func(column string, values ...string) {
		if len(values) > 0 {
			var list string
			list, args = parameters(args, values)
			where += ` AND ` + column + ` IN ` + list
		}
	}
	oneOf("session", f.sessions...)
	oneOf("actor", f.actors...)
	oneOf("action", strings.Fields(string(f.Action))...)
	return store.Collect(s.Browse(ctx), func(e *numberedAuditEntry) []any {
		return []any{&e.ID, store.AsTime(&e.Time), &e.Session, &e.Actor, &e.Action, &e.Subject, store.AsWording(&e.Detail)}
	}, `SELECT id, created_at, session, actor, action, subject, detail FROM audit WHERE `+where+` ORDER BY id DESC LIMIT $2`, args...)
}

func auditPage(v *visit) error {
	f, err := v.auditFilter()
	if err != nil {
		return err
	}
	entries, err := v.db().auditBefore(v.ctx, f, number(v.query("before")), pageSize+1)
	if err != nil {
		return err
	}
	rows, err := withTitles(v, entries, func(entry numberedAuditEntry) agent.SessionID { return entry.Session })
	if err != nil {
		return err
	}
	for i, row := range rows { // whoever was turned away or blocked has had no turn
		if row.Chat.Turns == 0 && row.Row.Session != "" {
			if rows[i].Chat.Title, err = v.db().ApplicantName(v.ctx, row.Row.Session); err != nil {
				return err
			}
		}
	}
	names := map[string]string{}
	for _, entry := range entries {
		if _, known := names[entry.Actor]; !known {
			if names[entry.Actor], err = v.db().personName(v.ctx, entry.Actor); err != nil {
				return err
			}
		}
	}
	return v.render("audit", "audit", v.t("Audit"), struct {
		Filter  auditFilter
		Actions []agent.Action
		CSV     string
		Names   map[string]string
		paged[titled[numberedAuditEntry]]
	}{f, auditActions, v.console.link("/audit.csv", f.pairs()...), names, pageOf(rows, func(last titled[numberedAuditEntry]) string {
		return v.console.link("/audit", f.pairs("before", fmt.Sprint(last.Row.ID))...)
	})})
}

func auditCSV(v *visit) error {
	f, err := v.auditFilter()
	if err != nil {
		return err
	}
	if err := v.audit("", actionExport, "audit"); err != nil {
		return err
	}
	return v.sendCSV("audit", []string{"time", "session", "actor", "action", "subject", "detail"}, func(row func(...string)) error {
		for before := int64(0); ; {
			entries, err := v.db().auditBefore(v.ctx, f, before, auditBatch)
			for _, e := range entries {
				row(e.Time.In(v.console.zone).Format(time.RFC3339), string(e.Session), e.Actor, string(e.Action), e.Subject, e.Detail.En)
				before = e.ID
			}
			if err != nil || len(entries) < auditBatch {
				return err
			}
		}
	})
}
