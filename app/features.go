package app

import (
	"context"

	"skillgate/capabilities/accounts"
	"skillgate/capabilities/api"
	"skillgate/capabilities/chat"
	"skillgate/capabilities/feishu"
	"skillgate/capabilities/files"
	"skillgate/capabilities/history"
	"skillgate/capabilities/hooks"
	"skillgate/capabilities/learn"
	"skillgate/capabilities/library"
	"skillgate/capabilities/lua"
	"skillgate/capabilities/mcp"
	"skillgate/capabilities/media"
	"skillgate/capabilities/memory"
	"skillgate/capabilities/office"
	"skillgate/capabilities/results"
	"skillgate/capabilities/scheduler"
	"skillgate/capabilities/shell"
	"skillgate/capabilities/skill"
	"skillgate/capabilities/tasks"
	"skillgate/capabilities/web"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/jail"
	"skillgate/internal/console"
	"skillgate/internal/format/picture"
	"skillgate/internal/ops"
	"skillgate/internal/released"
	"skillgate/internal/store"
)

// builtInFeatures is the one list of features. A new one is a folder, and a line here.
func builtInFeatures() []feature.Feature {
	signIns := new(accounts.Manager)
	return []feature.Feature{
		skill.Feature(),
		results.Feature(),
		files.Feature(),
		office.Feature(),
		web.Feature(),
		media.Feature(),
		memory.Feature(),
		history.Feature(),
		learn.Feature(),
		library.Feature(),
		scheduler.Feature(),
		chat.Feature(),
		tasks.Feature(),
		hooks.Feature(),
		lua.Feature(),
		shell.Feature(),
		accounts.Feature(signIns),
		feishu.Feature(signIns),
		api.Feature(signIns),
		mcp.Feature(signIns),
		console.Feature(),
	}
}

// StoredData describes what the built-in features, and any others, keep in the store.
func StoredData(others ...feature.Feature) (data []store.Data) {
	for _, f := range append(builtInFeatures(), others...) {
		data = append(data, f.Data)
	}
	return append(data, released.Data)
}

// ConsoleLink returns an address that signs the operator at the shell in to the web console, once.
func ConsoleLink(ctx context.Context, operator ops.Operator) (string, error) {
	operator.Config.UseConsoleIfAlone()
	return console.Link(ctx, operator, console.ShellOperator)
}

// RunChild must be the first call of main, and of TestMain. The bot starts its own
// executable again to run scripts and to parse outside formats; in such a process
// RunChild does that job and exits. In any other it returns at once.
func RunChild() {
	jail.Main()
	jobs := []child.Servable{picture.Job} // for the photos that people send
	for _, f := range builtInFeatures() {
		jobs = append(jobs, f.Jobs...)
	}
	child.Main(jobs...)
}
