package accounts

import (
	"errors"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var data = store.Data{
	Tables: []store.Table{
		// The bot's own account outlives the person who connected it.
		{Name: "accounts", Person: "owner", Outlives: "owner NOT LIKE '%:%'"},
		{Name: "sign_ins", Person: "person"},
	},
	Title: phrase.Phrase{En: "Connected accounts", Zh: "已连接的账号"}, Unit: "connected account(s)",
	Count: func(q store.Queries, h store.PersonSummary, _ store.Scope) (n int, err error) {
		err = q.Row(`SELECT COUNT(*) FROM accounts WHERE owner = $1`, h.Person.String()).Scan(&n)
		return n, err
	},
	ExportSession: func(q store.Queries, session agent.SessionID) (store.Sections, error) {
		sections, accounts, err := export(q, "session", "session", string(session))
		if accounts == 0 {
			delete(sections, "accounts")
		}
		return sections, err
	},
	ExportPerson: func(q store.Queries, h store.PersonSummary) (store.Sections, error) {
		sections, _, err := export(q, "owner", "person", h.Person.String())
		return sections, err
	},
}

// export reads the accounts and the sign-ins that have a value in a column of each, and counts the accounts.
func export(q store.Queries, accountColumn, signInColumn, value string) (store.Sections, int, error) {
	accounts, accountsErr := store.Collect(q, accountFields, `SELECT `+accountColumns+` FROM accounts WHERE `+accountColumn+` = $1 ORDER BY id`, value)
	signIns, signInsErr := store.Collect(q, signInFields, `SELECT `+signInColumns+` FROM sign_ins WHERE `+signInColumn+` = $1 ORDER BY id`, value)
	sections := store.Sections{"accounts": accounts}
	if len(signIns) > 0 {
		sections["sign_ins"] = signIns
	}
	return sections, len(accounts), errors.Join(accountsErr, signInsErr)
}
