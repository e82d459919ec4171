package agent

import (
	"context"
	"encoding/json"
)

// Model answers one request. It does its own retrying and falling back. When it
// fails, the loop may send trials to learn which part of the request is refused.
type Model interface {
	// Complete calls onText, which may be nil, with all the visible text so far;
	// after a retry that text starts again. It fails with ctx's error or with a
	// *ModelError. When ctx ends, the Reply's Usage.Model names who was asked.
	Complete(ctx context.Context, request Request, onText func(soFar string)) (Reply, error)
}

// NamedModel is a Model with a name. What a chat leaves out because one model
// refused it is still sent to a model of another name.
type NamedModel interface {
	Model
	Name() string
}

// Request is a well-formed conversation: it starts with a user's message, and
// every call is followed by its result.
type Request struct {
	// Session and Speaker, an id on its platform, are sent only as keyed hashes.
	Session  SessionID
	Speaker  string
	System   string
	Messages []Message
	Tools    []ToolSpec
	// Trial marks a request that may well be refused. It is not retried, and its
	// failure says nothing about the provider's health.
	Trial bool
	// Whole tells the Model not to retry without a refused picture. The caller finds that picture itself, and tells the chat.
	Whole bool
	// Discard, if set, is called with each attempt that produced output and is not the Reply,
	// such as one that broke off, so that it is counted. It may end Complete's ctx.
	Discard func(sent Request, got Reply)
}

// ToolSpec is what a model is told about a tool.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Plain asks for the schema in its simplest form, since the full one was refused.
	Plain bool
}

// Reply is a complete answer. Its Usage always names the model; the counts are
// zero when the provider reported none.
type Reply struct {
	Message
	// Cut is set when the output token limit ended the answer.
	Cut bool
	// Written counts the bytes that the model wrote, reasoning included, for an estimate where Usage has no counts.
	Written int
	// Price is that of the model that was asked, and Dollars the cost that its provider reported. Either may be nil.
	Price   *Price
	Dollars *Money
}

// FailureKind sorts failed model calls by what a person can do about them.
type FailureKind string

// The kinds of failure.
const (
	FailureAuth        FailureKind = "auth"        // the key is wrong or lacks rights
	FailureQuota       FailureKind = "quota"       // the account has no credit
	FailureRateLimit   FailureKind = "rate_limit"  // too many requests
	FailureTimeout     FailureKind = "timeout"     // no first byte, or a stalled stream
	FailureUnavailable FailureKind = "unavailable" // no connection, a 5xx or a broken stream
	FailureNotFound    FailureKind = "not_found"   // no such model or URL
	FailureTooLong     FailureKind = "too_long"    // past the context window
	FailureRejected    FailureKind = "rejected"    // the request's form or content was refused
)

// MayPass reports whether a failure of this kind tends to end by itself.
func (k FailureKind) MayPass() bool {
	return k == FailureRateLimit || k == FailureTimeout || k == FailureUnavailable
}

// ModelError is a failed model call. Cause is for the log and holds no secret.
type ModelError struct {
	Kind  FailureKind
	Cause error
	// Outage is set when a smaller request is known to be of no help: there was no
	// connection, the provider named a wait, it failed the barest request too, or
	// it accepted the request and then broke off.
	Outage bool
	// Flagged is set when the provider's usage policy forbids the request. It is never
	// sent again, whole or in parts, since the provider may close the account for that.
	Flagged bool
}

func (e *ModelError) Error() string {
	return "model call failed (" + string(e.Kind) + "): " + e.Cause.Error()
}

func (e *ModelError) Unwrap() error { return e.Cause }
