// Package refusal finds the parts that make a provider refuse a request, by trying the request
// without them. It never reads the provider's words.
package refusal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"skillgate/agent"
)

const (
	// maxTrials bounds the requests that narrow a failure down. When they run out,
	// all that is still suspected stays out.
	maxTrials = 20
	// A chat waits for the search, so a trial counts once more for each trialTime that it takes.
	trialTime = 20 * time.Second
)

type search struct {
	agent.Refused
	// trials is how many may still be made.
	trials int
	// mayPass is set by any failure of a kind that may pass.
	mayPass bool
	// err ends the search: the turn was stopped, the budget is spent, or an outage began.
	err error

	// reply answers the fullest request accepted so far, which left out culprits.
	reply    *agent.Reply
	culprits []agent.Part
	// witness is a culprit that the request is known to fail with.
	witness agent.Part
}

// Search is an Agent.FindRefused. Its finding holds what it has found, also beside an error.
func Search(ctx context.Context, refused agent.Refused) (agent.Finding, error) {
	s := &search{Refused: refused, trials: maxTrials, mayPass: refused.Failure.Kind.MayPass()}
	if len(s.Suspects) == 0 || !s.accepts(ctx, s.Barest) {
		return agent.Finding{}, s.err
	}
	// The whole request is sent again before the search and after it, so that a
	// failure which has passed meanwhile blames nothing.
	if !s.worksWithout(ctx, nil) {
		if s.narrow(ctx, s.Suspects); s.reply == nil && s.trials <= 0 {
			s.trials = 1
			s.worksWithout(ctx, slices.Concat(s.Suspects...))
		}
		if s.trials = 1; s.reply != nil {
			s.worksWithout(ctx, nil)
		}
	}
	// A failure that may pass must blame the same part in two turns to be believed.
	found := agent.Finding{Reply: s.reply, Culprits: s.culprits, Believed: !s.mayPass || slices.ContainsFunc(s.culprits, s.BlamedBefore)}
	if len(s.culprits) > 0 && found.Believed && s.Shortened != nil {
		found.OnlyTooLong = s.onlyTooLong(ctx)
	}
	found.MayPass = s.mayPass
	return found, s.err
}

// onlyTooLong reports whether the witness is accepted in a short conversation.
func (s *search) onlyTooLong(ctx context.Context) bool {
	if s.witness.Kind == agent.PartMessageEnd {
		return true
	}
	rest := s.Shortened(s.witness)
	s.trials = 1
	return len(rest) > 0 && s.accepts(ctx, s.Without(rest))
}

// narrow first finds the groups that hold a culprit, and then the culprits in each.
func (s *search) narrow(ctx context.Context, groups [][]agent.Part) {
	var guilty [][]agent.Part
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
func (s *search) bisect(ctx context.Context, suspects []agent.Part) {
	found := slices.DeleteFunc(slices.Clone(s.culprits), func(part agent.Part) bool { return slices.Contains(suspects, part) })
	for round := 0; len(suspects) > 0; round++ {
		i := sort.Search(len(suspects)-1, func(i int) bool { return s.worksWithout(ctx, slices.Concat(found, suspects[:i+1])) })
		s.witness = cmp.Or(s.witness, suspects[i])
		// Two neighbours suggest that all go: the model takes no pictures, say, or
		// the history is too long. A tool is missed too much for such a guess.
		if round > 0 && i == len(suspects)-1 && suspects[i].Kind != agent.PartTool {
			return
		}
		if found, suspects = append(found, suspects[i]), suspects[:i]; len(suspects) > 0 && s.worksWithout(ctx, found) {
			return
		}
	}
}

// worksWithout tries the request without some parts, and keeps the reply if it is accepted.
func (s *search) worksWithout(ctx context.Context, leftOut []agent.Part) bool {
	reply, ok := s.try(ctx, s.Without(leftOut))
	if !ok {
		return false
	}
	if s.reply != nil {
		s.err = s.Spend(ctx, s.reply.Usage)
	}
	s.reply, s.culprits = &reply, slices.Clone(leftOut)
	return true
}

// accepts tries a request whose reply is of no use.
func (s *search) accepts(ctx context.Context, request agent.Request) bool {
	reply, ok := s.try(ctx, request)
	if ok {
		s.err = s.Spend(ctx, reply.Usage)
	}
	return ok
}

func (s *search) try(ctx context.Context, request agent.Request) (reply agent.Reply, accepted bool) {
	if s.err != nil || s.trials <= 0 {
		return agent.Reply{}, false
	}
	request.Trial = true
	began := time.Now()
	reply, err := s.Ask(ctx, request)
	s.trials -= 1 + int(time.Since(began)/trialTime)
	failure, failed := errors.AsType[*agent.ModelError](err)
	if !failed || failure.Outage || failure.Flagged {
		s.err = err
		return reply, err == nil
	}
	s.mayPass = s.mayPass || failure.Kind.MayPass()
	return agent.Reply{}, false
}
