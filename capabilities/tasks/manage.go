package tasks

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

const titleRunes = 100

var (
	errNoTask   = errors.New("no such task is running in this chat: it may have ended; task_list shows those that are")
	errNotYours = errors.New("that task is someone else's: only its asker may steer it, and only they or an admin may end it")
)

// open returns a session's tasks that have not ended, oldest first.
func (t tasks) open(ctx context.Context, session agent.SessionID) ([]*store.Turn, error) {
	turns, err := t.host.Store.OpenTurns(ctx, session)
	return slices.DeleteFunc(turns, func(turn *store.Turn) bool { return turn.Messages[0].Origin != taskOrigin }), err
}

// find fails with errNoTask if the task is not open in the session.
func (t tasks) find(ctx context.Context, session agent.SessionID, id int64) (*store.Turn, error) {
	open, err := t.open(ctx, session)
	if err != nil {
		return nil, capabilities.Unavailable("reach the tasks", err)
	}
	i := slices.IndexFunc(open, func(turn *store.Turn) bool { return turn.ID == id })
	if i < 0 {
		return nil, errNoTask
	}
	return open[i], nil
}

// titleOf is as much of a goal as the whole chat is shown.
func titleOf(goal store.Incoming) string { return plaintext.Excerpt(goal.Text, titleRunes) }

type listing struct {
	Tasks []entry `json:"tasks"`
}

type entry struct {
	TaskID  int64    `json:"task_id"`
	Goal    string   `json:"goal"`
	Asker   string   `json:"asker"`
	State   string   `json:"state"`
	Minutes int      `json:"minutes"`
	Plan    []string `json:"plan,omitempty"`
}

func (t tasks) list(ctx context.Context, caller agent.Caller, _ struct{}) (listing, error) {
	open, err := t.open(ctx, caller.Session)
	result := listing{Tasks: []entry{}}
	for _, turn := range open {
		history, historyErr := turn.History(ctx)
		err = errors.Join(err, historyErr)
		result.Tasks = append(result.Tasks, entry{
			TaskID: turn.ID, Goal: titleOf(turn.Messages[0]), Asker: bots.Label(turn.Speaker), State: stateOf(turn).En,
			Minutes: int(time.Since(turn.StartedAt).Minutes()), Plan: lastPlan(history.Current),
		})
	}
	return result, capabilities.Unavailable("reach the tasks", err)
}

type idArgs struct {
	TaskID int64 `json:"task_id"`
}

type tellArgs struct {
	TaskID int64  `json:"task_id"`
	Text   string `json:"text"`
}

func (t tasks) tell(ctx context.Context, caller agent.Caller, args tellArgs) (idArgs, error) {
	if err := checkText("text", args.Text); err != nil {
		return idArgs{}, err
	}
	turn, err := t.find(ctx, caller.Session, args.TaskID)
	if err != nil {
		return idArgs{}, err
	}
	if turn.Speaker.ID != caller.Speaker.ID {
		return idArgs{}, errNotYours
	}
	if d, _ := detailOf(turn.Messages[0]); d.Table != nil {
		return idArgs{}, errors.New("task_each asks all its files the same, and cannot be steered: stop it and start another")
	}
	var told bool
	err = t.host.Store.Write(ctx, func(tx *store.Tx) (err error) {
		told, err = tx.Tell(turn.ID, messageOf(tx, caller, callKey(caller, args), args.Text, nil))
		return err
	})
	if err == nil && !told {
		return idArgs{}, errNoTask
	}
	return idArgs{turn.ID}, capabilities.Unavailable("reach the tasks", err)
}

func (t tasks) stop(ctx context.Context, caller agent.Caller, args idArgs) (idArgs, error) {
	turn, err := t.find(ctx, caller.Session, args.TaskID)
	if err != nil {
		return idArgs{}, err
	}
	if turn.Speaker.ID != caller.Speaker.ID && !caller.Speaker.Admin {
		return idArgs{}, errNotYours
	}
	if err := turn.Stop(ctx, agent.PersonOf(caller.Session, caller.Speaker)); errors.Is(err, store.ErrTurnEnded) {
		return idArgs{}, errNoTask
	} else if err != nil {
		return idArgs{}, capabilities.Unavailable("reach the tasks", err)
	}
	if runtime := t.host.Runtime(); runtime != nil {
		runtime.Stopped(turn)
	}
	return args, nil
}
