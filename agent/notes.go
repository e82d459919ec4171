package agent

import (
	"cmp"
	"slices"
	"strings"
)

// notesRead is what the assistant is made to say between some notes and the user's message.
const notesRead = "[Notes read.]"

// Note is a lasting fact. It is added to each request and never stored in the history, so forgetting it removes it everywhere. To keep
// the provider's cache, a new note is placed at the point of the conversation where it was stored. It moves into the system prompt
// once that part has been summarised.
type Note struct {
	// Heading says what kind of note this is. Neighbours with the same one share it.
	Heading string
	Line    string
	// After is the ID of the newest message when the note was stored.
	After int64
	// Transient marks a note that the next turn may not have, such as a speaker's
	// own in a group. It stands before the turn's first message, and is listed last.
	Transient bool
	// Outside marks a note that is another person's, or was written after outside text.
	Outside bool
}

// placeNotes returns the notes that belong in the system prompt, and the others as pairs
// of messages, each under the ID of the user's message that it precedes. A note that
// this turn has just stored is in neither: the model sees its own call.
func (r *run) placeNotes(notes []Note) (prompt string, pairs []Message) {
	type place struct {
		before    int64 // zero is the system prompt
		heading   string
		transient bool
	}
	var places []place
	lines := map[place][]string{}
	for _, note := range notes {
		before, placed := r.messageAfter(note)
		if !placed {
			continue
		}
		at := place{before, note.Heading, note.Transient}
		if lines[at] == nil {
			places, lines[at] = append(places, at), []string{note.Heading}
		}
		lines[at] = append(lines[at], note.Line)
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.before, b.before) })
	for _, at := range places {
		text := strings.Join(lines[at], "\n")
		if at.before == 0 {
			prompt += "\n\n" + text
			continue
		}
		pairs = append(pairs,
			Message{ID: at.before, Role: RoleUser, Text: text, Transient: at.transient},
			Message{ID: at.before, Role: RoleAssistant, Text: notesRead, Transient: at.transient})
	}
	return strings.TrimSpace(prompt), pairs
}

// messageAfter returns the ID of the user's message that follows a note, or zero if the note is older than the history.
func (r *run) messageAfter(note Note) (id int64, found bool) {
	if note.Transient {
		return r.history.Current[0].ID, true
	}
	first := r.history.Current[0]
	if len(r.history.Earlier) > 0 {
		first = r.history.Earlier[0]
	}
	if note.After < first.ID {
		return 0, true
	}
	for _, messages := range [][]Message{r.history.Earlier, r.history.Current} {
		if i := slices.IndexFunc(messages, func(m Message) bool { return m.Role == RoleUser && m.ID > note.After }); i >= 0 {
			return messages[i].ID, true
		}
	}
	return 0, false
}

// withNotes puts the pairs of placeNotes into a well-formed conversation. Those whose
// message is left out precede the next one.
func withNotes(messages, pairs []Message) []Message {
	if len(pairs) == 0 {
		return messages
	}
	out := make([]Message, 0, len(messages)+len(pairs))
	for _, message := range messages {
		for ; message.Role == RoleUser && len(pairs) > 0 && pairs[0].ID <= message.ID; pairs = pairs[1:] {
			out = append(out, pairs[0])
			out[len(out)-1].ID = 0 // it is no stored message
		}
		out = append(out, message)
	}
	return out
}
