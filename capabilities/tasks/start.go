package tasks

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/store"
)

const maxGoalBytes = 16_000

var errTooMany = errors.New("too many tasks")

type startArgs struct {
	Goal   string   `json:"goal" jsonschema:"the whole job, clear without this conversation"`
	Skills []string `json:"skills,omitempty" jsonschema:"ids of the skills that it starts with; omit for those active here"`
}

type started struct {
	TaskID int64  `json:"task_id"`
	Files  int    `json:"files,omitempty"`
	Note   string `json:"note,omitempty"`
}

func (t tasks) start(ctx context.Context, caller agent.Caller, args startArgs) (started, error) {
	if err := checkText("goal", args.Goal); err != nil {
		return started{}, err
	}
	active, err := t.skillsFor(ctx, caller, args.Skills)
	if err != nil {
		return started{}, err
	}
	return t.begin(ctx, caller, request{key: callKey(caller, args), goal: args.Goal, skills: active})
}

func checkText(name, text string) error {
	if strings.TrimSpace(text) == "" || len(text) > maxGoalBytes {
		return fmt.Errorf("%s must have between 1 and %d bytes; put longer material into a file, and name that", name, maxGoalBytes)
	}
	return nil
}

// skillsFor returns the skills that a task starts with. It gets none that its asker could not have switched on.
func (t tasks) skillsFor(ctx context.Context, caller agent.Caller, wanted []string) ([]string, error) {
	pinnable, skillsErr := t.host.Gate.Pinnable(ctx, caller)
	active, activeErr := t.host.Gate.SkillsForLater(ctx, caller)
	if err := errors.Join(skillsErr, activeErr); err != nil {
		return nil, capabilities.Unavailable("reach the tasks", err)
	}
	for _, id := range wanted {
		if !slices.Contains(pinnable, id) {
			return nil, fmt.Errorf("%.64q is no skill that the speaker may use here", id)
		}
	}
	if len(wanted) == 0 {
		wanted = active
	}
	ids := []string{}
	for _, id := range append(slices.Clip(wanted), filesSkill) {
		if slices.Contains(pinnable, id) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// callKey is the same when a turn repeats a call, as after a crash, so that the call counts once.
func callKey(caller agent.Caller, args any) string {
	if caller.Turn == 0 {
		return "task:" + rand.Text()
	}
	encoded, _ := json.Marshal(args) // they were decoded from JSON
	return fmt.Sprintf("task:%d:%x", caller.Turn, sha256.Sum256(encoded))
}

// request is a task that is about to begin.
type request struct {
	key, goal string
	skills    []string
	table     *table
	files     []string
}

func (t tasks) begin(ctx context.Context, caller agent.Caller, r request) (result started, err error) {
	person := agent.PersonOf(caller.Session, caller.Speaker)
	err = t.host.Store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Serialize("tasks:" + person); err != nil {
			return err
		}
		id, err := turnOf(tx.Queries, r.key)
		if result = (started{TaskID: id, Files: len(r.files)}); id != 0 || err != nil {
			return err
		}
		askers, err := sideTurnAskers(tx.Queries)
		if err != nil {
			return err
		}
		if len(askers) >= t.limits.MaxPerNode {
			result.Note = fmt.Sprintf("%d other tasks are open, and a node runs %d at once, so this one may have to wait", len(askers), t.limits.MaxPerNode)
		}
		if len(slices.DeleteFunc(askers, func(asker string) bool { return asker != person })) >= t.limits.MaxPerPerson {
			return errTooMany
		}
		message := messageOf(tx, caller, r.key, r.goal, r.table)
		message.Skills, message.At.Private = []string{groupName}, caller.OneToOne
		if result.TaskID, err = tx.BeginSideTurn(message, caller.Turn, r.skills); err != nil {
			return err
		}
		return addFiles(tx, caller, result.TaskID, r.files)
	})
	if errors.Is(err, errTooMany) {
		return started{}, fmt.Errorf("a person may have %d tasks open, in all chats together: wait for one to end, or stop one", t.limits.MaxPerPerson)
	}
	return result, capabilities.Unavailable("reach the tasks", err)
}

func messageOf(tx *store.Tx, caller agent.Caller, key, text string, table *table) store.Incoming {
	encoded, _ := json.Marshal(detail{Own: !caller.Outside, ByOperator: caller.Operator, Table: table}) // it has only text and flags
	return store.Incoming{Key: key, Session: caller.Session, From: caller.Speaker, ReceivedAt: tx.Now, Text: text, Origin: taskOrigin, Detail: encoded}
}
