// Package learn turns a finished job into a skill. The model proposes a SKILL.md folder, an
// admin reviews it, and only then is it installed, for the proposer's chat or for all.
package learn

import (
	_ "embed"
	"sync/atomic"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
)

const groupName = "cap_learn"

//go:embed skill.md
var document string

// learner is the feature on one host.
type learner struct {
	host   *feature.Host
	config atomic.Pointer[config.Config]
}

// Feature is skill_propose, /learn and /proposals.
func Feature() feature.Feature {
	return feature.Feature{Name: "learn", Data: data, Open: func(host *feature.Host) (feature.Parts, error) {
		l := &learner{host: host}
		l.config.Store(host.Config)
		propose := capabilities.Define("skill_propose", "Propose a new skill, or a change to one. An admin reviews it first.", l.propose).
			WithEffect(capabilities.InChat, capabilities.OwnWords).SafeToRepeat().Quoting(agent.QuotesAnyFile)
		return feature.Parts{
			Groups: []capabilities.Group{{
				Name: groupName, Tools: []capabilities.Tool{propose},
				Skill: capabilities.Skill{ID: groupName, Summary: "Keep a job as a skill, or improve one", Chinese: "把完成的工作存为技能，或改进已有技能", Document: document},
			}},
			Commands: []bots.Command{
				{Name: "learn", Help: helpLearn, Run: l.learnCommand},
				{Name: "proposals", Help: helpProposals, Run: l.proposalsCommand},
			},
			Reviews:  []feature.Reviews{l.reviews()},
			Reloaded: l.config.Store,
		}, nil
	}}
}
