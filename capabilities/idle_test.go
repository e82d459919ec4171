package capabilities_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestWhichIdleSkillsClose(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		ctx, dir, db := t.Context(), t.TempDir(), storetest.OpenAt(t, place)
		write := func(name, text string) {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		for id, metadata := range map[string]string{
			"own": "cap_groups: [unused]", "willing": "cap_groups: [unused], close_idle: true", "toolless": "close_idle: true",
			"installed": "cap_groups: [unused]", "unwilling": `cap_groups: [unused], close_idle: "false"`,
		} {
			write(id+"/SKILL.md", "---\ndescription: D\nmetadata: {"+metadata+"}\n---\nText")
		}
		write(skills.RecordsFolder+"/installed.json", "{}")
		write(skills.RecordsFolder+"/unwilling.json", "{}")
		options := capabilities.Options{KeepIdle: true}
		for _, name := range []string{"unused", "used", "guarded", "persons", "adopted"} {
			group := capabilities.Group{Name: name, Skill: capabilities.Skill{ID: name}, Tools: []capabilities.Tool{
				capabilities.Define(name+"_do", "Does.", func(context.Context, agent.Caller, struct{}) (struct{}, error) { return struct{}{}, nil }),
			}}
			if name == "guarded" {
				group.Guard = func(context.Context, agent.SessionID) (string, error) { return "busy", nil }
			}
			options.Groups = append(options.Groups, group)
		}
		gate := capabilities.NewGate(dir, db)
		_, err := gate.Configure(options)
		require.NoError(t, err)
		person := agent.Caller{Session: "tg::7", Speaker: agent.Speaker{ID: "7"}}
		model := person
		model.CallID = "call"
		require.NoError(t, gate.Activate(ctx, person, "persons"))
		all := []string{"persons", "unused", "used", "guarded", "adopted", "own", "willing", "toolless", "installed", "unwilling"}
		for _, id := range all {
			require.NoError(t, gate.Activate(ctx, model, id))
		}
		require.NoError(t, gate.Activate(ctx, person, "adopted"))

		var turn *store.Turn
		for i := range 30 {
			if turn != nil {
				require.NoError(t, turn.End(ctx, store.Ending{Outcome: store.Answered}))
			}
			require.NoError(t, db.Accept(ctx, []store.Incoming{{Key: rand.Text(), Session: person.Session, From: person.Speaker, Text: "hi"}}, 100, nil))
			turn, _, err = db.NextTurn(ctx, person.Session)
			require.NoError(t, err)
			if i%10 == 9 && i < 20 { // last used ten turns ago, which is its habit
				admission, err := gate.Admit(ctx, model, agent.ToolCall{Name: "used_do", Arguments: "{}"})
				require.NoError(t, err)
				admission.Run(ctx)
			}
		}
		tidy := func() []string {
			offer, err := gate.Offer(ctx, person)
			require.NoError(t, err)
			if offer.CloseIdle != nil {
				require.NoError(t, offer.CloseIdle(ctx))
			}
			active, err := gate.Activated(ctx, person)
			require.NoError(t, err)
			return active
		}
		assert.Equal(t, all, tidy(), "skills.close_idle is false")
		options.KeepIdle = false
		_, err = gate.Configure(options)
		require.NoError(t, err)
		card := store.Card{Questions: []agent.Question{{}}, ExpiresAt: time.Now().Add(time.Hour)}
		require.NoError(t, turn.AwaitApproval(ctx, card, func(int64) []store.Outgoing { return nil }))
		assert.Equal(t, all, tidy(), "a turn waits for a press")
		require.NoError(t, turn.Stop(ctx, "tg:7"))
		assert.Equal(t, []string{"persons", "used", "guarded", "adopted", "own", "toolless", "unwilling"}, tidy())

		trail, err := db.AuditTrail(ctx, person.Session, 1)
		require.NoError(t, err)
		assert.Equal(t, []string{"deactivate", "installed", "idle"}, []string{string(trail[0].Action), trail[0].Subject, trail[0].Detail.En})
		require.NoError(t, gate.Deactivate(ctx, person, "installed"))
		later, err := gate.SkillsForLater(ctx, person)
		require.NoError(t, err)
		assert.Contains(t, later, "willing")
		assert.NotContains(t, later, "installed", "a person has switched it off")
		require.NoError(t, gate.Activate(ctx, model, "unused"))
		assert.Contains(t, tidy(), "unused")
	})
}
