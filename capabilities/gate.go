package capabilities

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/confine/links"
)

// Gate decides what each caller sees and may call. It keeps no state of any
// session: every answer is derived from the store and the skills folder.
type Gate struct {
	folder *skills.Folder
	store  Store
	policy atomic.Pointer[policy]
}

// Store keeps the active skills, the known addresses and the audit trail.
type Store interface {
	skills.Store
	links.Store
}

var _ agent.Toolbox = (*Gate)(nil)

// Options is the part of a Gate that a config reload replaces.
type Options struct {
	Groups []Group
	// Access holds rules by the name of their group.
	Access       map[string]Access
	AlwaysActive []string
	// KeepIdle leaves skills active however long they go unused.
	KeepIdle bool
	// Scope, if set, narrows the skills for a session. It never widens Access.
	Scope func(...agent.SessionID) skills.Scope
	// Aliases, if set, returns all ids of a session, which Scope is then given.
	Aliases func(context.Context, agent.SessionID) ([]agent.SessionID, error)
	// OwnSkillsDir, if set, returns the folder of the skills that exist for one session alone.
	OwnSkillsDir func(agent.SessionID) string
	// MaxTools is the most that a model is offered. Zero is no limit.
	MaxTools int
	// ContextTokens is the model's window, and InstructionBytes the size of the operator's
	// instructions. A skill that would leave no room to talk is not activated. Zero is no limit.
	ContextTokens, InstructionBytes int
	// TrustedHosts may be fetched at any address. Each is host, host:port or *.domain.
	TrustedHosts []string
	// Pinnings are refused if they list a skill that their caller may not have.
	Pinnings []Pinning
}

// NewGate returns a gate with no tools until Configure, so that groups can be built on it.
func NewGate(skillsDir string, store Store) *Gate {
	g := &Gate{folder: skills.NewFolder(skillsDir), store: store}
	empty, _ := g.newPolicy(Options{}) // with no groups there is nothing to refuse
	g.policy.Store(empty)
	return g
}

// Configure replaces all options at once, or none if it fails. It contacts no
// Source. The warnings name settings that match nothing.
func (g *Gate) Configure(options Options) (warnings []string, err error) {
	p, err := g.newPolicy(options)
	if err != nil {
		return nil, err
	}
	if err := p.checkPinnings(options.Pinnings); err != nil {
		return nil, err
	}
	g.policy.Store(p)
	return p.warnings(options), nil
}

// policy is one configuration. It never changes, so a decision sees all of one or all of another.
type policy struct {
	library      *skills.Library
	groups       []*group // by name
	byName       map[string]*group
	byTool       map[string]*group // without the tools of sources
	maxTools     int
	trustedHosts []string
	keepIdle     bool
	// activators name the groups with ActivatesSkills.
	activators []string
	// approvesFileChanges is set if the operator wants changes to files approved.
	approvesFileChanges bool
	// contextTokens and instructionBytes are as in Options.
	contextTokens, instructionBytes int
}

func (g *Gate) newPolicy(options Options) (*policy, error) {
	p := &policy{byName: map[string]*group{}, byTool: map[string]*group{}, maxTools: options.MaxTools, trustedHosts: options.TrustedHosts}
	p.contextTokens, p.instructionBytes, p.keepIdle = options.ContextTokens, options.InstructionBytes, options.KeepIdle
	library := skills.Options{
		Folder: g.folder, Store: g.store, AlwaysActive: options.AlwaysActive, Scope: options.Scope, Aliases: options.Aliases,
		Groups: map[string]skills.Guard{}, GroupOf: p.groupOf, ForeignTools: map[string]string{}, OwnDir: options.OwnSkillsDir,
	}
	for _, spec := range options.Groups {
		if err := p.add(spec, options.Access[spec.Name]); err != nil {
			return nil, err
		}
		library.Groups[spec.Name] = nil
		for _, name := range spec.StandsFor {
			library.ForeignTools[name] = spec.Name
		}
		if spec.ProgramGuide != "" {
			library.Shell = skills.Shell{Group: spec.Name, Opens: spec.Opens, Guide: spec.ProgramGuide}
		}
		if spec.Skill.ID != "" {
			library.Groups[spec.Name] = spec.Guard
			library.BuiltIn = append(library.BuiltIn, skills.Skill{
				Entry:  skills.Entry{ID: spec.Skill.ID, Summary: spec.Skill.Summary, Groups: append([]string{spec.Name}, spec.Opens...)},
				Origin: skills.BuiltIn, Document: spec.Skill.Document, Chinese: spec.Skill.Chinese,
			})
		}
	}
	slices.SortFunc(p.groups, func(a, b *group) int { return cmp.Compare(a.Name, b.Name) })
	p.library = skills.NewLibrary(library)
	return p, nil
}

func (p *policy) add(spec Group, access Access) error {
	if p.byName[spec.Name] != nil {
		return fmt.Errorf("two groups are named %s", spec.Name)
	}
	if err := access.check(); err != nil {
		return fmt.Errorf("access.%s.%w", spec.Name, err)
	}
	if len(access.Who) == 0 {
		access.Who = []string{everyone}
		if spec.AdminsOnly {
			access.Who = []string{admins}
		}
	}
	added := &group{Group: spec, access: access}
	added.skillReader = forSkillFiles(added)
	for _, tool := range spec.Tools {
		if other := p.byTool[tool.Name]; other != nil {
			return fmt.Errorf("the tool %s is in both %s and %s", tool.Name, other.Name, spec.Name)
		}
		p.byTool[tool.Name] = added
		p.approvesFileChanges = p.approvesFileChanges || tool.GovernsFileChanges && access.needsApproval(tool)
	}
	if spec.ActivatesSkills {
		p.activators = append(p.activators, spec.Name)
	}
	p.byName[spec.Name] = added
	p.groups = append(p.groups, added)
	return nil
}

// owner returns the one group that a tool's name belongs to, or nil. Of two
// sources that claim it, such as mcp_git and mcp_git_hub, the longer name wins.
// What is open plays no part, so a name never moves from one rule to another.
func (p *policy) owner(tool string) *group {
	owner := p.byTool[tool]
	if owner != nil {
		return owner
	}
	for _, g := range p.groups {
		if g.Source != nil && (owner == nil || len(g.Name) > len(owner.Name)) && g.Source.Owns(tool) {
			owner = g
		}
	}
	return owner
}

func (p *policy) groupOf(tool string) string {
	if owner := p.owner(tool); owner != nil {
		return owner.Name
	}
	return ""
}

func (p *policy) warnings(options Options) []string {
	var warnings []string
	for _, name := range slices.Sorted(maps.Keys(options.Access)) {
		if p.byName[name] == nil {
			warnings = append(warnings, fmt.Sprintf("access.%s names no group; the groups are %v", name, slices.Sorted(maps.Keys(p.byName))))
			continue
		}
		// A source's tools, and their other names, are checked once it has listed them.
		if g := p.byName[name]; g.Source == nil {
			warnings = append(warnings, g.access.unmatched(name, g.Tools)...)
		}
	}
	for _, id := range options.AlwaysActive {
		if _, found := p.library.Catalog().Find(id); !found {
			warnings = append(warnings, fmt.Sprintf("skills.always_active: there is no skill %s", id))
		}
	}
	return warnings
}
