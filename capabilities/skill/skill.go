// Package skill is the group cap_skill: the always visible tools that list,
// register and activate skills. It only words what the gate decides.
package skill

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/capabilities"
)

const (
	listName       = "list_skill"
	registerName   = "register_skill"
	unregisterName = "unregister_skill"
	activateName   = "activate_skill"
	deactivateName = "deactivate_skill"
)

// Group returns the skill tools of a gate.
func Group(gate *capabilities.Gate) capabilities.Group {
	t := tools{gate}
	list := capabilities.Define(listName, "List every skill, and the files that failed to load.", t.list).SafeToRepeat()
	list.OperatorOnly = true
	return capabilities.Group{
		Name:            "cap_skill",
		ActivatesSkills: true,
		RefusalDetails:  refusalDetails,
		Tools: []capabilities.Tool{
			list,
			changingCatalog(capabilities.Define(registerName, "Admins only: make a skill of a .md file in @skills/.", t.register)),
			changingCatalog(capabilities.Define(unregisterName, "Admins only: remove a skill.", t.unregister)),
			capabilities.Define(activateName, "Load a listed skill's instructions and tools.", t.activate).WithEffect(capabilities.InChat, capabilities.OwnWords).SafeToRepeat(),
			capabilities.Define(deactivateName, `Unload a skill, or "all".`, t.deactivate).WithEffect(capabilities.InChat, capabilities.OwnWords).SafeToRepeat(),
		},
	}
}

// changingCatalog declares a tool that reaches every chat. Anyone but an admin is refused, and so is not asked to allow it first.
func changingCatalog(tool capabilities.Tool) capabilities.Tool {
	tool.Effect = func(_ context.Context, caller agent.Caller, _ json.RawMessage) capabilities.Effect {
		if caller.Speaker.Admin {
			return capabilities.Effect{Kind: capabilities.ActsElsewhere, Yields: capabilities.OwnWords}
		}
		return capabilities.Effect{Kind: capabilities.InChat, Yields: capabilities.OwnWords}
	}
	return tool
}

type tools struct {
	gate *capabilities.Gate
}

type idArgs struct {
	SkillID string `json:"skill_id"`
}

type registerArgs struct {
	SkillID string   `json:"skill_id"`
	File    string   `json:"file" jsonschema:"path without @skills/"`
	Summary string   `json:"summary"`
	Groups  []string `json:"cap_groups,omitempty"`
}

type listResult struct {
	Action string `json:"action"`
	skills.Catalog
}

type catalogResult struct {
	Action  string         `json:"action"`
	Skill   skills.Skill   `json:"skill,omitzero"`
	SkillID string         `json:"skill_id,omitempty"`
	Skills  []skills.Skill `json:"skills"`
}

type activationResult struct {
	Action  string          `json:"action"`
	Session agent.SessionID `json:"session_id"`
	SkillID string          `json:"skill_id"`
	Active  []string        `json:"active_skill_ids"`
}

type failureDetails struct {
	SkillID   string `json:"skill_id"`
	BlockedBy string `json:"blocked_by,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

func (t tools) list(context.Context, agent.Caller, struct{}) (listResult, error) {
	return listResult{Action: listName, Catalog: t.gate.Catalog()}, nil
}

func (t tools) register(ctx context.Context, caller agent.Caller, args registerArgs) (catalogResult, error) {
	entry := skills.Entry{ID: args.SkillID, File: args.File, Summary: args.Summary, Groups: args.Groups}
	if err := t.gate.Register(ctx, caller, entry); err != nil {
		return catalogResult{}, failure(args.SkillID, err)
	}
	added, _ := t.gate.Catalog().Find(args.SkillID)
	return catalogResult{Action: registerName, Skill: added, Skills: t.catalog(caller)}, nil
}

func (t tools) unregister(ctx context.Context, caller agent.Caller, args idArgs) (catalogResult, error) {
	if err := t.gate.Unregister(ctx, caller, args.SkillID); err != nil {
		return catalogResult{}, failure(args.SkillID, err)
	}
	return catalogResult{Action: unregisterName, SkillID: args.SkillID, Skills: t.catalog(caller)}, nil
}

// catalog is whole only for the operator, so that no chat reads of another profile's skills.
func (t tools) catalog(caller agent.Caller) []skills.Skill {
	if caller.Operator {
		return t.gate.Catalog().Skills
	}
	return t.gate.CatalogIn(caller.Session).Skills
}

func (t tools) activate(ctx context.Context, caller agent.Caller, args idArgs) (activationResult, error) {
	if err := t.gate.Activate(ctx, caller, args.SkillID); err != nil {
		return activationResult{}, failure(args.SkillID, err)
	}
	return t.activation(ctx, caller, activateName, args.SkillID)
}

func (t tools) deactivate(ctx context.Context, caller agent.Caller, args idArgs) (activationResult, error) {
	if err := t.gate.Deactivate(ctx, caller, args.SkillID); err != nil {
		return activationResult{}, failure(args.SkillID, err)
	}
	return t.activation(ctx, caller, deactivateName, args.SkillID)
}

func (t tools) activation(ctx context.Context, caller agent.Caller, action, id string) (activationResult, error) {
	active, err := t.gate.Activated(ctx, caller)
	if err != nil {
		return activationResult{}, failure(id, err)
	}
	return activationResult{Action: action, Session: caller.Session, SkillID: id, Active: active}, nil
}

func refusalDetails(arguments string) any {
	var args idArgs
	_ = json.Unmarshal([]byte(arguments), &args) // with no readable id, it is ""
	return failureDetails{SkillID: args.SkillID}
}

// failure words an error for the model. Only refusals keep their own words:
// the store's may name a path or a host.
func failure(id string, err error) error {
	details := failureDetails{SkillID: id}
	message := err.Error()
	if guard, ok := errors.AsType[*skills.GuardError](err); ok {
		details.Reason = guard.Reason
		if id == skills.All {
			details.BlockedBy = guard.SkillID
		}
	} else if _, refused := errors.AsType[skills.Refusal](err); !refused {
		slog.Error("a skill tool failed", "error", err)
		message = "the skills could not be read or saved just now: try again"
	}
	return &capabilities.Failure{Message: message, Details: details}
}
