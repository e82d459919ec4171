package agent

import (
	"context"
	"encoding/json"
)

// Toolbox decides what a caller sees and may call. Its errors mean that it
// could not decide, as when the store is away; the turn is then tried again.
type Toolbox interface {
	// Offer is asked before every model call. While nothing changes, it returns
	// the same bytes in the same order, so providers' caches hold.
	Offer(ctx context.Context, caller Caller) (Offer, error)
	// Admit judges one call at the moment it is made.
	Admit(ctx context.Context, caller Caller, call ToolCall) (Admission, error)
	Screen
}

// Offer is the caller's part of a request.
type Offer struct {
	// Prompt follows the operator's instructions in the system prompt.
	Prompt string
	Tools  []ToolSpec
	// Skills says which of the above came with each active skill, in order of activation.
	Skills []ActiveSkill
	Notes  []Note
	// Grants says why each skill is in force, for the Step that is stored.
	Grants []Grant
	// ClosedCalls name the model's calls that activated skills which have been closed as idle.
	ClosedCalls []string
	// CloseIdle is set if some skills have gone unused. The loop calls it when the provider's
	// cache is lost anyway, or at a turn's start if IdleOverdue is set or waiting has come to cost more.
	CloseIdle   func(ctx context.Context) error
	IdleOverdue bool
	// IdleBytes is what those skills have added to the turns since their last use.
	IdleBytes int
}

// ActiveSkill is what one skill adds to an Offer. A request may leave it out.
type ActiveSkill struct {
	ID string
	// Prompt is the skill's document, exactly as it stands in Offer.Prompt.
	Prompt string
	// Tools names the tools that the skill opens, and FirstOpens those that no skill before it does.
	Tools, FirstOpens []string
	// CallID names the model's call that activated the skill. While a request has that call, the document follows it.
	CallID string
}

// Admission is a Toolbox's verdict: either Refusal or Run is set.
type Admission struct {
	// Group names the tool's group, or is empty for an unknown tool.
	Group string
	// Refusal is the failed result of a call that is hidden, forbidden or invalid.
	Refusal json.RawMessage
	// Run carries the call out and returns its result. It never panics.
	Run func(ctx context.Context) Result
	// NeedsApproval holds Run back until an admin allows this call.
	NeedsApproval bool
	// Consent, if set, holds Run back until the person who asked allows this call.
	Consent *Consent
	// Repeatable allows running again when a crash hid the first outcome.
	Repeatable bool
	// ReadOnly lets the call run side by side with others that change nothing.
	ReadOnly bool
	// Quotes is stored with the result.
	Quotes Quotes
}

// Result is what a call gave.
type Result struct {
	// JSON is one object with "ok". It names the files that the call saved.
	JSON json.RawMessage
	// Images are pictures in the session's sandbox, for a model that has vision.
	Images []Image
	// OwnWords marks a result that brings no outside text.
	OwnWords bool
	// FollowedLink is set if the call requested a link from outside text.
	FollowedLink bool
	// Opened are the sources whose saved files the call opened.
	Opened []Source
	// Message.ReadBack sets these, so that the result has the marks of its original and is erased with it.
	Repeats  Piece
	Original *Message
}

// FailedResult words a tool result that is not ok.
func FailedResult(message string) json.RawMessage {
	result, _ := json.Marshal(struct { // a bool and a string always encode
		OK    bool   `json:"ok"`
		Error string `json:"error"`
	}{Error: message})
	return result
}

// Succeeded reports whether a tool result says ok.
func Succeeded(result json.RawMessage) bool {
	var head struct {
		OK bool `json:"ok"`
	}
	return json.Unmarshal(result, &head) == nil && head.OK
}
