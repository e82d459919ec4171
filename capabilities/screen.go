package capabilities

import "skillgate/agent"

// SourceOf returns the source of the result that a caller gets from a tool. It contacts no Source.
func (g *Gate) SourceOf(caller agent.Caller, tool string) agent.Source {
	return sourceOf(caller, g.policy.Load().owner(tool))
}

func sourceOf(caller agent.Caller, owner *group) agent.Source {
	source := agent.Source{Person: agent.PersonOf(caller.Session, caller.Speaker)}
	if owner != nil {
		source.Group, source.OwnAccount = owner.Name, owner.UsesPersonsAccount
	}
	return source
}

// MaySee reports whether a caller may be shown what came from a source: whether they could
// fetch it themselves, under today's rules. Whoever fetched something keeps it in their
// private chat, and when its group is gone.
func (g *Gate) MaySee(caller agent.Caller, source agent.Source) bool {
	return g.policy.Load().maySee(caller, source)
}

func (p *policy) maySee(caller agent.Caller, source agent.Source) bool {
	from := p.byName[source.Group]
	switch own := caller.Speaker.ID != "" && source.Person == agent.PersonOf(caller.Session, caller.Speaker); {
	case caller.Operator, own && (from == nil || caller.SoleReader()):
		return true
	case from == nil, source.OwnAccount && !own:
		return false
	}
	return from.denial(caller).IsZero()
}

// withReach returns the caller for one call to a group's tool, with its Reach set. Files that the operator saves with `cap call` are
// not restricted.
func (v view) withReach(owner *group) agent.Caller {
	caller := v.caller
	caller.Reach = &agent.Reach{MaySee: func(source agent.Source) bool { return v.maySee(v.caller, source) }}
	if source := sourceOf(caller, owner); !caller.Operator && !v.maySee(caller.Anyone(), source) {
		caller.Reach.Restricted = source
	}
	return caller
}
