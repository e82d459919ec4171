package bots

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/format/markdown"
	"skillgate/internal/store"
)

// Address is a place in a chat, in the platform's own ids.
type Address struct {
	// Chat may also be a user's id, to reach that person's private chat.
	Chat string
	// Thread is a forum topic or thread, which is a session of its own.
	Thread string
	// Message is the message that arrived, or is being answered. It may be empty.
	Message string
	// Private marks a one-to-one chat. It is false when that is not known.
	Private bool
}

// MessageRef points at a message of the bot's that can be replaced. Only the
// adapter that made it can read it.
type MessageRef string

// Inbound is a person's message or press of a button. Adapters drop what other bots write.
type Inbound struct {
	// ID is unique on the platform, and the same for every redelivery.
	ID string
	// Edited marks a new version of the message with this ID. It replaces that one
	// while it waits, and never starts a turn.
	Edited bool
	// From has the platform's language tag, such as "zh-hans", if it tells one.
	From agent.Speaker
	At   Address
	// ChatTitle is a group's name, untrusted. It may be empty.
	ChatTitle string
	// Topic is the name of At.Thread, untrusted, where the message tells it.
	Topic string
	// SentAt orders waiting messages where the platform delivers them out of
	// order. Leave it zero where arrival order is right.
	SentAt time.Time
	// WrittenAt is the platform's own date of the message, where SentAt is left zero.
	WrittenAt time.Time
	// Text has the bot's own mention removed, also from "/command@bot", and other
	// mentions as names. Stickers are described in [brackets]; see also NotUnderstood.
	Text        string
	Quote       Quote
	Attachments []Attachment
	// Addressed is true in a private chat, and in a group for a command, a press,
	// a mention of the bot or a reply to it. Other messages count as the rest of
	// one that had MoreLikely, or else are kept where the bot listens.
	Addressed bool
	// MoreLikely marks an album's item or a paste that the client may have cut.
	// The turn waits a moment for the rest.
	MoreLikely bool
	// Forwarded marks words that the sender passed on. They count as addressed
	// within a second of the sender's own message to the bot.
	Forwarded bool
	// RepeatsBot is set if the quoted or forwarded words are the bot's own.
	RepeatsBot bool
	// Pressed is the message whose button was pressed. Text is then that button's Command.
	Pressed MessageRef
}

// Quote is the message that another one replies to.
type Quote struct {
	Author string
	Text   string
	// ID is that of the quoted message, where Receiver.Recall may be told of it.
	ID string
}

// AttachmentKind says what the agent does with a file besides saving it.
type AttachmentKind string

// The kinds of attachment.
const (
	AttachedPhoto AttachmentKind = "photo" // shown to the model
	AttachedVoice AttachmentKind = "voice" // transcribed
	AttachedFile  AttachmentKind = "file"
)

// Attachment is a file that is still with the platform.
type Attachment struct {
	Kind AttachmentKind
	// Ref is what Fetch needs. It is stored, and holds no secret.
	Ref string
	// Name is the sender's file name, untrusted; or a made-up one with the right ending.
	Name string
	// PostedBy is set for a file that came with the Quote: the id of the person who posted that.
	PostedBy string
}

// OutboundKind says what a message means to the one who asked.
type OutboundKind string

// The kinds of outbound message.
const (
	KindAnswer   OutboundKind = "answer"   // ends a turn or a command
	KindFailure  OutboundKind = "failure"  // ends a turn that has no answer
	KindQuestion OutboundKind = "question" // asks for an approval
	KindNotice   OutboundKind = "notice"   // anything else, files included
)

// Outbound is a message of the bot's. An adapter sends it in as many parts as it needs.
type Outbound struct {
	// Key is unique to the message and the same for every attempt: 32 characters at most.
	Key  string
	Kind OutboundKind
	To   Address
	// Markdown is the text, or the caption of File.
	Markdown string
	File     *File
	// Mentions are the words of Markdown that should notify a person. No other word may.
	Mentions []Mention
	// NoLinkPreview forbids a preview of any link, which would make the platform request it.
	NoLinkPreview bool
	// Buttons go under the last part.
	Buttons []Button
	// Language is "en", "zh", or empty if it is not known. A press that tells no language of its own should be given this one.
	Language string
	// Replaces is a preview or pressed message that becomes the first part. If
	// that cannot be done, the part is sent anew and the old message removed.
	Replaces MessageRef
	// Shown is for ReportShown. It may be nil.
	Shown func(MessageRef)
}

// ReportShown is called by Send, before it returns, for each platform message that it has posted or edited. The bot can then
// take a message's buttons away once they are of no use. With an adapter that never calls it, they stay.
func (o Outbound) ReportShown(ref MessageRef) {
	if o.Shown != nil {
		o.Shown(ref)
	}
}

// Mention says whom a word of a message means: Written is the word, such as "@Ann", and
// UserID and Name are the person's. A word without a UserID could mean several, and stays text.
type Mention = markdown.Mention

// File is a file to upload. Pictures are shown as pictures where the platform allows.
type File struct {
	Name    string
	Size    int64
	Content io.ReadSeeker
}

// Button is a chat command that can be pressed: a Label, and a Command of 64 bytes at most.
type Button = store.Button

// Errors that an adapter wraps to say what comes next. Any other error of Send
// means that nothing arrived, and the part is tried again until it does.
var (
	// ErrUndeliverable is final for this part. A *RefusalError also says why.
	ErrUndeliverable = errors.New("the platform refused the message")
	// ErrChatGone is final too: the bot was blocked or removed.
	ErrChatGone = errors.New("the chat cannot be reached")
	// ErrThreadGone is ErrChatGone for a topic or thread that was deleted, in a chat that lives on.
	ErrThreadGone = fmt.Errorf("%w: the topic is gone", ErrChatGone)
	// ErrUnconfirmed means that the part may have arrived, and that sending it
	// again may show it twice. It is repeated once.
	ErrUnconfirmed = errors.New("the platform did not confirm the message")
	// ErrSkipped means that a preview gave way to a rate limit.
	ErrSkipped = errors.New("preview skipped")
	// ErrTooLarge means that an attachment is past a size limit.
	ErrTooLarge = errors.New("the file is too large")
)

// RateLimitError asks for the next attempt to wait.
type RateLimitError struct {
	RetryAfter time.Duration
}

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("rate limited for %s", e.RetryAfter)
}

// RefusalReason is why a platform will not take a message. The chat is told it in its own language.
type RefusalReason string

// The reasons for a refusal.
const (
	RefusedContent    RefusalReason = "content"    // a content filter or data protection rule
	RefusedTooLarge   RefusalReason = "too_large"  // the text or file is past a limit
	RefusedPermission RefusalReason = "permission" // the bot lacks a right or scope
	RefusedFormat     RefusalReason = "format"     // this kind of message or file is not taken here
)

// RefusalError is ErrUndeliverable with a reason.
type RefusalError struct {
	Reason RefusalReason
	// Detail, if any, is shown in the chat as it is: a few words that need no
	// translation, such as a scope, a limit or an error code. It never quotes the message.
	Detail string
	// Cause is for the log. It may be nil.
	Cause error
}

func (e *RefusalError) Error() string {
	text := fmt.Sprintf("%v (%s)", ErrUndeliverable, strings.TrimSpace(string(e.Reason)+" "+e.Detail))
	if e.Cause != nil {
		text += ": " + e.Cause.Error()
	}
	return text
}

// Is makes every refusal match ErrUndeliverable.
func (e *RefusalError) Is(target error) bool { return target == ErrUndeliverable }

func (e *RefusalError) Unwrap() error { return e.Cause }

// SuspendedError says that the platform takes nothing from this bot for a long
// while, as when a monthly quota is spent. The message waits for RetryAfter. Until
// then, or until another send works, previews are off and the platform is not ready.
type SuspendedError struct {
	// Reason is a few English words, which the log and the public /readyz show.
	Reason     string
	RetryAfter time.Duration
}

func (e *SuspendedError) Error() string {
	return fmt.Sprintf("%s; sending again in %s", e.Reason, e.RetryAfter)
}

// NotUnderstood returns the mark that stands in a message's or quote's text for a
// part that the adapter cannot read or fetch, so that the model knows of the gap.
// what names it, such as "poll". The operator is warned when such a message is stored.
func NotUnderstood(what string) string { return "[not understood: " + PlainName(what) + "]" }

var notUnderstoodMarks = regexp.MustCompile(`\[not understood: [^\]]{1,70}\]`)

// MenuEntry is a chat command as a platform's menu lists it.
type MenuEntry struct {
	// Name has no slash.
	Name        string
	Description string
}

// DownloadLimit is the ErrTooLarge of an attachment that the platform does not hand over. It is the platform's limit, in bytes.
type DownloadLimit int64

func (l DownloadLimit) Error() string {
	return fmt.Sprintf("%v: this platform lets bots download %d MB", ErrTooLarge, l>>20)
}

func (DownloadLimit) Unwrap() error { return ErrTooLarge }
