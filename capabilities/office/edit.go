package office

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/format/revise"
)

const (
	maxEdits = 100
	// reviser is the author of tracked changes. A chat's name for the person who asked is not for outsiders.
	reviser = "Skillgate"
)

type editArgs struct {
	Path         string        `json:"path" jsonschema:"a .docx or .pptx file"`
	Edits        []revise.Edit `json:"edits"`
	SaveAs       string        `json:"save_as,omitempty" jsonschema:"omit to change the file itself"`
	TrackChanges bool          `json:"track_changes,omitempty" jsonschema:"make a Word redline"`
}

type editResult struct {
	written
	Changed int `json:"changed"`
}

func (t tools) editTool() capabilities.Tool {
	tool := capabilities.Define("office_edit_doc", "Replace passages of a DOCX or PPTX and keep all else. All edits apply, or none.", t.edit).Quoting(agent.QuotesNamedFiles).WritesFiles()
	tool.Effect = t.changing(capabilities.OwnWords, func(arguments json.RawMessage) string {
		return cmp.Or(capabilities.StringArgument(arguments, "save_as"), capabilities.StringArgument(arguments, "path"))
	})
	return tool
}

// changing is the Effect of a call that changes the file or folder that target names.
func (t tools) changing(yields capabilities.Yield, target func(json.RawMessage) string) func(context.Context, agent.Caller, json.RawMessage) capabilities.Effect {
	return func(_ context.Context, caller agent.Caller, arguments json.RawMessage) capabilities.Effect {
		return capabilities.Effect{Kind: capabilities.InChat, Yields: yields, Undoable: func() bool { return t.Sandbox.CanUndo(caller, target(arguments)) }}
	}
}

func (t tools) edit(ctx context.Context, caller agent.Caller, args editArgs) (result editResult, err error) {
	if len(args.Edits) == 0 || len(args.Edits) > maxEdits {
		return result, fmt.Errorf("give from 1 to %d edits", maxEdits)
	}
	target := cmp.Or(args.SaveAs, args.Path)
	request := revise.Request{Edits: args.Edits, Ending: strings.ToLower(path.Ext(target))}
	if request.Ending != ".docx" && request.Ending != ".pptx" {
		return result, fmt.Errorf("%.200s must end in .docx or .pptx: office_convert makes one of an older file", path.Base(target))
	}
	if args.TrackChanges {
		request.Track = &revise.Tracking{Author: reviser, At: time.Now()}
	}
	root := t.Sandbox.ForCaller(caller)
	file, err := root.Open(args.Path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	result.written, err = save(root, target, func(out io.Writer) (err error) {
		result.Changed, err = runJob(ctx, revise.Job, caller, request, child.Streams{Files: []*os.File{file.OS()}, Output: out})
		return err
	})
	if err != nil {
		err = fmt.Errorf("%w; nothing was changed", err)
	}
	return result, err
}
