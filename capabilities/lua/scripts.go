package lua

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
)

const (
	scriptEnding   = ".lua"
	maxScriptBytes = 256 << 10
	// A listing ends after so many scripts, or so many folders: the root may be a whole disk.
	maxListedScripts = 200
	maxListedFolders = 1000
)

// locateScript accepts only .lua files, so that these tools are no way around cap_files.
func (r *runner) locateScript(caller agent.Caller, given string) (*sandbox.Root, string, error) {
	root := r.options.Sandbox.ForCaller(caller)
	place, err := root.Resolve(given)
	if err == nil && (path.Ext(place.Name) != scriptEnding || path.Ext(place.Target) != scriptEnding) {
		err = errors.New("a script's path must end in .lua")
	}
	return root, place.Name, err
}

type writeArgs struct {
	Path    string `json:"path" jsonschema:"relative, ending in .lua"`
	Content string `json:"content"`
}

type writeResult struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func (r *runner) writeScript(_ context.Context, caller agent.Caller, args writeArgs) (writeResult, error) {
	root, name, err := r.locateScript(caller, args.Path)
	if err != nil {
		return writeResult{}, err
	}
	if len(args.Content) > maxScriptBytes {
		return writeResult{}, fmt.Errorf("%w: a script may have %d bytes", sandbox.ErrTooLarge, maxScriptBytes)
	}
	size, err := root.Write(name, strings.NewReader(args.Content))
	return writeResult{Path: name, Bytes: size}, err
}

type scriptList struct {
	Scripts   []string `json:"scripts"`
	Truncated bool     `json:"truncated,omitempty"`
}

func (r *runner) listScripts(_ context.Context, caller agent.Caller, _ struct{}) (scriptList, error) {
	root := r.options.Sandbox.ForCaller(caller)
	scripts, folders, visited := []string{}, []string{""}, 0
	for ; visited < min(len(folders), maxListedFolders); visited++ {
		folder := folders[visited]
		names, err := root.List(folder)
		if err != nil && folder == "" { // those below may be closed to us
			return scriptList{}, err
		}
		for _, name := range names {
			if strings.HasSuffix(name, "/") {
				folders = append(folders, folder+name)
			} else if path.Ext(name) == scriptEnding {
				scripts = append(scripts, folder+name)
			}
		}
	}
	slices.Sort(scripts)
	return scriptList{
		Scripts:   scripts[:min(len(scripts), maxListedScripts)],
		Truncated: len(scripts) > maxListedScripts || visited < len(folders),
	}, nil
}

type runArgs struct {
	Path      string `json:"path"`
	Args      any    `json:"args,omitempty" jsonschema:"an object or array: the script's global args"`
	TimeoutMS int64  `json:"timeout_ms,omitempty" jsonschema:"omit for the longest allowed"`
}

type runResult struct {
	Output string `json:"output"`
}

func (r *runner) runScript(ctx context.Context, caller agent.Caller, args runArgs) (runResult, error) {
	run, err := r.prepare(caller, args, r.options.Timeout)
	if err != nil {
		return runResult{}, err
	}
	release, err := r.directRuns.Take(child.PersonOf(caller))
	if errors.Is(err, child.ErrPersonFull) {
		return runResult{}, fmt.Errorf("one person may run %d scripts at once: wait for one to end", maxDirectRunsPerPerson)
	} else if err != nil {
		return runResult{}, fmt.Errorf("%d scripts are running already: try again in a moment", maxDirectRuns)
	}
	defer release()
	err = r.execute(ctx, run)
	result := runResult{Output: fitOutput(run.printed.String(), caller)}
	if err != nil {
		return runResult{}, &capabilities.Failure{Message: err.Error(), Details: result}
	}
	return result, nil
}

// fitOutput leaves half of a result to JSON's escapes and to the other fields.
func fitOutput(printed string, caller agent.Caller) string {
	if caller.ResultBytes == 0 {
		return printed
	}
	return keepEnds(printed, caller.ResultBytes/2)
}

// prepare reads the script, so that later changes to its file do not affect the run.
func (r *runner) prepare(caller agent.Caller, args runArgs, timeout time.Duration) (*execution, error) {
	if args.TimeoutMS < 0 {
		return nil, errors.New("timeout_ms cannot be negative")
	}
	if args.TimeoutMS > 0 && args.TimeoutMS < timeout.Milliseconds() {
		timeout = time.Duration(args.TimeoutMS) * time.Millisecond
	}
	root, name, err := r.locateScript(caller, args.Path)
	if err != nil {
		return nil, err
	}
	script := program{Path: name, ArgsJSON: []byte("{}"), MemoryBytes: int64(r.options.MemoryMB) << 20, Timezone: cmp.Or(caller.Zone, r.options.Location).String()}
	if script.Source, err = readPart(root, name, 0, 0, maxScriptBytes); err != nil {
		return nil, err
	}
	if text, _ := args.Args.(string); json.Valid([]byte(text)) { // some models send an object as text
		script.ArgsJSON = []byte(text)
	} else if args.Args != nil {
		script.ArgsJSON, err = json.Marshal(args.Args)
	}
	return &execution{caller: caller, program: script, timeout: timeout}, err
}
