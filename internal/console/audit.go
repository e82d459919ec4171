package console

import (
	"fmt"
	"time"

	"skillgate/agent"
)

// What the console adds to the audit trail, besides an approval's answer.
const (
	actionSignIn   agent.Action = "sign_in"
	actionSignOut  agent.Action = "sign_out"
	actionStop     agent.Action = "stop"
	actionAdmit    agent.Action = "admit"
	actionTurnAway agent.Action = "turn_away"
	actionRetry    agent.Action = "retry"
	actionDrop     agent.Action = "drop"
	actionExport   agent.Action = "export"
	actionTest     agent.Action = "test"
)

const auditBatch = 1000

func auditPage(v *visit) error {
	chat := v.query("chat")
	entries, err := v.db().AuditBefore(v.ctx, agent.SessionID(chat), number(v.query("before")), pageSize+1)
	if err != nil {
		return err
	}
	rows, err := withTitles(v, entries, func(entry NumberedAuditEntry) agent.SessionID { return entry.Session })
	if err != nil {
		return err
	}
	names := map[string]string{}
	for _, entry := range entries {
		if _, known := names[entry.Actor]; !known {
			if names[entry.Actor], err = v.db().PersonName(v.ctx, entry.Actor); err != nil {
				return err
			}
		}
	}
	return v.render("audit", "audit", v.t("Audit"), struct {
		Chat  string
		Names map[string]string
		paged[titled[NumberedAuditEntry]]
	}{chat, names, pageOf(rows, func(last titled[NumberedAuditEntry]) string {
		return v.console.link("/audit", "chat", chat, "before", fmt.Sprint(last.Row.ID))
	})})
}

func auditCSV(v *visit) error {
	if err := v.audit("", actionExport, "audit"); err != nil {
		return err
	}
	return v.sendCSV("audit", []string{"time", "session", "actor", "action", "subject", "detail"}, func(row func(...string)) error {
		for before := int64(0); ; {
			entries, err := v.db().AuditBefore(v.ctx, agent.SessionID(v.query("chat")), before, auditBatch)
			for _, e := range entries {
				row(e.Time.In(v.console.zone).Format(time.RFC3339), string(e.Session), e.Actor, string(e.Action), e.Subject, e.Detail)
				before = e.ID
			}
			if err != nil || len(entries) < auditBatch {
				return err
			}
		}
	})
}
