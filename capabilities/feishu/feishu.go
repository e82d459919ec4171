// Package feishu is the groups feishu_docs, feishu_tables, feishu_calendar and
// feishu_tasks: a team's work in Feishu, reached as the speaker or as the app.
package feishu

import (
	"context"
	"embed"
	"encoding/json"
	"slices"
	"strings"
	"text/template"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/platforms/known"
)

//go:embed *.md
var documents embed.FS

// workspaceOptions are the operator's settings.
type workspaceOptions struct {
	AppID, AppSecret, APIURL string
	// AccountsURL is where people sign in.
	AccountsURL string
	// Accounts, if set, has every call made as the speaker. Without it calls are made as the app.
	Accounts *accounts.Manager
	// Sandbox holds the pictures for documents, and saved tables.
	Sandbox *sandbox.Sandbox
	// Zone is that of the times that tools take and give, in a chat that has none of its own.
	Zone *time.Location
}

// workspaceTools is one app's way into Feishu. It keeps nothing but the pace of its calls.
type workspaceTools struct {
	options workspaceOptions
	api     *feishuapi.Client
	pacer   pacer
}

// newWorkspace makes no request.
func newWorkspace(options workspaceOptions) *workspaceTools {
	return &workspaceTools{options: options, api: feishuapi.New(options.APIURL, options.AppID, options.AppSecret)}
}

func (w *workspaceTools) asPerson() bool { return w.options.Accounts != nil }

// groups returns the four groups, each with the skill of the same name.
func (w *workspaceTools) groups() []capabilities.Group {
	return []capabilities.Group{
		w.group("feishu_docs", "Read and write Feishu documents and wiki pages", "读写飞书文档和知识库", w.docTools()),
		w.group("feishu_tables", "Read and fill Feishu sheets and bitables", "读取和填写飞书电子表格、多维表格", w.tableTools()),
		w.group("feishu_calendar", "Find free times and book Feishu meetings", "查找空闲时间，预订飞书会议", w.calendarTools()),
		w.group("feishu_tasks", "Create and complete Feishu tasks", "创建和完成飞书任务", w.taskTools()),
	}
}

func (w *workspaceTools) group(name, summary, chinese string, tools []capabilities.Tool) capabilities.Group {
	if !w.asPerson() {
		needPerson := []string{"feishu_doc_search", "feishu_calendar_agenda", "feishu_task_list"}
		tools = slices.DeleteFunc(tools, func(tool capabilities.Tool) bool { return slices.Contains(needPerson, tool.Name) })
	}
	for i, tool := range tools {
		tools[i].Effect = w.effectOf(tool)
	}
	var document strings.Builder
	// The templates are embedded, and every test runs them.
	_ = template.Must(template.ParseFS(documents, name+".md")).Execute(&document, struct{ AsPerson bool }{w.asPerson()})
	return capabilities.Group{
		Name: name, Skill: capabilities.Skill{ID: name, Summary: summary, Document: document.String(), Chinese: chinese}, Tools: tools,
		OpenToOutsiders: true,
		Platform:        known.Feishu, AdminsOnly: !w.asPerson(), UsesPersonsAccount: w.asPerson(),
	}
}

// effectOf declares a tool's calls. Feishu takes an address only as the id of a document, and requests none.
func (w *workspaceTools) effectOf(tool capabilities.Tool) func(context.Context, agent.Caller, json.RawMessage) capabilities.Effect {
	return func(_ context.Context, caller agent.Caller, arguments json.RawMessage) capabilities.Effect {
		effect := capabilities.Effect{Kind: capabilities.ActsElsewhere, Yields: capabilities.OutsideLinks}
		if tool.ReadOnly {
			effect.Kind = capabilities.Searches
		}
		if tool.ChangesFiles != nil && tool.ChangesFiles(arguments) { // it saves a new file
			effect.Undoable = func() bool { return w.options.Sandbox.CanUndo(caller) }
		}
		return effect
	}
}

// define makes a tool of a method of client, which is set up for each call's caller.
func define[A, R any](w *workspaceTools, name, description string, run func(*client, context.Context, A) (R, error)) capabilities.Tool {
	return capabilities.Define(name, description, func(ctx context.Context, caller agent.Caller, args A) (R, error) {
		return run(w.clientFor(caller), ctx, args)
	})
}
