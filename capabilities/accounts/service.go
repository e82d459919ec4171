// Package accounts keeps people's accounts at other services, and the bot's own: it sends
// the sign-in links, stores tokens encrypted, and refreshes them. What a service's
// protocol needs is in a Flow.
package accounts

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
)

// botOwner owns the account of a service that is Shared.
const botOwner = "bot"

// Service is something that accounts are connected to.
type Service struct {
	// Name is what /connect takes.
	Name string
	// Audience says where the tokens may go, such as a server's address or an app's
	// id. Accounts that were connected under another count as not connected.
	Audience string
	// Shared means one account for everyone, which an admin connects.
	Shared bool
	// Platform, if set, is the only one whose people may connect, beside the operator.
	Platform agent.Platform
	// Groups are the tool groups that use it. Whoever may use none of them cannot connect.
	Groups []string
	// Flow is a codeFlow or a DeviceFlow.
	Flow Flow
}

// Flow is a service's way of signing in. Its errors are logged and may be shown to the
// person, so they hold no secret. It keeps nothing between calls: each may be on another node.
type Flow interface {
	// Begin makes a link.
	Begin(ctx context.Context, start Start) (Link, error)
	// Refresh trades the refresh token. It fails with ErrRevoked if that will never work
	// again. An empty Refresh or Data in its result keeps the former.
	Refresh(ctx context.Context, former Token) (Token, error)
}

// codeFlow ends when the browser comes back to the callback.
type codeFlow interface {
	Flow
	// Exchange trades the code in the callback's query. data is the Link's.
	Exchange(ctx context.Context, data json.RawMessage, query url.Values) (Token, error)
}

// DeviceFlow ends when the service, asked again and again, says that the person agreed.
type DeviceFlow interface {
	Flow
	// Poll fails with ErrPending or ErrSlowDown to be asked again. Any other error ends
	// the sign-in, and the person is told. It should check that asker is who agreed.
	Poll(ctx context.Context, asker agent.Speaker, data json.RawMessage) (Token, error)
}

// Start is what a link is made from.
type Start struct {
	// State and RedirectURL go into a codeFlow's link.
	State, RedirectURL string
	// Hint is what was passed to Invite, such as the scopes that a call lacked.
	Hint string
	// Former is the Data of the account that the new one would replace, or nil.
	Former json.RawMessage
}

// Link is where a person signs in.
type Link struct {
	URL string
	// Data is stored encrypted until the sign-in ends.
	Data json.RawMessage
	// Lifetime, if set, shortens the usual ten minutes.
	Lifetime time.Duration
	// PollEvery is a DeviceFlow's interval. Zero is five seconds.
	PollEvery time.Duration
}

// Token is an account's secret. Its JSON, encrypted, is a stored format.
type Token struct {
	Access  string `json:"access"`
	Refresh string `json:"refresh,omitempty"`
	// Expiry is that of Access, or zero if it is unknown.
	Expiry time.Time `json:"expiry,omitzero"`
	// Data is the Flow's own, such as what it needs for a refresh.
	Data json.RawMessage `json:"data,omitempty"`
}

// The errors that say what comes next.
var (
	// ErrNotConnected calls for Invite.
	ErrNotConnected = errors.New("no account is connected")
	ErrRevoked      = errors.New("the account was revoked or has expired")
	ErrPending      = errors.New("the person has not agreed yet")
	ErrSlowDown     = errors.New("the service wants to be asked less often")
)

// SetupError is a Flow's failure that only the operator can mend. Its text says how.
type SetupError string

func (e SetupError) Error() string { return string(e) }

// holderOf names who is speaking, such as "tg:42". It is empty for someone who can have
// no account: an anonymous admin or a channel, whose id is a chat's, and a turn that is nobody's.
func holderOf(caller agent.Caller) string {
	switch id := caller.Speaker.ID; {
	case caller.Operator || id == agent.OperatorID:
		return string(known.Terminal) + ":" + agent.OperatorID
	case id == "" || strings.HasPrefix(id, "-") || strings.HasPrefix(id, "@"):
		return ""
	default:
		return agent.PersonOf(caller.Session, caller.Speaker)
	}
}

// ownerFor names whose account a caller's calls use, or is empty.
func (s Service) ownerFor(caller agent.Caller) string {
	if s.Shared {
		return botOwner
	}
	return holderOf(caller)
}
