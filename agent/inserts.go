package agent

import (
	"slices"
	"strings"
)

const (
	// beforeInsert is what the assistant is made to say, since a user's message may not follow a result.
	beforeInsert     = "[Reading a notice.]"
	closedNotice     = "[Not from the user: that skill has closed since. Activate it again when you need it.]"
	documentsHeading = "[Not from the user: the skill's instructions. Go on with the request.]"
)

// withInserts moves the document of each skill that a step activated from the system prompt to just after that step's results, so that
// the cached prompt does not change. It adds any warning that is due in the same place.
func (r *run) withInserts(request Request, offer Offer) Request {
	if r.insertCount(offer) == 0 {
		return request
	}
	messages := make([]Message, 0, len(request.Messages)+2*r.insertCount(offer))
	var calls []ToolCall
	for i, message := range request.Messages {
		if messages = append(messages, message); message.Role == RoleAssistant {
			calls = message.Calls
		}
		if message.Role != RoleTool || i+1 < len(request.Messages) && request.Messages[i+1].Role == RoleTool {
			continue
		}
		made := func(id string) bool {
			return slices.ContainsFunc(calls, func(call ToolCall) bool { return call.ID == id })
		}
		var texts, opened []string
		for _, skill := range offer.Skills {
			if !made(skill.CallID) {
				continue
			}
			if before, after, found := strings.Cut(request.System, "\n\n"+skill.Prompt); found {
				request.System, texts, opened = before+after, append(texts, skill.Prompt), append(opened, skill.FirstOpens...)
			}
		}
		if texts != nil {
			texts = slices.Insert(texts, 0, documentsHeading)
		}
		if texts == nil && slices.ContainsFunc(offer.ClosedCalls, made) { // or the result would say that it is active
			texts = []string{closedNotice}
		}
		if slices.ContainsFunc(r.shrinking.warnings, made) {
			texts = append(texts, shrinkWarning)
		}
		if texts != nil {
			messages = append(messages, Message{Role: RoleAssistant, Text: beforeInsert}, Message{Role: RoleUser, Text: strings.Join(texts, "\n"), Opens: opened})
		}
	}
	request.Messages = messages
	return request
}

// insertCount is the most inserts that a request may get.
func (r *run) insertCount(offer Offer) int {
	count := len(r.shrinking.warnings) + len(offer.ClosedCalls)
	for _, skill := range offer.Skills {
		if skill.CallID != "" {
			count++
		}
	}
	return count
}

// insertTokens is the most that withInserts adds to a request.
func (r *run) insertTokens(offer Offer) int {
	return r.insertCount(offer)*(TextTokens(beforeInsert+closedNotice)+2*tokensPerMessage) + len(r.shrinking.warnings)*TextTokens(shrinkWarning)
}
