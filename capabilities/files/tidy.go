package files

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
)

var errSkillsStay = errors.New("nothing under @skills/ can be deleted or moved: an admin takes a skill out with unregister_skill")

type deleteArgs struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive,omitempty" jsonschema:"for a folder that is not empty"`
}

type deleteResult struct {
	Path string `json:"path"`
	Note string `json:"note,omitempty"`
}

func (t tools) delete(_ context.Context, caller agent.Caller, args deleteArgs) (deleteResult, error) {
	if _, inSkills := cutSkills(args.Path); inSkills {
		return deleteResult{}, errSkillsStay
	}
	root := t.Sandbox.ForCaller(caller)
	err := root.Delete(args.Path, args.Recursive)
	if errors.Is(err, sandbox.ErrNotEmpty) {
		err = fmt.Errorf("%w: pass recursive to delete it with all that is in it", err)
	}
	result := deleteResult{Path: nameIn(root, args.Path)}
	if lost := root.Unkept(); lost > 0 {
		result.Note = fmt.Sprintf("this cannot be undone for %d file(s), which the trash could not keep; tell the user", lost)
	}
	return result, err
}

type moveArgs struct {
	From string `json:"from"`
	To   string `json:"to" jsonschema:"the new path, or a folder ending in /"`
}

type moveResult struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (t tools) move(_ context.Context, caller agent.Caller, args moveArgs) (moveResult, error) {
	_, fromSkills := cutSkills(args.From)
	if _, toSkills := cutSkills(args.To); fromSkills || toSkills {
		return moveResult{}, errSkillsStay
	}
	if strings.HasSuffix(args.To, "/") || args.To == "." {
		args.To = path.Join(args.To, path.Base(args.From))
	}
	root := t.Sandbox.ForCaller(caller)
	err := root.Move(args.From, args.To)
	if errors.Is(err, sandbox.ErrExists) {
		err = fmt.Errorf("%w, and nothing is overwritten: choose another name, or end it in / to move into a folder", err)
	}
	return moveResult{From: nameIn(root, args.From), To: nameIn(root, args.To)}, err
}

// nameIn is a path as results show it: clean, and never the host's.
func nameIn(root *sandbox.Root, given string) string {
	folder, _ := root.Resolve(path.Dir(path.Clean(given))) // the operation has checked it
	return path.Join(folder.Name, path.Base(path.Clean(given)))
}
