package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAWaitingTurnStillWaitsWhenItsResultIsHidden(t *testing.T) {
	result := Message{Role: RoleTool, CallID: "read", Text: `{"ok":true,"mail":"secret"}`, Waiting: true}
	history := []Message{
		{Role: RoleUser, Text: "answer my mail", Waiting: true},
		{Role: RoleAssistant, Calls: []ToolCall{{ID: "read", Name: "mail_read"}, {ID: "send", Name: "mail_send"}}, Waiting: true},
		result.hidden(),
		{Role: RoleUser, Text: "hello"},
	}
	sent := wellFormed(history)
	assert.Equal(t, stillWaiting, sent[len(sent)-2].Text)
	assert.Equal(t, "user: hello", transcript("", history, minTranscriptBytes))
}
