// Package tasks hands work over to side turns: a goal for the model to pursue, or one question to put to many files.
package tasks

import (
	_ "embed"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/format/document"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/sheet"
	"skillgate/internal/ops"
)

const (
	groupName  = "cap_tasks"
	filesSkill = "cap_files"
)

//go:embed skill.md
var skillDocument string

type tasks struct {
	host        *feature.Host
	limits      config.Tasks
	libreOffice *libreoffice.Program
}

// Feature is the task tools and /tasks.
func Feature() feature.Feature {
	return feature.Feature{Name: "tasks", Data: data, Jobs: []child.Servable{document.Job, picture.Job, sheet.Job}, Open: func(host *feature.Host) (feature.Parts, error) {
		t := tasks{host, host.Config.Tasks, libreoffice.New(ops.PrivatePaths(host.Config))}
		return feature.Parts{
			Groups:   []capabilities.Group{t.group()},
			Commands: []bots.Command{{Name: "tasks", Help: helpTasks, Run: t.command}},
			Origins:  bots.Origins{taskOrigin: t.origin, resultOrigin: resultTurn, rowsOrigin: t.rowsTurn},
		}, nil
	}}
}

func (t tasks) group() capabilities.Group {
	const inChat, own = capabilities.InChat, capabilities.OwnWords
	tools := []capabilities.Tool{
		capabilities.Define("task_start", "Start long work beside the chat. Returns at once; the result is posted when it is done.", t.start).
			WithEffect(inChat, own).Quoting(agent.QuotesSavedTexts).SafeToRepeat(),
		capabilities.Define("task_each", "Start a task that reads many files one by one, scans too, and saves a table with one row a file.", t.startEach).
			Changing(t.host.Sandbox, own, "save_as").WritesFiles().SafeToRepeat(),
		capabilities.Define("task_list", "List this chat's running tasks.", t.list).
			WithEffect(inChat, capabilities.OutsideText).Quoting(agent.QuotesSavedTexts).OnlyReads().SafeToRepeat(),
		capabilities.Define("task_tell", "Give one of the speaker's tasks a further instruction.", t.tell).WithEffect(inChat, own).SafeToRepeat(),
		capabilities.Define("task_stop", "End a task.", t.stop).WithEffect(inChat, own),
	}
	for i := range tools {
		tools[i].OfferedTo = func(caller agent.Caller) bool { return !caller.Origin.Side }
	}
	planner := capabilities.Define(planTool, "Show the chat your checklist. Send all of it again when a step is done.", setPlan).
		WithEffect(inChat, own).OnlyReads().SafeToRepeat()
	planner.OfferedTo = func(caller agent.Caller) bool { return caller.Origin.Side }
	return capabilities.Group{
		Name: groupName, Tools: append(tools, planner),
		Skill: capabilities.Skill{ID: groupName, Summary: "Long jobs in the background: research, a table from many files", Document: skillDocument, Chinese: "在后台完成耗时的工作，如调研、把许多文件汇总成表"},
	}
}
