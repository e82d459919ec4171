package tasks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	planTool = "task_plan"
	// A plan has to fit into one message.
	maxPlanSteps = 20
	stepRunes    = 100
)

var (
	statusHeading = phrase.Phrase{En: "**Task %d**: %s", Zh: "**任务 %d**：%s"}
	stateWorking  = phrase.Phrase{En: "working", Zh: "进行中"}
	stateQueued   = phrase.Phrase{En: "waiting for its turn", Zh: "排队中"}
	stateWaiting  = phrase.Phrase{En: "waiting for an answer", Zh: "等待答复"}
	stateDone     = phrase.Phrase{En: "done", Zh: "已完成"}
	stateCutShort = phrase.Phrase{En: "ended unfinished", Zh: "未完成，已结束"}
	filesRead     = phrase.Phrase{En: "%d of %d files", Zh: "%d / %d 个文件"}
	tokensSpent   = phrase.Phrase{En: "%d tokens", Zh: "%d 个 token"}
	stopLabel     = phrase.Phrase{En: "Stop", Zh: "停止"}
)

func stateOf(turn *store.Turn) phrase.Phrase {
	switch {
	case !turn.WaitUntil.IsZero():
		return stateWaiting
	case turn.Tries == 0:
		return stateQueued
	}
	return stateWorking
}

type planArgs struct {
	Steps []string `json:"steps" jsonschema:"a few words each; a finished one starts with [x]"`
}

// setPlan only checks the plan. The call is in the task's journal, from which the status takes it.
func setPlan(_ context.Context, caller agent.Caller, args planArgs) (none struct{}, _ error) {
	if !caller.Origin.Side {
		return none, errors.New("only a task has a plan")
	}
	if len(args.Steps) == 0 || len(args.Steps) > maxPlanSteps {
		return none, fmt.Errorf("a plan has 1 to %d steps", maxPlanSteps)
	}
	return none, nil
}

// planOf returns nil unless the call sets a plan.
func planOf(call agent.ToolCall) (steps []string) {
	var args planArgs
	if call.Name != planTool || json.Unmarshal([]byte(call.Arguments), &args) != nil || len(args.Steps) > maxPlanSteps {
		return nil
	}
	for _, step := range args.Steps {
		steps = append(steps, plaintext.Excerpt(step, stepRunes))
	}
	return steps
}

func lastPlan(journal []agent.Message) []string {
	for _, message := range slices.Backward(journal) {
		for _, call := range slices.Backward(message.Calls) {
			if steps := planOf(call); steps != nil {
				return steps
			}
		}
	}
	return nil
}

// status is what the chat is shown of a task.
type status struct {
	id                        int64
	title, language, currency string

	mu          sync.Mutex
	plan        []string
	tool        string
	read, files int
	tokens      int64
	cost        agent.Money
	ended       store.Outcome
}

func (s *status) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// recall reads what earlier tries of the task have planned and spent.
func (s *status) recall(ctx context.Context, db *store.Store, turn *store.Turn) error {
	history, err := turn.History(ctx)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = store.Found(db.Read(ctx).Row(`SELECT input_tokens + output_tokens, unstored_cost FROM turns WHERE id = $1`, turn.ID).Scan(&s.tokens, (*int64)(&s.cost)))
	for _, message := range history.Current {
		s.cost += message.Usage.Cost
	}
	s.plan = lastPlan(history.Current)
	return err
}

func (s *status) observe(event agent.Event) {
	s.change(func() {
		switch plan := planOf(event.Call); {
		case event.Kind == agent.TokensSpent:
			s.tokens, s.cost = s.tokens+int64(event.Usage.Input+event.Usage.Output), s.cost+event.Usage.Cost
		case event.Kind == agent.ToolStarted && plan != nil:
			s.plan = plan
		case event.Kind == agent.ToolStarted:
			s.tool = event.Call.Name
		}
	})
}

func (s *status) show(waiting bool) (markdown string, buttons []bots.Button) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lines := []string{statusHeading.In(s.language, s.id, phrase.Literal(s.title)), ""}
	for _, step := range s.plan {
		lines = append(lines, checklistItem(step))
	}
	facts := []string{s.state(waiting)}
	if s.files > 0 {
		facts = append(facts, filesRead.In(s.language, s.read, s.files))
	}
	if s.cost > 0 {
		facts = append(facts, s.cost.Rounded()+" "+phrase.Literal(s.currency))
	} else {
		facts = append(facts, tokensSpent.In(s.language, s.tokens))
	}
	if s.ended == "" {
		buttons = []bots.Button{{Label: stopLabel.In(s.language), Command: stopCommand(s.id)}}
	}
	return strings.Join(append(lines, "", strings.Join(facts, " · ")), "\n"), buttons
}

func (s *status) state(waiting bool) string {
	switch {
	case s.ended == store.Answered:
		return stateDone.In(s.language)
	case s.ended != "":
		return stateCutShort.In(s.language)
	case waiting:
		return stateWaiting.In(s.language)
	case s.tool != "":
		return stateWorking.In(s.language) + " " + phrase.Code(s.tool)
	}
	return stateWorking.In(s.language)
}

func checklistItem(step string) string {
	box := "⬜"
	switch step = strings.TrimPrefix(step, "- "); strings.ToLower(step[:min(len(step), 3)]) {
	case "[x]":
		box, step = "✅", step[3:]
	case "[ ]":
		step = step[3:]
	}
	return "- " + box + " " + phrase.Literal(strings.TrimSpace(step))
}
