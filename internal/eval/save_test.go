package eval

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/seeded"
)

func turnOf(said string, results ...agent.Message) (turn store.TurnRecord) {
	turn.Speaker.ID = "42"
	add := func(m agent.Message) { turn.Messages = append(turn.Messages, store.MessageRecord{Message: m}) }
	add(agent.Message{Role: agent.RoleUser, Text: "[Sat 2027-01-02 16:00 UTC, Ann (42)]\n" + said})
	for _, result := range results {
		add(agent.Message{Role: agent.RoleAssistant, Calls: []agent.ToolCall{{ID: result.CallID, Name: result.CallID, Arguments: `{"title":"PRIVATE"}`}}})
		result.Role = agent.RoleTool
		add(result)
	}
	add(agent.Message{Role: agent.RoleAssistant, Text: "PRIVATE"})
	return turn
}

func TestASavedTurnHasNoNotesAndNothingFromAnAccount(t *testing.T) {
	public := agent.Message{CallID: "desk_list", Text: `{"ok":true,"text":["public hunter2"]}`, Source: agent.Source{Group: "mcp_desk"}}
	echo := agent.Message{CallID: "desk_open", Text: `{"ok":true,"text":"PRIVATE"}`, Source: agent.Source{Group: "mcp_desk"}}
	for _, private := range []agent.Message{
		{CallID: "mail_read", Source: agent.Source{Group: "mcp_mail", OwnAccount: true}},
		{CallID: "memory_list", Source: agent.Source{Group: "cap_memory"}, Quotes: agent.QuotesSavedTexts},
		{CallID: "files_read", Source: agent.Source{Group: "cap_files"}, DrawsOn: []agent.Source{{OwnAccount: true}}},
	} {
		private.Text = `{"ok":true,"text":"PRIVATE"}`
		c, err := caseOf(turnOf("Look\n[file saved as attachments/9-1-a.pdf]", public, private, echo))
		require.NoError(t, err)
		text, err := c.encode(strings.NewReplacer("hunter2", "[secret]").Replace)
		require.NoError(t, err)
		assert.NotContains(t, string(text), "PRIVATE")
		assert.Contains(t, string(text), "public [secret]")
		read, err := parse(text)
		require.NoError(t, err, string(text))
		assert.Equal(t, Step{
			Say: "Look", As: "42", Attach: Attachments{{Name: "a.pdf", isPath: true}}, Expect: Expect{Calls: ToolNames{"desk_list", private.CallID, "desk_open"}},
		}, read[0].Steps[0])
	}
}

func TestAnyTextOfASavedCaseReadsBack(t *testing.T) {
	pieces := []string{"a", "中", " ", "\n", "\r\n", "\t", "#", ": ", "- ", `"`, "'", `\`, "---", "null", "007", "{", "&x", "*", "|", "\x1b", "\u2028", "😀", "\u0085"}
	seeded.Check(t, func(t *rapid.T) {
		text := ""
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces") {
			text += piece
		}
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		result, err := asResult(JSON(readable(string(quoted))))
		require.NoError(t, err)
		c := Case{Name: "a", Pages: map[string]string{"https://a.example/?x=1#y": text}, Results: []CannedResult{{Tool: "t", Result: JSON(result)}}, Steps: []Step{{Say: text}}}
		encoded, err := c.encode(strings.Clone)
		require.NoError(t, err)
		read, err := parse(encoded)
		require.NoError(t, err, string(encoded))
		assert.Equal(t, []Case{c}, read, string(encoded))
	})
}
