package files

import (
	"context"
	"encoding/json"

	"skillgate/agent"
	"skillgate/capabilities"
)

// changing declares a tool that changes the file at its argument "path". A change under
// @skills/ reaches other chats as the operator's word, so it acts elsewhere.
func (t tools) changing(tool capabilities.Tool) capabilities.Tool {
	inChat := tool.Changing(t.Sandbox, capabilities.OwnWords, "path").Effect
	tool.Effect = func(ctx context.Context, caller agent.Caller, arguments json.RawMessage) capabilities.Effect {
		if namesSkillFile(arguments) && privileged(caller) {
			return capabilities.Effect{Kind: capabilities.ActsElsewhere, Yields: capabilities.OwnWords}
		}
		return inChat(ctx, caller, arguments)
	}
	return tool
}

// readEffect trusts the links of a file only while it is as a person sent it. The model may have written any other.
func (t tools) readEffect(ctx context.Context, caller agent.Caller, arguments json.RawMessage) capabilities.Effect {
	if namesSkillFile(arguments) {
		return capabilities.Effect{Kind: capabilities.InChat, Yields: capabilities.OperatorText}
	}
	return capabilities.Effect{Kind: capabilities.InChat}
}
