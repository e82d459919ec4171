package agent

import "context"

// Action is a kind of entry in the audit trail.
type Action string

// The audited actions.
const (
	ActionActivate   Action = "activate"
	ActionDeactivate Action = "deactivate"
	ActionRegister   Action = "register"
	ActionUnregister Action = "unregister"
	ActionCall       Action = "call"
	ActionRefuse     Action = "refuse"
	ActionAsk        Action = "ask"
	ActionApprove    Action = "approve"
	ActionDeny       Action = "deny"
	ActionReset      Action = "reset"
	ActionErase      Action = "erase"
	// ActionExpire and ActionWithdraw end an approval that nobody answered, or whose turn was stopped.
	ActionExpire   Action = "expire"
	ActionWithdraw Action = "withdraw"
	// ActionRevoke takes back what someone had allowed always.
	ActionRevoke Action = "revoke"
	// ActionConnect is a call's first request to a host, which is the subject.
	ActionConnect Action = "connect"
)

// Auditor keeps the trail of who did what, where and when.
type Auditor interface {
	// Audit records an action on a subject, which is a skill or a tool. detail
	// gives a reason, and never holds a call's arguments or a user's text.
	Audit(ctx context.Context, caller Caller, action Action, subject string, detail Wording) error
}
