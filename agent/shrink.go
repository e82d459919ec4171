package agent

import (
	"slices"
	"strings"
	"time"
)

// A large piece stays whole while the conversation may still be about it. Whether it has shrunk depends only on the messages before it
// and up to now, so each request starts with the same bytes as the one before.

// patience is the age, in turns, at which a piece shrinks.
type patience struct {
	// ifDisplaced applies once the model calls a tool about something else, and atMost in any case.
	ifDisplaced, atMost int
}

var (
	forNewPiece = patience{ifDisplaced: 3, atMost: 13}
	// forPassingPiece applies instead in a chat where passingHabit large results have shrunk, and none was read back.
	forPassingPiece = patience{ifDisplaced: 2, atMost: 2}
	forPictures     = patience{ifDisplaced: 3, atMost: imageTurns + 1}
	// forReadBack is for a piece that the model has had to ask for again.
	forReadBack = patience{ifDisplaced: 8, atMost: 24}
)

const (
	// minShrinkBytes is the least that shrinks at once. Shrinking breaks the provider's cache, which a smaller saving is not worth.
	minShrinkBytes = 3 << 10
	passingHabit   = 2
	// maxTurnBytes is how much a turn holds of its own pieces, in a window that is large enough.
	maxTurnBytes = 128 << 10
	// cacheLasts is the pause after which a provider's cache is taken as gone.
	cacheLasts = time.Hour

	// notesTag starts what the model writes for itself beside a call. The chat is not sent it.
	notesTag      = "<notes>"
	shrinkWarning = "[Not from the user: this turn has grown long, so after your next reply each of the results above, but for the last step's, " +
		"shrinks to one line. Beside your next call, write what you still need of them between " + notesTag + " and </notes>, and go on. " +
		ResultReader + " can give one back. If you can answer now, just answer.]"
)

// heldPiece is a piece that has not shrunk.
type heldPiece struct {
	Piece
	patience
	line  func() string
	bytes int
	// call made the piece, if it is a result.
	call     ToolCall
	readBack bool
	// turn and step count those in which it came, and needed the last turn that had a call about it.
	turn, step, needed int
	due, warnedOf      bool
}

// shrinking is what a conversation's requests have in place of its pieces.
type shrinking struct {
	lines map[Piece]string
	// warnings are the ids of the calls after whose results the model is warned.
	warnings []string
	held     []*heldPiece

	roomBytes int
	// leftBehind counts the large results of earlier turns that have shrunk, and cameBack is set once one has been read back.
	leftBehind int
	cameBack   bool
	turn, step int
	calls      []ToolCall
}

func planShrinking(roomBytes int, summary string, conversation ...[]Message) shrinking {
	_, summarised := splitSummary(summary)
	s := shrinking{roomBytes: roomBytes, leftBehind: len(summarised)}
	for _, messages := range conversation {
		for i := range messages {
			switch message := &messages[i]; {
			case message.Waiting: // its id changes when it goes on
			case message.Role == RoleUser:
				s.takeInput(message)
			case message.Role == RoleAssistant:
				s.beforeRequest()
				s.takeReply(message)
			default:
				s.takeResult(message)
			}
		}
	}
	s.beforeRequest()
	return s
}

func (s *shrinking) hold(piece heldPiece) {
	piece.turn, piece.step, piece.needed = s.turn, s.step, s.turn
	s.held = append(s.held, &piece)
}

func (s *shrinking) takeInput(message *Message) {
	if !message.Joined {
		s.turn, s.calls = s.turn+1, nil
		for _, piece := range s.held {
			idle := s.turn - piece.needed
			piece.due = piece.due || idle >= piece.atMost || s.turn-piece.turn >= 2*piece.atMost || message.AfterPause && idle >= piece.ifDisplaced
			piece.warnedOf = false
		}
	}
	if size := pieceBytes(*message); size > 0 {
		s.hold(heldPiece{Piece: Piece{Message: message.ID}, patience: forPictures, bytes: size, line: func() string { return picturesLine(*message) }})
	}
}

func (s *shrinking) takeReply(message *Message) {
	if s.step, s.calls = s.step+1, message.Calls; len(message.Calls) == 0 {
		return
	}
	displaces := slices.ContainsFunc(message.Calls, func(call ToolCall) bool { return call.Name != ResultReader })
	var subjects []string
	for i := 0; i < len(message.Calls) && len(s.held) > 0; i++ {
		subjects = append(subjects, subjectsOf(message.Calls[i])...)
	}
	for _, piece := range s.held {
		repeats := func(call ToolCall) bool {
			return call.Name == piece.call.Name && call.Arguments == piece.call.Arguments
		}
		switch {
		case piece.warnedOf:
			piece.due = true
		case piece.turn == s.turn:
		case slices.ContainsFunc(message.Calls, repeats): // a newer result takes its place
			piece.due = true
		case slices.ContainsFunc(subjectsOf(piece.call), func(subject string) bool { return slices.Contains(subjects, subject) }):
			piece.needed = s.turn
			if piece.patience == forPassingPiece {
				piece.patience = forNewPiece
			}
		case displaces && s.turn-piece.needed >= piece.ifDisplaced:
			piece.due = true
		}
	}
	for i, call := range message.Calls {
		if piece := (Piece{Message: message.ID, Call: i + 1}); len(call.Arguments) >= minPieceBytes {
			s.hold(heldPiece{Piece: piece, patience: forNewPiece, bytes: len(call.Arguments), line: func() string { return argumentsLine(piece, call) }})
		}
	}
}

func (s *shrinking) takeResult(message *Message) {
	size := pieceBytes(*message)
	if size == 0 {
		return
	}
	call := callFor(*message, s.calls)
	piece := heldPiece{Piece: Piece{Message: message.ID}, patience: forNewPiece, bytes: size, call: call, line: func() string { return resultLine(*message, call) }}
	switch {
	case hasPictures(*message):
		piece.patience = forPictures
	case message.Repeats != (Piece{}):
		piece.patience, piece.readBack, s.cameBack = forReadBack, true, true
	case s.leftBehind >= passingHabit && !s.cameBack && size >= minShrinkBytes:
		piece.patience = forPassingPiece
	}
	s.hold(piece)
}

func (s *shrinking) heldBytes(counts func(*heldPiece) bool) (sum int) {
	for _, piece := range s.held {
		if counts(piece) {
			sum += piece.bytes
		}
	}
	return sum
}

// beforeRequest shrinks all that is due at once, and warns of what a long turn must give up next.
func (s *shrinking) beforeRequest() {
	// A line that can be read back is better than the summary that a full window would force.
	excess := s.heldBytes(func(p *heldPiece) bool { return !p.due }) - s.roomBytes*2/3
	for _, piece := range s.held {
		if excess > 0 && !piece.due && piece.turn < s.turn {
			piece.due, excess = true, excess-piece.bytes
		}
	}
	if s.heldBytes(func(p *heldPiece) bool { return p.due }) >= minShrinkBytes {
		if s.lines == nil {
			s.lines = map[Piece]string{}
		}
		s.held = slices.DeleteFunc(s.held, func(piece *heldPiece) bool {
			if piece.due {
				s.lines[piece.Piece] = piece.line()
			}
			if piece.due && piece.turn < s.turn && piece.call.ID != "" && piece.bytes >= minShrinkBytes {
				s.leftBehind++
			}
			return piece.due
		})
	}
	s.warnIfLong()
}

func (s *shrinking) warnIfLong() {
	limit := min(maxTurnBytes, s.roomBytes/2)
	if len(s.calls) == 0 || s.heldBytes(func(p *heldPiece) bool { return p.turn == s.turn }) < limit {
		return
	}
	spareReadBack := s.heldBytes(func(p *heldPiece) bool { return p.turn == s.turn && p.readBack }) <= limit/2
	goes := func(p *heldPiece) bool { return p.turn == s.turn && p.step < s.step && (!p.readBack || !spareReadBack) }
	if s.heldBytes(goes) < max(minShrinkBytes, limit/4) {
		return
	}
	for _, piece := range s.held {
		piece.warnedOf = goes(piece)
	}
	s.warnings = append(s.warnings, s.calls[0].ID)
}

// holds reports whether a message has a large piece that the talk may still be about.
func (s *shrinking) holds(message Message) bool {
	return slices.ContainsFunc(s.held, func(p *heldPiece) bool { return p.Message == message.ID && !p.due && p.bytes >= minShrinkBytes })
}

// apply returns the messages with their shrunk pieces replaced. All their marks stay.
func (s *shrinking) apply(messages []Message) []Message {
	if len(s.lines) == 0 {
		return messages
	}
	messages = slices.Clone(messages)
	for i := range messages {
		message := &messages[i]
		if line, shrunk := s.lines[Piece{Message: message.ID}]; shrunk && message.Role == RoleUser {
			message.Text, message.Images = message.Text+"\n"+line, nil
		} else if shrunk && pieceBytes(*message) > 0 { // not if this reader may not see it
			message.Text, message.Images = line, nil
		}
		for n, call := range message.Calls {
			if line, shrunk := s.lines[Piece{Message: message.ID, Call: n + 1}]; shrunk && len(call.Arguments) >= minPieceBytes {
				message.Calls = slices.Clone(message.Calls)
				message.Calls[n].Arguments = line
			}
		}
	}
	return messages
}

// shown returns messages as a request has them.
func (r *run) shown(messages []Message, leftOut parts) []Message {
	return leftOut.fromMessages(r.shrinking.apply(messages))
}

// planShrinking decides what the next request has only as a line.
func (r *run) planShrinking() {
	r.shrinking = planShrinking(requestRoom(r.agent.ContextTokens)*bytesPerToken, r.history.Summary, r.history.Earlier, r.history.Current)
	r.hasShrunk = len(r.shrinking.lines) > 0 || len(r.shrinking.warnings) > 0 || r.history.Summary != ""
}

func isNotes(text string) bool { return strings.HasPrefix(text, notesTag) }
