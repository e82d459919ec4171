package capabilities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/text/plaintext"
)

const maxAuditSubject = 128

// Admit judges one call. A refusal is audited here, and a call when it runs.
// The operator reaches every tool, as an admin, and needs no approval.
func (g *Gate) Admit(ctx context.Context, caller agent.Caller, call agent.ToolCall) (agent.Admission, error) {
	caller.Speaker.Admin = caller.Speaker.Admin || caller.Operator
	v, err := g.view(ctx, caller)
	if err != nil {
		return agent.Admission{}, err
	}
	admission, refused, err := g.judge(ctx, v, call)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return agent.Admission{}, err
	}
	if refused == nil {
		return admission, nil
	}
	message := fmt.Sprintf("%s was not called: %s", clip(call.Name), refused.reason)
	if refused.detail != nil {
		message += ": " + refused.detail.Error()
	}
	admission = agent.Admission{Group: v.groupOf(call.Name), Refusal: v.owner(call.Name).refuse(call, message)}
	return admission, g.store.Audit(ctx, caller, agent.ActionRefuse, clip(call.Name), refused.reason)
}

// refusal is why a call was not run. The detail may quote arguments, so only the reason goes into the audit trail.
type refusal struct {
	reason agent.Wording
	detail error
}

func (g *Gate) judge(ctx context.Context, v view, call agent.ToolCall) (agent.Admission, *refusal, error) {
	owner := v.owner(call.Name)
	if owner == nil {
		return agent.Admission{}, &refusal{reason: whyUnknownTool.With()}, nil
	}
	tool, refused := v.reach(ctx, owner, call.Name)
	if refused != nil {
		return agent.Admission{}, refused, nil
	}
	arguments, err := tool.schema.check(call.Arguments)
	if err != nil {
		return agent.Admission{}, &refusal{reason: whyBadArguments.With(), detail: err}, nil
	}
	if v.onlyForSkillFiles(owner) && !tool.ReadsSkillFiles(arguments) {
		return agent.Admission{}, &refusal{reason: whyOutsideSkills.With(v.whyClosed(owner))}, nil
	}
	asks, err := tool.asksApproval(v.caller, arguments, v.approvesFileChanges)
	if err != nil {
		return agent.Admission{}, &refusal{reason: agent.Wording{En: err.Error()}}, nil
	}
	effect, err := tool.effect(ctx, v.caller, arguments)
	if err != nil {
		return agent.Admission{}, &refusal{reason: agent.Wording{En: err.Error()}}, nil
	}
	judged, err := g.judgeEffect(ctx, v, owner, tool.Tool, effect, arguments)
	if err != nil {
		return agent.Admission{}, nil, err
	}
	if effect.Confirm != nil {
		if judged.confirmation, err = effect.confirmation(v.withReach(owner), tool.Name); err != nil {
			return agent.Admission{}, &refusal{reason: whyCannotBeDone.With(), detail: err}, nil
		}
	}
	run := func(ctx context.Context) agent.Result {
		// No call is made that the audit trail does not show.
		err := g.store.Audit(ctx, v.caller, agent.ActionCall, tool.Name, agent.Wording{})
		if err == nil {
			ctx, err = judged.begin(ctx, g.store)
		}
		if err != nil {
			slog.Error("a call could not be audited", "session", v.caller.Session, "tool", tool.Name, "error", err)
			return agent.Result{JSON: owner.refuse(call, tool.Name+" was not called, because the call could not be recorded: try again")}
		}
		v.markUsed(ctx, owner)
		caller := v.withReach(owner)
		result, err := tool.call(ctx, caller, arguments)
		if err != nil {
			result = agent.Result{JSON: failedResult(err)}
		}
		result.OwnWords, result.FollowedLink = !judged.learn(ctx, result.JSON), judged.linked
		result.Opened = caller.Reach.Opened()
		return result
	}
	return agent.Admission{
		Group:         owner.Name,
		NeedsApproval: !v.caller.Operator && (asks || owner.access.needsApproval(tool.Tool)),
		Consent:       judged.consent(owner),
		Repeatable:    tool.Repeatable,
		ReadOnly:      tool.ReadOnly,
		Quotes:        cmp.Or(tool.Quotes, agent.QuotesNothing),
		Run:           run,
	}, nil, nil
}

// reach finds a tool among those that the caller is offered, or for the operator among all.
func (v view) reach(ctx context.Context, owner *group, name string) (readyTool, *refusal) {
	o := opening{group: owner}
	open := v.open()
	if v.onlyForSkillFiles(owner) && hasTool(owner.skillReader.Tools, name) {
		owner = owner.skillReader
	}
	switch place := slices.Index(open, owner); {
	case v.caller.Operator:
		o = v.list(ctx, owner)
	case slices.ContainsFunc(owner.Tools, func(tool Tool) bool { return tool.Name == name && tool.OperatorOnly }):
		return readyTool{}, &refusal{reason: whyOperatorOnly.With()}
	case place < 0:
		return readyTool{}, &refusal{reason: v.whyClosed(owner)}
	default:
		o = v.openings(ctx, open[:place+1])[place]
	}
	if needed := o.signIn(); needed != nil {
		return readyTool{}, &refusal{reason: whyNeedsAccount.With(), detail: errors.New(needed.Invite(ctx))}
	}
	if why := o.withheld(); !why.IsZero() {
		return readyTool{}, &refusal{reason: why, detail: o.failure}
	}
	for _, tool := range o.tools {
		if tool.Name == name {
			return tool, nil
		}
	}
	return readyTool{}, &refusal{reason: whyUnknownTool.With()}
}

func (t Tool) call(ctx context.Context, caller agent.Caller, arguments json.RawMessage) (result agent.Result, err error) {
	defer recoverInto(&err, t.Name)
	result, err = t.Run(ctx, caller, arguments)
	if err == nil && !json.Valid(result.JSON) {
		return agent.Result{}, errors.New(t.Name + " ran, but its result is not JSON")
	}
	return result, err
}

func (t Tool) asksApproval(caller agent.Caller, arguments json.RawMessage, forFileChanges bool) (asks bool, err error) {
	defer recoverInto(&err, t.Name)
	if forFileChanges && t.ChangesFiles != nil && t.ChangesFiles(arguments) {
		return true, nil
	}
	return t.NeedsApproval != nil && t.NeedsApproval(caller, arguments), nil
}

// recoverInto, when deferred, turns a panic into an error that tells the model nothing of the host.
func recoverInto(err *error, culprit string) {
	if value := recover(); value != nil {
		slog.Error("recovered from a panic", "in", culprit, "panic", value, "stack", string(debug.Stack()))
		*err = errors.New(culprit + " failed with an internal error")
	}
}

// clip makes a name that a model chose fit to be stored and shown.
func clip(name string) string {
	name = plaintext.CutBytes(name, maxAuditSubject)
	return cmp.Or(strings.Map(func(r rune) rune { return max(r, ' ') }, name), `""`)
}
