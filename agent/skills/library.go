package skills

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"skillgate/agent"
)

const (
	// lockName is held to change the list or to close groups. Without it, two deactivations at once could each see the other's skill
	// keeping a group open, and neither would ask its guard.
	lockName = "skills"
)

// Store keeps activations and the audit trail.
type Store interface {
	agent.Auditor
	// Activations are in order of activation.
	Activations(ctx context.Context, session agent.SessionID) ([]agent.Activation, error)
	// ActivateSkill takes the id of the model's call, or "" for a person.
	ActivateSkill(ctx context.Context, session agent.SessionID, id, callID string) error
	MarkSkillUsed(ctx context.Context, session agent.SessionID, id string) error
	CloseIdleSkill(ctx context.Context, session agent.SessionID, id string) (closed bool, err error)
	DeactivateSkills(ctx context.Context, session agent.SessionID, ids ...string) error
	// TurnSkills and SetTurnSkills keep the activations of a side turn.
	TurnSkills(ctx context.Context, turn int64) ([]string, error)
	SetTurnSkills(ctx context.Context, turn int64, ids []string) error
	SessionsWithSkill(ctx context.Context, id string) ([]agent.SessionID, error)
	// ForgetSkill deactivates a skill in all sessions.
	ForgetSkill(ctx context.Context, id string) error
	// WithLock runs work under a lock that holds across processes and nodes.
	WithLock(ctx context.Context, name string, work func(context.Context) error) error
}

// Guard is asked before a group closes for a session. A reason that is not empty refuses.
type Guard func(ctx context.Context, session agent.SessionID) (reason string, err error)

// Options is what a Library is made of.
type Options struct {
	Folder       *Folder
	Store        Store
	BuiltIn      []Skill
	AlwaysActive []string
	// Scope, if set, narrows the skills for a session.
	Scope func(...agent.SessionID) Scope
	// Aliases, if set, returns all ids of a session, which Scope is then given.
	Aliases func(context.Context, agent.SessionID) ([]agent.SessionID, error)
	// OwnDir, if set, returns the folder of the skills that exist for one session alone.
	OwnDir func(agent.SessionID) string
	// Groups has a key for every known group, and its guard if it has one.
	Groups map[string]Guard
	// GroupOf names the group of a tool, or is empty for a tool that is not ours.
	GroupOf func(tool string) string
	// ForeignTools gives the group that another agent's tool, in lower case, means in allowed-tools.
	ForeignTools map[string]string
	Shell        Shell
}

// Library is the skills under one configuration. It is safe for concurrent use.
type Library struct {
	options Options
	// ownFolders has a *Folder for each session with skills of its own.
	ownFolders sync.Map

	mu      sync.Mutex
	source  *contents // from which catalog was built
	catalog Catalog
}

// NewLibrary returns a Library. It reads neither the folder nor the store yet.
func NewLibrary(options Options) *Library {
	return &Library{options: options}
}

// Catalog is every skill, sorted by id, and whatever failed to be one. Its
// slices are shared: do not change them.
type Catalog struct {
	Skills   []Skill   `json:"skills"`
	Problems []Problem `json:"problems,omitempty"`
}

// Find looks a skill up by its id.
func (c Catalog) Find(id string) (Skill, bool) {
	i, found := slices.BinarySearchFunc(c.Skills, id, func(s Skill, id string) int { return strings.Compare(s.ID, id) })
	if !found {
		return Skill{}, false
	}
	return c.Skills[i], true
}

// Catalog returns the skills as they are on disk now, and logs what is newly wrong with them.
func (l *Library) Catalog() Catalog {
	source := l.options.Folder.current()
	l.mu.Lock()
	defer l.mu.Unlock()
	if source != l.source {
		former := l.catalog
		l.source, l.catalog = source, l.build(source)
		logNews(former, l.catalog)
	}
	return l.catalog
}

func (l *Library) build(source *contents) Catalog {
	all := append(append([]Skill{}, source.skills...), l.options.BuiltIn...)
	slices.SortStableFunc(all, func(a, b Skill) int { return strings.Compare(a.ID, b.ID) })
	all = slices.CompactFunc(all, func(a, b Skill) bool { return a.ID == b.ID }) // the operator's comes first
	for i, skill := range all {
		all[i] = l.resolve(skill)
	}
	return Catalog{Skills: all, Problems: source.problems}
}

// resolve adds the groups that a skill's allowed-tools open, and notes what it cannot have.
func (l *Library) resolve(skill Skill) Skill {
	skill.Groups = appendNew([]string{}, skill.Groups...)
	skill.Notes = slices.Clone(skill.Notes)
	note := func(words string, names []string) {
		if len(names) > 0 {
			skill.Notes = append(skill.Notes, words+strings.Join(names, ", "))
		}
	}
	var unavailable []string
	for _, tool := range skill.tools {
		if isShellTool(tool) {
			continue // WithoutShell has a note for it
		}
		if group := l.groupOf(tool); l.knows(group) {
			skill.Groups = appendNew(skill.Groups, group)
		} else {
			unavailable = append(unavailable, tool)
		}
	}
	note("unknown groups in cap_groups: ", slices.DeleteFunc(slices.Clone(skill.Groups), l.knows))
	note("unavailable tools in allowed-tools: ", unavailable)
	if skill.shell = l.options.Shell; skill.shell.Group == "" {
		return skill.WithoutShell()
	}
	if skill.opensShell() {
		skill.Groups = appendNew(skill.Groups, skill.shell.Opens...)
	}
	return skill
}

func (l *Library) groupOf(tool string) string {
	return cmp.Or(l.options.ForeignTools[strings.ToLower(tool)], l.options.GroupOf(tool))
}

func (l *Library) knows(group string) bool {
	_, known := l.options.Groups[group]
	return known
}

func logNews(former, now Catalog) {
	for _, problem := range now.Problems {
		if !slices.Contains(former.Problems, problem) {
			slog.Warn("a skill file was not loaded", "problem", problem.String())
		}
	}
	for _, skill := range now.Skills {
		if was, _ := former.Find(skill.ID); len(skill.Notes) > 0 && !slices.Equal(was.Notes, skill.Notes) {
			slog.Warn("a skill is loaded in part", "skill", skill.ID, "notes", strings.Join(skill.Notes, "; "))
		}
	}
}

// audit records a change that has been made. A failure is not returned, since it cannot undo the change.
func (l *Library) audit(ctx context.Context, caller agent.Caller, action agent.Action, id string, detail agent.Wording) {
	if err := l.options.Store.Audit(context.WithoutCancel(ctx), caller, action, id, detail); err != nil {
		slog.Error("an audit entry was lost", "session", caller.Session, "action", action, "skill", id, "error", err)
	}
}
