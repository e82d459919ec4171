package agent

import (
	"context"
	"time"
)

// Journal is the durable record of one turn. What it took survives a crash, and
// the turn resumes from it. Once the turn has been ended from outside, as by
// /stop, its writes fail.
type Journal interface {
	History(ctx context.Context) (History, error)
	// Append stores a message, counts its Usage, and returns its ID.
	Append(ctx context.Context, message Message) (int64, error)
	// StartCalls records the calls that are about to run, in place of the former record.
	StartCalls(ctx context.Context, callIDs []string) error
	// Verdicts returns what became of the calls that the turn has asked about.
	Verdicts(ctx context.Context) ([]Verdict, error)
	// Allowances returns what the speaker has allowed for this turn, or always in its chat.
	Allowances(ctx context.Context) ([]Allowance, error)
	// Compact replaces the messages up to and including an ID by a summary.
	Compact(ctx context.Context, summary string, through int64) error
	// Spend counts tokens that belong to no stored message, even after the turn's end.
	Spend(ctx context.Context, usage Usage) error
	Ledger
}

// History is the part of a session that the model still sees.
type History struct {
	// Summary stands for all that came before Earlier.
	Summary string
	// SummaryIsNew is set if no earlier turn has begun since an early summary was stored.
	SummaryIsNew bool
	// LastAt is when the newest of Earlier was stored. It may be zero.
	LastAt time.Time
	// Earlier holds the messages of past turns, and Current those of this one.
	Earlier, Current []Message
	// StartedCalls are what StartCalls last recorded.
	StartedCalls []string
	// Omissions are what Turn.SaveOmissions last stored.
	Omissions []Omission
}

// Decision is the state of an approval.
type Decision string

// The states of an approval.
const (
	Unasked  Decision = ""
	Approved Decision = "approved"
	Denied   Decision = "denied"
	Expired  Decision = "expired"
	// Withdrawn is an approval whose turn was stopped.
	Withdrawn Decision = "withdrawn"
)

// Verdict is what became of a call that asked.
type Verdict struct {
	CallID   string
	Decision Decision
	// AskedAdmin is set if its card asked for an admin's approval. Consented is set, for an
	// approved call, if the card asked for consent or the speaker pressed it anyway.
	AskedAdmin, Consented bool
	// LackedAdmin is set if no admin allowed it though one had to, and BySpeaker if the speaker decided it.
	LackedAdmin, BySpeaker bool
	// Asked is the consent that its card asked for, if any.
	Asked Consent
}

// Tokens are daily figures: what was spent, or caps, where zero is no cap.
type Tokens struct {
	User, Session, Total int64
}
