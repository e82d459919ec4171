package results_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/results"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

const group agent.SessionID = "tg::-1"

var (
	admin  = agent.Speaker{ID: "1", Admin: true}
	member = agent.Speaker{ID: "2"}
	wages  = `{"ok":true,"wages":"` + strings.Repeat("9", 2000) + `"}`
)

func beginTurn(t *testing.T, db *store.Store, session agent.SessionID) *store.Turn {
	require.NoError(t, db.Accept(t.Context(), []store.Incoming{{Key: rand.Text(), Session: session, From: admin, Text: "hi"}}, 100, nil))
	turn, _, err := db.NextTurn(t.Context(), session)
	require.NoError(t, err)
	return turn
}

func TestAResultIsReadBackOnlyInItsChatByWhoMaySeeItAndUntilItIsErased(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		db := storetest.OpenAt(t, place)
		gate := capabilities.NewGate(t.TempDir(), db)
		_, err := gate.Configure(capabilities.Options{Groups: []capabilities.Group{results.Group(db, gate), {Name: "payroll", AdminsOnly: true}}})
		require.NoError(t, err)
		source := agent.Source{Group: "payroll", Person: "tg:1"}
		first := beginTurn(t, db, group)
		_, err = first.Append(t.Context(), agent.Message{
			Role: agent.RoleAssistant, DrawsOn: []agent.Source{source}, Calls: []agent.ToolCall{{ID: "a", Name: "payroll_read", Arguments: `{"of":"Bo"}`}},
		})
		require.NoError(t, err)
		id, err := first.Append(t.Context(), agent.Message{Role: agent.RoleTool, CallID: "a", Text: wages, Source: source})
		require.NoError(t, err)
		require.NoError(t, first.End(t.Context(), store.Ending{Outcome: store.Answered}))

		call := func(caller agent.Caller, arguments string) agent.Result {
			admission, err := gate.Admit(t.Context(), caller, agent.ToolCall{Name: agent.ResultReader, Arguments: arguments})
			require.NoError(t, err)
			if admission.Run == nil {
				return agent.Result{JSON: admission.Refusal}
			}
			return admission.Run(t.Context())
		}
		byID, itsCall := fmt.Sprintf(`{"id":"r%d"}`, id), fmt.Sprintf(`{"id":"r%d.1"}`, id-1)
		owner := agent.Caller{Session: group, Speaker: admin, HasShrunk: true}
		read := call(owner, byID)
		assert.JSONEq(t, wages, string(read.JSON))
		assert.Contains(t, string(call(owner, itsCall).JSON), "Bo")
		listed := call(owner, `{}`)
		assert.Contains(t, string(listed.JSON), "payroll_read Bo")
		assert.Equal(t, []agent.Source{source}, listed.Opened)
		for name, other := range map[string]agent.Caller{
			"a member":           {Session: group, Speaker: member, HasShrunk: true},
			"another chat":       {Session: "tg::1", Speaker: admin, HasShrunk: true},
			"its own history":    {Session: group, Speaker: admin, HasShrunk: true, Origin: agent.Origin{OwnHistory: true}},
			"nothing has shrunk": {Session: group, Speaker: admin},
		} {
			assert.False(t, agent.Succeeded(call(other, byID).JSON), name)
			assert.False(t, agent.Succeeded(call(other, itsCall).JSON), name)
			assert.NotContains(t, string(call(other, `{}`).JSON), "payroll_read", name)
		}

		second := beginTurn(t, db, group)
		_, err = second.Append(t.Context(), agent.Message{Role: agent.RoleTool, CallID: "b", Repeats: read.Repeats})
		require.NoError(t, err)
		repeated := func() string {
			history, err := second.History(t.Context())
			require.NoError(t, err)
			return history.Current[0].Text
		}
		assert.Equal(t, wages, repeated())
		require.NoError(t, second.SummarizeEarly(t.Context(), "gist", id))
		assert.Equal(t, wages, repeated())
		_, err = db.WriteOne(t.Context(), `DELETE FROM messages WHERE id = $1`, id)
		require.NoError(t, err)
		assert.Contains(t, repeated(), "no longer kept")
	})
}
