package capabilities

import (
	"context"
	"slices"

	"skillgate/agent/skills"
)

const (
	// bytesPerToken and bytesPerTool follow the agent's estimate of a request.
	bytesPerToken = 3
	bytesPerTool  = 24
	// promptPercent is how much of the window the prompt and tools may take. It is below
	// the share at which the agent leaves a skill out, so what is activated is also sent.
	promptPercent = 80
)

// checkRoom refuses a skill that would bring the tools past maxTools, or leave the conversation no room.
func (v view) checkRoom(ctx context.Context, skill skills.Skill) error {
	before := v.open()
	skill = v.adapt(skill)
	v.active = append(slices.Clone(v.active), skill)
	open := v.open()
	opensMore := !slices.Equal(open, before)
	if v.contextTokens == 0 && (v.maxTools == 0 || !opensMore) {
		return nil
	}
	openings := v.openings(ctx, open)
	count, own, remedy := 0, len(skill.Document), remedyRaise.With()
	all := v.instructionBytes + len(skills.Prompt(v.listed(), v.documented(openings), v.listBudget()))
	for _, o := range openings {
		if o.group.OpensFor == 0 {
			count += len(o.tools)
		}
		if !o.noRoom {
			all += o.toolBytes()
		}
		if slices.Contains(skill.Groups, o.group.Name) {
			own += o.toolBytes() + len(o.instructions)
			if o.group.NarrowedBy != "" {
				remedy = remedyNarrow.With(o.group.NarrowedBy)
			}
		}
	}
	if opensMore && v.maxTools > 0 && count > v.maxTools {
		return skills.Refuse(whyPastMaxTools, count, v.maxTools, remedy)
	}
	if limit := v.contextTokens * promptPercent / 100; limit > 0 && all/bytesPerToken > limit {
		return skills.Refuse(whySkillTooLarge, own, own/bytesPerToken, all/bytesPerToken, limit, v.contextTokens, remedy)
	}
	return nil
}

func (o opening) toolBytes() (size int) {
	for _, tool := range o.tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.schema.encoded) + bytesPerTool
	}
	return size
}
