package files

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/sandbox"
)

var (
	errSkillClosed   = errors.New("under @skills/ only the files of this chat's active skills can be read: activate the skill first")
	errSkillAdmins   = errors.New("only an admin may change files under @skills/")
	errOwnSkill      = errors.New("this chat's own skills change only by a proposal that an admin allows")
	errSkillMarkdown = errors.New("only .md files may be written under @skills/")
)

// location is a checked path in the session's root or in the skills folder.
type location struct {
	sandbox.Place
	root     *sandbox.Root
	path     string // as given, but relative to root
	inSkills bool
	// inOwnSkill is set in a skill that exists for the session alone.
	inOwnSkill bool
}

// cutSkills is the only way into the skills folder, for approvals as for the
// tools. Any other spelling goes to the session's root, which refuses it.
func cutSkills(given string) (relative string, inSkills bool) {
	if first, rest, _ := strings.Cut(given, "/"); first == sandbox.SkillsName {
		return strings.TrimLeft(rest, "/"), true
	}
	return given, false
}

func (t tools) locate(caller agent.Caller, given string) (at location, err error) {
	at.root = t.Sandbox.ForCaller(caller)
	if at.path, at.inSkills = cutSkills(given); at.inSkills {
		if own := t.Sandbox.OwnSkills(caller.Session, at.path); own != nil {
			at.root, at.inOwnSkill = own, true
		} else if at.root, err = t.Sandbox.SkillsForCaller(t.SkillsDir, caller); err != nil {
			return at, err
		}
	}
	at.Place, err = at.root.Resolve(at.path)
	return at, err
}

func (t tools) locateToRead(ctx context.Context, caller agent.Caller, given string) (location, error) {
	at, err := t.locate(caller, given)
	if err != nil || at.Name == "." {
		return at, err
	}
	err = t.checkReadable(ctx, caller, at, at.Name)
	if err == nil && at.Target != at.Name {
		err = t.checkReadable(ctx, caller, at, at.Target)
	}
	return at, err
}

func (t tools) checkReadable(ctx context.Context, caller agent.Caller, at location, name string) error {
	if !at.inSkills || privileged(caller) {
		return nil
	}
	readable, err := t.ReadableSkillFile(ctx, caller, name)
	switch {
	case err != nil:
		return capabilities.Unavailable("look up the active skills", err, "session", caller.Session)
	case !readable:
		return errSkillClosed
	}
	return nil
}

func (t tools) locateToWrite(caller agent.Caller, given string) (location, error) {
	at, err := t.locate(caller, given)
	switch {
	case err != nil || !at.inSkills:
		return at, err
	case at.inOwnSkill:
		return at, errOwnSkill
	case !privileged(caller):
		return at, errSkillAdmins
	case path.Ext(at.Name) != ".md" || path.Ext(at.Target) != ".md":
		return at, errSkillMarkdown
	}
	return at, nil
}

// needsApproval holds back an admin's change to a skill, which other chats will
// take as instructions. Anyone else's is refused without troubling an admin.
func (t tools) needsApproval(caller agent.Caller, arguments json.RawMessage) bool {
	if t.SkipSkillApproval || caller.Operator || !caller.Speaker.Admin {
		return false
	}
	var args struct {
		Path string `json:"path"`
	}
	if err := json.Unmarshal(arguments, &args); err != nil {
		return true
	}
	_, inSkills := cutSkills(args.Path)
	return inSkills
}

func namesSkillFile(arguments json.RawMessage) bool {
	var args struct {
		Path string `json:"path"`
	}
	_ = json.Unmarshal(arguments, &args) // with no readable path, it is ""
	_, inSkills := cutSkills(args.Path)
	return inSkills
}

func privileged(caller agent.Caller) bool {
	return caller.Operator || caller.Speaker.Admin
}

// shown is the path as the model should write it.
func (at location) shown() string { return at.show(at.Name) }

// show returns another name in the same root as the model should see it.
func (at location) show(name string) string {
	if at.inSkills {
		return path.Join(sandbox.SkillsName, name)
	}
	return name
}
