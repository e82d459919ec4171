package feishu

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	larktask "github.com/larksuite/oapi-sdk-go/v3/service/task/v2"

	"skillgate/capabilities"
	"skillgate/internal/platforms/feishuapi"
)

const (
	maxTaskText    = 3000
	maxTaskMembers = 49 // and the asker
	assigneeRole   = "assignee"
)

func (w *workspaceTools) taskTools() []capabilities.Tool {
	return []capabilities.Tool{
		define(w, "feishu_task_list", "List the tasks that are assigned to the speaker.", (*client).listTasks).OnlyReads().SafeToRepeat(),
		define(w, "feishu_task_create", "Create a Feishu task.", (*client).createTask),
		define(w, "feishu_task_complete", "Mark a task as done.", (*client).completeTask).SafeToRepeat(),
	}
}

// task is as results show it.
type task struct {
	ID        string   `json:"task_id"`
	Title     string   `json:"title"`
	Due       string   `json:"due,omitempty"`
	Assignees []string `json:"assignees,omitempty"`
	Done      bool     `json:"done"`
	URL       string   `json:"url,omitempty"`
}

func (c *client) taskOf(t larktask.Task) task {
	completedAt := feishuapi.Value(t.CompletedAt)
	shown := task{ID: feishuapi.Value(t.Guid), Title: feishuapi.Value(t.Summary), URL: feishuapi.Value(t.Url), Done: completedAt != "" && completedAt != "0"}
	due := feishuapi.Value(t.Due)
	if milliseconds, _ := strconv.ParseInt(feishuapi.Value(due.Timestamp), 10, 64); milliseconds > 0 && feishuapi.Value(due.IsAllDay) {
		shown.Due = moment{time.UnixMilli(milliseconds).UTC(), true}.String()
	} else if milliseconds > 0 {
		shown.Due = moment{Time: time.UnixMilli(milliseconds).In(c.zone)}.String()
	}
	for _, member := range t.Members {
		if feishuapi.Value(member.Role) == assigneeRole {
			shown.Assignees = append(shown.Assignees, feishuapi.Value(member.Id))
		}
	}
	return shown
}

type listTasksArgs struct {
	Done   bool `json:"done,omitempty" jsonschema:"list completed tasks instead of open ones"`
	Offset int  `json:"offset,omitempty" jsonschema:"the next_offset of the previous part"`
}

type taskList struct {
	NextOffset int    `json:"next_offset,omitempty"`
	Source     string `json:"source"`
	Tasks      []task `json:"tasks"`
}

func (c *client) listTasks(ctx context.Context, args listTasksArgs) (taskList, error) {
	tasks := follow(func(token string) (page[larktask.Task], error) {
		answer, err := larktask.New(c.config).Task.List(ctx, from(larktask.NewListTaskReqBuilder().PageSize(listPageSize).Completed(args.Done), token).Build())
		if err != nil {
			return page[larktask.Task]{}, err
		}
		return page[larktask.Task]{answer.Data.Items, answer.Data.HasMore, answer.Data.PageToken}, nil
	})
	return listPart(mapped(tasks, c.taskOf), args.Offset, c.resultBytes(), func(part []task, next int) taskList {
		return taskList{NextOffset: next, Source: outsiders, Tasks: part}
	})
}

type createTaskArgs struct {
	Title       string   `json:"title"`
	Assignees   []string `json:"assignees,omitempty" jsonschema:"people's ids (ou_…), or me; left out, the speaker"`
	Due         string   `json:"due,omitempty" jsonschema:"2030-01-31, or 2030-01-31 17:00"`
	Description string   `json:"description,omitempty"`
}

func (c *client) createTask(ctx context.Context, args createTaskArgs) (task, error) {
	if strings.TrimSpace(args.Title) == "" {
		return task{}, errors.New("title is empty")
	}
	draft := &larktask.InputTask{Summary: &args.Title, Description: &args.Description, ClientToken: new(uuid.NewString())}
	var badMembers, badDue error
	draft.Members, badMembers = c.taskMembers(args.Assignees)
	if args.Due != "" {
		draft.Due, badDue = c.due(args.Due)
	}
	if err := errors.Join(badMembers, badDue, checkLength("title", args.Title, maxTaskText), checkLength("description", args.Description, maxTaskText)); err != nil {
		return task{}, err
	}
	answer, err := larktask.New(c.config).Task.Create(ctx, larktask.NewCreateTaskReqBuilder().InputTask(draft).Build())
	if err != nil {
		return task{}, err
	}
	return c.taskOf(feishuapi.Value(answer.Data.Task)), nil
}

// taskMembers has the asker follow a task that is someone else's, or they could not see one that the bot made.
func (c *client) taskMembers(names []string) (members []*larktask.Member, err error) {
	me, known := c.me()
	if len(names) == 0 && known {
		names = []string{me}
	}
	ids, err := c.people(names)
	for _, id := range ids {
		members = append(members, &larktask.Member{Id: &id, Type: new("user"), Role: new(assigneeRole)})
	}
	if known && !slices.Contains(ids, me) {
		members = append(members, &larktask.Member{Id: &me, Type: new("user"), Role: new("follower")})
	}
	return members, errors.Join(err, checkCount("assignees", ids, maxTaskMembers))
}

// due is in milliseconds. A date is its midnight in UTC, whatever the zone.
func (c *client) due(text string) (*larktask.Due, error) {
	at, err := parseMoment("due", text, c.zone)
	if at.dateOnly {
		at.Time = time.Date(at.Year(), at.Month(), at.Day(), 0, 0, 0, 0, time.UTC)
	}
	return &larktask.Due{Timestamp: new(strconv.FormatInt(at.UnixMilli(), 10)), IsAllDay: &at.dateOnly}, err
}

type completeTaskArgs struct {
	TaskID string `json:"task_id" jsonschema:"its id or link"`
}

// completeTask looks first, because Feishu refuses to complete a task twice.
func (c *client) completeTask(ctx context.Context, args completeTaskArgs) (task, error) {
	id := strings.TrimSpace(args.TaskID)
	if address, isLink := findAddress(id); isLink {
		id = address.Query().Get("guid")
	}
	if !idPattern().MatchString(id) {
		return task{}, errors.New("task_id must be a task's id, or its link with guid= in it")
	}
	service := larktask.New(c.config)
	answer, err := service.Task.Get(ctx, larktask.NewGetTaskReqBuilder().TaskGuid(id).Build())
	if err != nil {
		return task{}, err
	}
	shown := c.taskOf(feishuapi.Value(answer.Data.Task))
	if !shown.Done {
		_, err = service.Task.Patch(ctx, larktask.NewPatchTaskReqBuilder().TaskGuid(id).Body(&larktask.PatchTaskReqBody{
			Task: &larktask.InputTask{CompletedAt: new(strconv.FormatInt(time.Now().UnixMilli(), 10))}, UpdateFields: []string{"completed_at"},
		}).Build())
	}
	shown.Done = true
	return shown, err
}
