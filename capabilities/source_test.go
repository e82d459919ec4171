package capabilities_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
)

func TestAClosedServerCostsOneLineAndIsNeverContacted(t *testing.T) {
	f := newFixture(t, withGroups(group("notes", echo("read"))))
	before := f.offer(admin)
	tickets, source := server("tickets", 120)
	options := withGroups(group("notes", echo("read")), tickets)
	options.MaxTools = 128
	f.configure(options)

	assert.Len(t, f.offer(admin).Prompt, len(before.Prompt)+len("- mcp_tickets: About mcp_tickets\n"))
	assert.Equal(t, before, f.offer(member))
	assert.Contains(t, f.call(admin, "tickets_3", ""), "activate the skill mcp_tickets first")
	assert.Error(t, f.Activate(t.Context(), member, "mcp_tickets"))
	f.activate(admin, "notes")
	_, err := f.Explain(t.Context(), console)
	require.NoError(t, err)
	assert.Zero(t, source.contacts.Load())
}

func TestADeadServerFailsOnlyItsOwnCalls(t *testing.T) {
	dead, source := server("dead", 1)
	live, _ := server("live", 1)
	options := withGroups(dead, live, group("notes", echo("read")))
	options.MaxTools = 10
	f := newFixture(t, options)
	source.failure = errors.New("it exited")
	f.activate(admin, "mcp_dead", "mcp_live", "notes")

	assert.Equal(t, []string{"live_0", "read"}, f.visible(admin))
	assert.Contains(t, f.offer(admin).Prompt, "mcp_dead cannot be reached")
	assert.Contains(t, f.call(admin, "dead_0", ""), "it exited")
	assert.JSONEq(t, `{"ok":true}`, f.call(admin, "live_0", ""))
	contacts := source.contacts.Load()
	assert.JSONEq(t, `{"ok":true}`, f.call(admin, "read", ""))
	assert.Equal(t, contacts, source.contacts.Load())

	source.failure = nil
	assert.Contains(t, f.visible(admin), "dead_0")
}

func TestNeverMoreThanMaxTools(t *testing.T) {
	small, source := server("small", 2)
	big, _ := server("big", 4)
	options := withGroups(small, big, group("notes", echo("read")))
	options.MaxTools = 4
	f := newFixture(t, options)
	f.activate(admin, "mcp_small", "notes")
	assert.ErrorContains(t, f.Activate(t.Context(), admin, "mcp_big"), "would make 7 tools, and llm.max_tools is 4: deactivate another skill")
	assert.Len(t, f.visible(admin), 3)

	source.tools = append(source.tools, echo("small_2"), echo("small_3"))
	assert.Equal(t, []string{"read"}, f.visible(admin))
	assert.Contains(t, f.offer(admin).Prompt, "mcp_small do not fit")
	assert.Contains(t, f.call(admin, "small_0", ""), "do not fit")
	require.NoError(t, f.Deactivate(t.Context(), admin, "notes"))
	assert.Len(t, f.visible(admin), 4)
}

func TestAToolsNameBelongsToOneGroup(t *testing.T) {
	git, source := server("git", 1)
	hub, _ := server("git_hub", 1)
	source.tools = append(source.tools, echo("git_0"), echo("git_hub_0"), echo("git_local"))
	f := newFixture(t, withGroups(git, hub, group("notes", echo("git_local"))))
	f.activate(admin, "mcp_git")
	assert.Equal(t, []string{"git_0"}, f.visible(admin))
	assert.Nil(t, f.admit(admin, "git_local", "").Run)
	f.activate(admin, "mcp_git_hub", "notes")
	assert.Equal(t, []string{"git_0", "git_hub_0", "git_local"}, f.visible(admin))
	assert.Equal(t, "mcp_git_hub", f.admit(admin, "git_hub_0", "").Group)
}

func TestAServersUnusualSchemaDoesNotBarItsTool(t *testing.T) {
	tickets, source := server("tickets", 2)
	for i, text := range []string{
		`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","required":["text"]}`,
		`{"type":"object","properties":{"text":{"pattern":"^(?!x)"}}}`,
	} {
		source.tools[i].Schema = &jsonschema.Schema{}
		require.NoError(t, json.Unmarshal([]byte(text), source.tools[i].Schema))
	}
	f := newFixture(t, withGroups(tickets))
	assert.NotNil(t, f.admit(console, "tickets_0", `{"text":"a"}`).Run)
	assert.Contains(t, f.call(console, "tickets_0", `{}`), "missing properties")
	assert.NotNil(t, f.admit(console, "tickets_1", `{"text":"a"}`).Run)
}

func TestExplainSaysWhyEachToolIsVisibleOrNot(t *testing.T) {
	hidden := echo("hidden")
	hidden.OperatorOnly = true
	closed, _ := server("closed", 1)
	live, _ := server("live", 1)
	options := withGroups(closed, live, group("far", echo("far")), capabilities.Group{Name: "base", Tools: []capabilities.Tool{echo("echo"), hidden}})
	options.Access = map[string]capabilities.Access{"far": {Sessions: []string{"feishu::*"}}, "mcp_live": {ApproveAll: true}}
	f := newFixture(t, options)
	f.activate(admin, "mcp_live")
	explain := func(caller agent.Caller) (lines []string) {
		statuses, err := f.Explain(t.Context(), caller)
		require.NoError(t, err)
		for _, s := range statuses {
			lines = append(lines, fmt.Sprintf("%s %s %t: %s", s.Group, s.Name, s.Visible, s.Why))
		}
		return lines
	}
	assert.Equal(t, []string{
		"base echo true: always open",
		"base hidden false: it is only for the operator's console",
		"far far false: the group far is not allowed in this session",
		"mcp_closed * false: activate the skill mcp_closed first; for admins",
		"mcp_live live_0 true: opened by the skill mcp_live; for admins; needs approval",
	}, explain(console))
	assert.Contains(t, explain(member)[4], "mcp_live * false: the group mcp_live is only for admins")
}
