package store

import (
	"context"

	"skillgate/agent"
)

// Allowance is something that a person has allowed always, in one chat.
type Allowance struct {
	ID     int64  `json:"id"`
	Person string `json:"person"`
	agent.Allowance
}

const allowanceColumns = `id, person, reason, subject`

func allowanceFields(a *Allowance) []any { return []any{&a.ID, &a.Person, &a.Reason, &a.Subject} }

// Allowances returns what the speaker has allowed for this turn, or always in its chat.
func (turn *Turn) Allowances(ctx context.Context) ([]agent.Allowance, error) {
	return Collect(turn.store.Read(ctx), func(a *agent.Allowance) []any { return []any{&a.Reason, &a.Subject} },
		`SELECT reason, subject FROM allowances WHERE session = $1 AND person = $2 AND turn_id IN (0, $3)`,
		turn.Session, agent.PersonOf(turn.Session, turn.Speaker), turn.ID)
}

// allow stores what consent to a call allows besides that call.
func (t *Tx) allow(call Approval, scope agent.Scope) error {
	allowances, scope := call.Consent.Allowances(call.Tool, scope)
	turnID := call.TurnID
	if scope == agent.Always {
		turnID = 0
	}
	for _, allowance := range allowances {
		err := t.Exec(`INSERT INTO allowances (session, person, turn_id, reason, subject) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			call.Session, agent.PersonOf(call.Session, call.Speaker), turnID, allowance.Reason, allowance.Subject)
		if err != nil {
			return err
		}
	}
	return nil
}

// ownAllowances is the SQL condition for the lasting allowances of the person $2 in the session $1. With $3, for an admin, it also
// covers those of outside systems and of the operator, for whom admins answer.
const ownAllowances = `session = $1 AND turn_id = 0 AND (person = $2 OR $3 AND person LIKE '%:@%')`

// ListAllowances returns the allowances that a caller may see and revoke, oldest first.
func (s *Store) ListAllowances(ctx context.Context, caller agent.Caller) ([]Allowance, error) {
	return Collect(s.Read(ctx), allowanceFields, `SELECT `+allowanceColumns+` FROM allowances WHERE `+ownAllowances+` ORDER BY id`,
		caller.Session, agent.PersonOf(caller.Session, caller.Speaker), caller.Speaker.Admin)
}

// RevokeAllowance reports whether ListAllowances had this allowance.
func (s *Store) RevokeAllowance(ctx context.Context, caller agent.Caller, id int64) (revoked bool, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		var gone agent.Allowance
		revoked, err = Found(t.Row(`DELETE FROM allowances WHERE `+ownAllowances+` AND id = $4 RETURNING reason, subject`,
			caller.Session, agent.PersonOf(caller.Session, caller.Speaker), caller.Speaker.Admin, id).Scan(&gone.Reason, &gone.Subject))
		if !revoked {
			return err
		}
		return t.Audit(caller, agent.ActionRevoke, gone.Subject, agent.Wording{En: string(gone.Reason)})
	})
	return revoked, err
}
