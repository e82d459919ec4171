package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/ops/logging"
)

// maxOutages is how many plays in a row may find the model out of reach before its other cases are given up.
const maxOutages = 3

// Suite is cases to play against models.
type Suite struct {
	// Config is the operator's. It is only read.
	Config *config.Config
	Run    Runner
	Models []Model
	Cases  []Case
	Repeat int
	// MaxTokens and MaxCost cap the whole suite. They are checked before each model call, and zero is no cap.
	MaxTokens int64
	MaxCost   agent.Money
	// NeedsCost gives a model up once a play's cost is unknown, since MaxCost would not stop it.
	NeedsCost bool
	// Starting is told of each play, counted from 1, and Finished of each result. Either may be nil.
	Starting func(number, total int, model, name string)
	Finished func(Result)
}

// Report is all that a suite found. Its JSON is what `skillgate eval --json` prints.
type Report struct {
	// Passed says that some case was played, that every play passed, and that none was left out.
	Passed bool     `json:"passed"`
	Cases  []Result `json:"cases"`
	// Skipped are the cases that need a skill which is off here. They fail nothing.
	Skipped []Skip   `json:"skipped"`
	Models  []Result `json:"models"`
	// Stopped says why some cases were not played.
	Stopped  string `json:"stopped,omitempty"`
	Currency string `json:"currency"`
	Spending
}

// Result is a case's plays against one model or, without a Name, all that model's plays.
type Result struct {
	Name   string `json:"name,omitempty"`
	Model  string `json:"model"`
	Passed bool   `json:"passed"`
	Runs   int    `json:"runs"`
	Passes int    `json:"passes"`
	// Rate is Passes over Runs.
	Rate float64 `json:"rate"`
	// Causes has each different cause of a failure.
	Causes []string `json:"causes,omitempty"`
	Spending
}

// Skip is a case that could not be played here.
type Skip struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Spending counts requests to the model.
type Spending struct {
	ModelCalls int64 `json:"model_calls"`
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	// Estimated is set if the provider gave no figures for some calls.
	Estimated bool `json:"estimated,omitempty"`
	// Cost is nil if no call had a price.
	Cost *agent.Money `json:"cost"`
}

func (s *Spending) add(more Spending) {
	s.ModelCalls, s.Input, s.Output = s.ModelCalls+more.ModelCalls, s.Input+more.Input, s.Output+more.Output
	s.Estimated = s.Estimated || more.Estimated
	if more.Cost != nil {
		s.Cost = new(s.cost() + *more.Cost)
	}
}

func (s Spending) cost() agent.Money {
	if s.Cost == nil {
		return 0
	}
	return *s.Cost
}

func (r *Result) count(runs, passes int, spent Spending) {
	r.Runs, r.Passes = r.Runs+runs, r.Passes+passes
	r.Passed, r.Rate = r.Runs > 0 && r.Passes == r.Runs, float64(r.Passes)/float64(max(1, r.Runs))
	r.add(spent)
}

// playResult is how one play went. It passed if failure is nil.
type playResult struct {
	Spending
	failure, outage error
}

// progress is a suite under way.
type progress struct {
	Suite
	report         Report
	plays, outages int
	// unpriced says that the model's latest play had no cost.
	unpriced bool
}

// Play plays each case against each model, one at a time. When ctx ends or a cap is reached, it reports what it has.
func (s Suite) Play(ctx context.Context) Report {
	p := progress{Suite: s, report: Report{Cases: []Result{}, Skipped: []Skip{}, Currency: s.Config.Budget.Currency}}
	for _, model := range s.Models {
		err := p.playModel(ctx, model)
		if err != nil {
			p.report.Stopped = logging.Redact(err.Error())
		}
		if errors.Is(err, errCapReached) || ctx.Err() != nil {
			break
		}
	}
	failed := slices.ContainsFunc(p.report.Cases, func(r Result) bool { return !r.Passed })
	p.report.Passed = len(p.report.Cases) > 0 && !failed && p.report.Stopped == ""
	return p.report
}

func (p *progress) playModel(ctx context.Context, model Model) (err error) {
	total := Result{Model: model.Name}
	p.outages, p.unpriced = 0, false
	for i := 0; i < len(p.Cases) && err == nil; i++ {
		var result Result
		result, err = p.playCase(ctx, model, p.Cases[i])
		if total.count(result.Runs, result.Passes, result.Spending); result.Runs > 0 {
			if p.report.Cases = append(p.report.Cases, result); p.Finished != nil {
				p.Finished(result)
			}
		}
	}
	total.Passed = total.Passed && err == nil
	p.report.Models = append(p.report.Models, total)
	return err
}

// playCase counts a play that the cap cut short as failed, so that its spending has a line.
func (p *progress) playCase(ctx context.Context, model Model, c Case) (Result, error) {
	result := Result{Name: c.Name, Model: model.Name}
	for range max(1, p.Repeat) {
		if !p.withinCap(Spending{}) {
			return result, p.capError()
		}
		if p.NeedsCost && p.unpriced {
			return result, fmt.Errorf("--max-cost cannot be kept, since %s has no price: give it one, or use --max-tokens", model.Name)
		}
		if p.plays++; p.Starting != nil {
			p.Starting(p.plays, len(p.Models)*len(p.Cases)*max(1, p.Repeat), model.Name, c.Name)
		}
		played, err := p.playOnce(ctx, model, c, p.withinCap)
		if lack, isLacking := errors.AsType[lackError](played.failure); isLacking && err == nil {
			if skip := (Skip{c.Name, lack.Error()}); !slices.Contains(p.report.Skipped, skip) {
				p.report.Skipped = append(p.report.Skipped, skip)
			}
			continue
		}
		p.report.add(played.Spending)
		p.unpriced = played.ModelCalls > 0 && played.Cost == nil
		if errors.Is(err, errCapReached) {
			err = p.capError()
			played.failure = err
		} else if err != nil {
			result.add(played.Spending)
			return result, err
		}
		if played.failure == nil {
			result.count(1, 1, played.Spending)
			p.outages = 0
			continue
		}
		result.count(1, 0, played.Spending)
		if cause := logging.Redact(played.failure.Error()); !slices.Contains(result.Causes, cause) {
			result.Causes = append(result.Causes, cause)
		}
		if p.outages++; played.outage == nil {
			p.outages = 0
		} else if p.outages == maxOutages {
			err = fmt.Errorf("%s could not be reached in %d plays in a row: %w", model.Name, maxOutages, played.outage)
		}
		if err != nil {
			return result, err
		}
	}
	return result, nil
}

func (p *progress) withinCap(current Spending) bool {
	current.add(p.report.Spending)
	return (p.MaxTokens == 0 || current.Input+current.Output < p.MaxTokens) && (p.MaxCost == 0 || current.cost() < p.MaxCost)
}

func (p *progress) capError() error {
	if p.MaxCost > 0 && p.report.cost() >= p.MaxCost {
		return fmt.Errorf("%w (--max-cost %s)", errCapReached, p.MaxCost)
	}
	return fmt.Errorf("%w (--max-tokens %d)", errCapReached, p.MaxTokens)
}
