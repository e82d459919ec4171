package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Part is a piece of a request that can be left out. Its JSON is a stored format.
type Part struct {
	Kind PartKind `json:"kind"`
	// Name is a tool's name or a skill's id.
	Name string `json:"name,omitempty"`
	// Message is the ID of the message that holds the part, or that starts its turn.
	Message int64 `json:"message,omitempty"`
	// Digest stands for the content of a part that can change, so that it is sent again once it has.
	Digest string `json:"digest,omitempty"`
}

// PartKind says what a Part is.
type PartKind string

// The parts that a provider may refuse.
const (
	PartPictures   PartKind = "pictures"    // the pictures of one message
	PartSchema     PartKind = "schema"      // the finer points of a tool's schema; the tool stays
	PartTool       PartKind = "tool"        // a tool
	PartResult     PartKind = "result"      // a tool's result
	PartTurn       PartKind = "turn"        // an earlier turn
	PartSummary    PartKind = "summary"     // the summary of older turns
	PartSkill      PartKind = "skill"       // an active skill's document
	PartPrompt     PartKind = "prompt"      // all of Offer.Prompt
	PartNote       PartKind = "note"        // a note
	PartMessageEnd PartKind = "message_end" // the end of a user's long message
)

// The parts that are left out for lack of room.
const (
	PartLargeSkill   PartKind = "large_skill"   // an active skill with its tools
	PartNewSummary   PartKind = "new_summary"   // a summary that is due, and that no model wrote
	PartOldTurns     PartKind = "old_turns"     // the turns that wait for that summary
	PartDroppedTurns PartKind = "dropped_turns" // the same turns, given up for good
)

const (
	// messageStartBytes is what stays of a message without its end.
	messageStartBytes = 2 << 10
	// maxNamedParts is the most tools or skills that the model is told of by name.
	maxNamedParts = 16

	picturesNote = "\n[A picture was attached, but it cannot be shown to you.]"
	resultNote   = `{"ok":%t,"left_out":"the model provider refused this result"}`
)

func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func toolPart(kind PartKind, tool ToolSpec) Part {
	return Part{Kind: kind, Name: tool.Name, Digest: digest(tool.Description, string(tool.Schema))}
}

func skillPart(kind PartKind, skill ActiveSkill) Part {
	return Part{Kind: kind, Name: skill.ID, Digest: digest(skill.Prompt)}
}

func textPart(kind PartKind, text string) Part { return Part{Kind: kind, Digest: digest(text)} }

func messagePart(kind PartKind, message Message) Part { return Part{Kind: kind, Message: message.ID} }

func hasPictures(message Message) bool { return len(message.Images) > 0 }

// parts is what a request leaves out. Its from methods return their argument without these parts.
type parts []Part

func (p parts) has(part Part) bool { return slices.Contains(p, part) }

func (p parts) fromOffer(offer Offer) Offer {
	if len(p) == 0 {
		return offer
	}
	if p.has(textPart(PartPrompt, offer.Prompt)) {
		offer.Prompt = ""
	}
	offer.Notes = slices.DeleteFunc(slices.Clone(offer.Notes), func(note Note) bool { return p.has(textPart(PartNote, note.Line)) })
	var closed, open []string
	for _, skill := range offer.Skills {
		large := p.has(skillPart(PartLargeSkill, skill))
		if large || p.has(skillPart(PartSkill, skill)) {
			offer.Prompt = strings.Replace(offer.Prompt, skill.Prompt, "", 1)
		}
		if large {
			closed = append(closed, skill.Tools...)
		} else {
			open = append(open, skill.Tools...)
		}
	}
	var tools []ToolSpec
	for _, tool := range offer.Tools {
		if p.has(toolPart(PartTool, tool)) || slices.Contains(closed, tool.Name) && !slices.Contains(open, tool.Name) {
			continue
		}
		tool.Plain = p.has(toolPart(PartSchema, tool))
		tools = append(tools, tool)
	}
	offer.Tools = tools
	return offer
}

func (p parts) fromSummary(summary string) string {
	if len(p) > 0 && p.has(textPart(PartSummary, summary)) {
		return ""
	}
	return summary
}

func (p parts) fromMessages(messages []Message) []Message {
	if len(p) == 0 {
		return messages
	}
	kept, skipping := make([]Message, 0, len(messages)), false
	for _, message := range messages {
		if message.Role == RoleUser {
			skipping = p.has(messagePart(PartTurn, message))
		}
		if skipping {
			continue
		}
		if p.has(messagePart(PartMessageEnd, message)) {
			message.Text = clip(message.Text, messageStartBytes)
		}
		if message.Role == RoleTool && p.has(messagePart(PartResult, message)) {
			message.Text = fmt.Sprintf(resultNote, Succeeded([]byte(message.Text)))
		}
		if hasPictures(message) && p.has(messagePart(PartPictures, message)) {
			if message.Images = nil; message.Role == RoleUser { // a tool's text must stay JSON
				message.Text += picturesNote
			}
		}
		kept = append(kept, message)
	}
	return kept
}

// note tells the model what is left out, and why. A result says that itself.
func (p parts) note() string {
	if len(p) == 0 {
		return ""
	}
	var lines []string
	for _, line := range []struct {
		kind PartKind
		text string
	}{
		{PartPictures, "Some pictures, which the model provider refused. Do not guess what they show"},
		{PartTool, "Tools that the model provider refused"},
		{PartTurn, "Some earlier messages, which the model provider refused"},
		{PartSummary, "The summary of older messages, which the model provider refused"},
		{PartSkill, "The instructions of skills that the model provider refused"},
		{PartNote, "Some notes, which the model provider refused"},
		{PartPrompt, "The list of skills, which the model provider refused"},
		{PartLargeSkill, "Active skills that are too large for the context window, with their tools"},
	} {
		var names []string
		for _, part := range p {
			if part.Kind == line.kind {
				names = append(names, part.Name)
			}
		}
		switch {
		case names == nil:
		case names[0] == "" || len(names) > maxNamedParts:
			lines = append(lines, "- "+line.text+".")
		default:
			lines = append(lines, "- "+line.text+": "+strings.Join(names, ", ")+".")
		}
	}
	if lines == nil {
		return ""
	}
	return "# Left out of this request\n" + strings.Join(lines, "\n")
}
