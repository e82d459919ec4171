package skill

import (
	"context"
	"errors"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/capabilities"
)

const (
	maxQueryBytes = 500
	searchPage    = 8
)

// searchGroup returns the group that is open while the prompt's list of skills is over its budget.
func searchGroup(gate *capabilities.Gate) capabilities.Group {
	search := capabilities.Define(skills.Searcher, "Find skills by words of their id or summary, best first.", tools{gate}.search)
	return capabilities.Group{
		Name: "cap_skill_search", OpensFor: capabilities.LongSkillList,
		Tools: []capabilities.Tool{search.WithEffect(capabilities.InChat, capabilities.OperatorText).OnlyReads().SafeToRepeat()},
	}
}

type searchArgs struct {
	Query  string `json:"query" jsonschema:"a few key words and their synonyms, in English and the user's language"`
	Offset int    `json:"offset,omitempty" jsonschema:"a next_offset, for more"`
}

type searchResult struct {
	Skills     []foundSkill `json:"skills"`
	NextOffset int          `json:"next_offset,omitempty"`
}

type foundSkill struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
}

func (t tools) search(ctx context.Context, caller agent.Caller, args searchArgs) (searchResult, error) {
	if len(args.Query) > maxQueryBytes || args.Offset < 0 {
		return searchResult{}, errors.New("give a few key words, and no offset below zero")
	}
	statuses, err := t.gate.Skills(ctx, caller)
	if err != nil {
		return searchResult{}, failure("", err)
	}
	usable := make([]skills.Skill, len(statuses))
	for i, status := range statuses {
		usable[i] = status.Skill
	}
	found := skills.Search(usable, args.Query)
	found = found[min(args.Offset, len(found)):]
	result := searchResult{Skills: []foundSkill{}}
	if len(found) > searchPage {
		found, result.NextOffset = found[:searchPage], args.Offset+searchPage
	}
	for _, skill := range found {
		result.Skills = append(result.Skills, foundSkill{ID: skill.ID, Summary: skill.Description()})
	}
	return result, nil
}
