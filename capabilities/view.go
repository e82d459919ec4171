package capabilities

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"skillgate/agent"
	"skillgate/agent/skills"
)

// view is what one caller has at one moment. Offers, admissions and listings
// all come from it, so they cannot disagree.
type view struct {
	*policy
	caller  agent.Caller
	session skills.Session
	// active holds the skills in force that the caller may use. The others give nothing.
	active []skills.Skill
	// listed gives all the skills that the caller may use.
	listed func() []skills.Skill
}

func (g *Gate) view(ctx context.Context, caller agent.Caller) (view, error) {
	v := view{policy: g.policy.Load(), caller: caller}
	var err error
	if v.session, err = v.library.Session(ctx, caller); err != nil {
		return view{}, err
	}
	v.active = v.usable(v.session.Active())
	v.listed = sync.OnceValue(func() []skills.Skill { return v.usable(v.session.Skills) })
	return v, nil
}

// usable keeps the skills whose every group the caller is allowed.
func (v view) usable(all []skills.Skill) []skills.Skill {
	usable := make([]skills.Skill, 0, len(all))
	for _, skill := range all {
		if v.allows(skill.Groups...) {
			usable = append(usable, v.adapt(skill))
		}
	}
	return usable
}

// allows reports whether the caller may use all of these groups.
func (v view) allows(groups ...string) bool {
	return !slices.ContainsFunc(groups, func(name string) bool { return v.byName[name] != nil && !v.byName[name].denial(v.caller).IsZero() })
}

// denial says why the caller may not use one of these groups, or is zero.
func (v view) denial(groups ...string) agent.Wording {
	for _, name := range groups {
		if g := v.byName[name]; g != nil {
			if denial := g.denial(v.caller); !denial.IsZero() {
				return whyGroupIs.With(name, denial)
			}
		}
	}
	return agent.Wording{}
}

// open returns the groups that the caller may call, in the order in which they
// get room under maxTools: the always open, then by activation, with sources
// last so that no other group's call waits for a server. Those that
// open for a need take no other's room.
func (v view) open() []*group {
	var local, sources, needed []*group
	add := func(g *group) {
		into := &local
		if g.Source != nil {
			into = &sources
		}
		if !slices.Contains(*into, g) {
			*into = append(*into, g)
		}
	}
	for _, g := range v.groups {
		switch {
		case !g.alwaysOpen() || !v.allows(g.Name):
		case g.OpensFor == 0 && !v.caller.Origin.OwnSkills:
			add(g)
		case v.has(g.OpensFor):
			needed = append(needed, g)
		}
	}
	for _, skill := range v.active {
		for _, name := range skill.Groups {
			if g := v.byName[name]; g != nil && g.OpensFor == 0 {
				add(g)
			}
		}
	}
	return slices.Concat(v.withSkillReaders(local), sources, needed)
}

func (v view) has(need Need) bool {
	return need == ShrunkResults && v.caller.HasShrunk ||
		need == LongSkillList && !v.caller.Origin.OwnSkills && !skills.Fits(v.listed(), v.listBudget())
}

func (p *policy) listBudget() int { return skills.ListBudget(p.contextTokens * bytesPerToken) }

// whyClosed explains a group that is not open, and names the skill that would open it.
func (v view) whyClosed(g *group) agent.Wording {
	if denial := v.denial(g.Name); !denial.IsZero() {
		return denial
	}
	if g.OpensFor != 0 {
		return whyNotNeeded.With()
	}
	if v.caller.Origin.OwnSkills {
		return whyOnlyOwnSkills.With()
	}
	opener := ""
	for _, skill := range v.usable(v.session.Skills) {
		if slices.Contains(skill.Groups, g.Name) && (opener == "" || skill.ID == g.Skill.ID) {
			opener = skill.ID
		}
	}
	if opener == "" {
		return whyNoOpener.With(g.Name)
	}
	return whyActivateFirst.With(opener)
}

// opening is an open group, with the tools that it gives the caller or the reason that it gives none.
type opening struct {
	group *group
	tools []readyTool // without those of the operator
	// instructions are a source's own words about its tools.
	instructions string
	// Either of these withholds all the tools.
	failure error
	noRoom  bool
}

// openings shares maxTools out among groups, in their order. A group fits whole or not at all.
func (v view) openings(ctx context.Context, groups []*group) []opening {
	openings := make([]opening, len(groups))
	count := 0
	for i, g := range groups {
		o := v.list(ctx, g)
		o.tools = slices.DeleteFunc(o.tools, func(tool readyTool) bool {
			return tool.OperatorOnly || tool.OfferedTo != nil && !tool.OfferedTo(v.caller)
		})
		if o.noRoom = v.maxTools > 0 && count+len(o.tools) > v.maxTools; !o.noRoom {
			count += len(o.tools)
		}
		openings[i] = o
	}
	return openings
}

// withheld says why an open group gives no tools, or is zero. It omits the error's text, which could differ from call to call and so
// break the provider's cache.
func (o opening) withheld() agent.Wording {
	switch {
	case o.signIn() != nil:
		return agent.Wording{En: o.signIn().Message, Zh: whyNeedsAccount.Zh}
	case o.failure != nil:
		return whyServerAway.With(o.group.Name)
	case o.noRoom && o.group.NarrowedBy != "":
		return whyTooManyTools.With(o.group.Name, o.group.NarrowedBy)
	case o.noRoom:
		return whyNoRoomForTools.With(o.group.Name)
	}
	return agent.Wording{}
}

// signIn is the failure if that is a missing account, and otherwise nil.
func (o opening) signIn() *SignInError {
	needed, _ := errors.AsType[*SignInError](o.failure)
	return needed
}

// documented returns the active skills, each source's instructions added to the first that opens it.
func (v view) documented(openings []opening) []skills.Skill {
	active := slices.Clone(v.active)
	for _, o := range openings {
		i := slices.IndexFunc(active, func(skill skills.Skill) bool { return slices.Contains(skill.Groups, o.group.Name) })
		if i >= 0 && o.instructions != "" && o.withheld().IsZero() {
			active[i].Document = strings.TrimSpace(active[i].Document) + "\n\n" + o.instructions
		}
	}
	return active
}
