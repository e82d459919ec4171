package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"time"
)

const (
	// maxTrials bounds the requests that narrow a failure down. When they run out,
	// all that is still suspected stays out.
	maxTrials = 20
	// A chat waits for the search, so a trial counts once more for each trialTime that it takes.
	trialTime = 20 * time.Second
)

// errShrink says that no part is refused in itself: the request is too long.
var errShrink = errors.New("a shorter conversation is accepted")

// search finds the parts that make a request fail, by trying it without them.
// It never reads the provider's words.
type search struct {
	run   *run
	offer Offer
	// trials is how many may still be made.
	trials int
	// doubtful is set by any failure of a kind that may pass.
	doubtful bool
	// err ends the search: the turn was stopped, the budget is spent, or an outage began.
	err error

	// reply answers the fullest request accepted so far, which left out culprits.
	reply    *Reply
	culprits parts
	// witness is a culprit that the request is known to fail with.
	witness Part
}

// askWithoutRefusedParts returns the answer to a failed request, less the parts
// that it fails with, and remembers these. It returns the failure if nothing
// helps, and errShrink if mayShrink is set and only the size is at fault.
func (r *run) askWithoutRefusedParts(ctx context.Context, offer Offer, failure *ModelError, mayShrink bool) (Reply, error) {
	s := &search{run: r, offer: offer, trials: maxTrials, doubtful: failure.Kind.MayPass()}
	groups := r.suspects(offer)
	if len(groups) == 0 || !s.accepts(ctx, r.barestRequest()) {
		return Reply{}, cmp.Or(s.err, error(failure))
	}
	// The whole request is sent again before the search and after it, so that a
	// failure which has passed meanwhile blames nothing.
	if !s.worksWithout(ctx, nil) {
		if s.narrow(ctx, groups); s.reply == nil && s.trials <= 0 {
			s.trials = 1
			s.worksWithout(ctx, slices.Concat(groups...))
		}
		if s.trials = 1; s.reply != nil {
			s.worksWithout(ctx, nil)
		}
	}
	if s.reply == nil {
		return Reply{}, cmp.Or(s.err, error(failure))
	}
	// A failure that may pass must blame the same part in two turns to be believed.
	believed := !s.doubtful || slices.ContainsFunc(s.culprits, r.leftOutBefore)
	if len(s.culprits) > 0 && believed && mayShrink && s.onlyTooLong(ctx, groups) {
		s.err = errShrink
	}
	if errors.As(s.err, new(*ModelError)) || errors.As(s.err, new(*BudgetError)) {
		believed, s.err = false, nil // the search was cut short, but its reply is good
	}
	if s.err == nil {
		r.leftOut = append(r.leftOut, s.culprits...)
		s.err = r.remember(ctx, s.until(believed), failure.Error(), s.culprits...)
	}
	if s.err != nil {
		return Reply{}, cmp.Or(r.spend(ctx, s.reply.Usage), s.err)
	}
	return *s.reply, nil
}

func (s *search) until(believed bool) time.Time {
	switch {
	case !believed || len(s.culprits) == 0:
		return time.Time{}
	case s.doubtful:
		return time.Now().Add(doubtLasts)
	}
	return time.Now().Add(refusalLasts)
}

// narrow first finds the groups that hold a culprit, and then the culprits in each.
func (s *search) narrow(ctx context.Context, groups []parts) {
	var guilty []parts
	for len(groups) > 0 {
		// The groups are taken in order, because a refused trial costs nothing.
		n := 1
		for n <= len(groups) && !s.worksWithout(ctx, slices.Concat(slices.Concat(guilty...), slices.Concat(groups[:n]...))) {
			n++
		}
		if n > len(groups) {
			return
		}
		guilty, groups = append(guilty, groups[n-1]), groups[:n-1]
		if len(groups) > 0 && s.worksWithout(ctx, slices.Concat(guilty...)) {
			break
		}
	}
	for _, group := range guilty {
		s.bisect(ctx, group)
	}
}

// bisect puts back those parts of a group that are not needed to make the request
// fail. All of the group is among the culprits when it starts.
func (s *search) bisect(ctx context.Context, suspects parts) {
	found := slices.DeleteFunc(slices.Clone(s.culprits), suspects.has)
	for round := 0; len(suspects) > 0; round++ {
		i := sort.Search(len(suspects)-1, func(i int) bool { return s.worksWithout(ctx, slices.Concat(found, suspects[:i+1])) })
		s.witness = cmp.Or(s.witness, suspects[i])
		// Two neighbours suggest that all go: the model takes no pictures, say, or
		// the history is too long. A tool is missed too much for such a guess.
		if round > 0 && i == len(suspects)-1 && suspects[i].Kind != PartTool {
			return
		}
		if found, suspects = append(found, suspects[i]), suspects[:i]; len(suspects) > 0 && s.worksWithout(ctx, found) {
			return
		}
	}
}

// onlyTooLong reports whether the witness is accepted in a short conversation.
func (s *search) onlyTooLong(ctx context.Context, groups []parts) bool {
	if s.witness.Kind == PartMessageEnd {
		return true
	}
	// The turns that hold the witness or a picture stay: pictures have limits of their own.
	staying, turn := parts{s.witness}, Part{}
	for _, message := range s.run.Earlier {
		if message.Role == RoleUser {
			turn = messagePart(PartTurn, message)
		}
		if message.ID == s.witness.Message || hasPictures(message) {
			staying = append(staying, turn)
		}
	}
	rest := slices.DeleteFunc(slices.Concat(groups...), func(part Part) bool {
		return staying.has(part) || part.Kind != PartTurn && part.Kind != PartMessageEnd && (part.Kind != PartResult || !s.isLong(part))
	})
	s.trials = 1
	return len(rest) > 0 && s.accepts(ctx, s.run.request(s.offer, slices.Concat(s.run.leftOut, rest)))
}

func (s *search) isLong(part Part) bool {
	return slices.ContainsFunc(s.run.Current, func(m Message) bool { return m.ID == part.Message && len(m.Text) > messageStartBytes })
}

// worksWithout tries the request without some parts, and keeps the reply if it is accepted.
func (s *search) worksWithout(ctx context.Context, leftOut parts) bool {
	reply, ok := s.try(ctx, s.run.request(s.offer, slices.Concat(s.run.leftOut, leftOut)))
	if !ok {
		return false
	}
	if s.reply != nil {
		s.err = s.run.spend(ctx, s.reply.Usage)
	}
	s.reply, s.culprits = &reply, slices.Clone(leftOut)
	return true
}

// accepts tries a request whose reply is of no use.
func (s *search) accepts(ctx context.Context, request Request) bool {
	reply, ok := s.try(ctx, request)
	if ok {
		s.err = s.run.spend(ctx, reply.Usage)
	}
	return ok
}

func (s *search) try(ctx context.Context, request Request) (reply Reply, accepted bool) {
	if s.err != nil || s.trials <= 0 {
		return Reply{}, false
	}
	request.Trial = true
	began := time.Now()
	reply, err := s.run.ask(ctx, s.run.Model, request, nil)
	s.trials -= 1 + int(time.Since(began)/trialTime)
	failure, failed := errors.AsType[*ModelError](err)
	if !failed || failure.Outage || failure.Flagged {
		s.err = err
		return reply, err == nil
	}
	s.doubtful = s.doubtful || failure.Kind.MayPass()
	return Reply{}, false
}

// suspects lists what the request could go without, in groups of one kind. What
// would be missed least comes first, among the groups and within each.
func (r *run) suspects(offer Offer) []parts {
	var pictures, schemas, tools, results, turns, notes, documents, prompt, ends parts
	earlier := r.leftOut.fromMessages(r.Earlier[r.unsent:])
	messages := slices.Concat(earlier, r.leftOut.fromMessages(r.Current))
	if r.leftOut.fromSummary(r.Summary) != "" {
		turns = append(turns, textPart(PartSummary, r.Summary))
	}
	for i, message := range messages {
		if hasPictures(message) && r.LoadImage != nil {
			pictures = append(pictures, messagePart(PartPictures, message))
		}
		if message.Role == RoleUser && i < len(earlier) {
			turns = append(turns, messagePart(PartTurn, message))
		} else if message.Role == RoleUser && len(message.Text) > messageStartBytes {
			ends = append(ends, messagePart(PartMessageEnd, message))
		}
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(len(b.Text), len(a.Text)) })
	for _, message := range messages {
		if message.Role == RoleTool {
			results = append(results, messagePart(PartResult, message))
		}
	}
	for _, tool := range lastOpenedFirst(r.leftOut.fromOffer(offer)) {
		schemas, tools = append(schemas, toolPart(PartSchema, tool)), append(tools, toolPart(PartTool, tool))
	}
	for _, note := range slices.Backward(offer.Notes) {
		notes = append(notes, textPart(PartNote, note.Line))
	}
	for _, skill := range slices.Backward(offer.Skills) {
		documents = append(documents, skillPart(PartSkill, skill))
	}
	if offer.Prompt != "" {
		prompt = parts{textPart(PartPrompt, offer.Prompt)}
	}

	var groups []parts
	for _, group := range []parts{pictures, schemas, tools, results, turns, notes, documents, prompt, ends} {
		if group = slices.DeleteFunc(group, r.leftOut.has); len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// lastOpenedFirst returns an offer's tools, with those that are always open at the end.
func lastOpenedFirst(offer Offer) []ToolSpec {
	opener := func(tool ToolSpec) int {
		return slices.IndexFunc(offer.Skills, func(skill ActiveSkill) bool { return slices.Contains(skill.Tools, tool.Name) })
	}
	return slices.SortedStableFunc(slices.Values(offer.Tools), func(a, b ToolSpec) int { return cmp.Compare(opener(b), opener(a)) })
}
