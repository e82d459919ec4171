package skill_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/capabilities/skill"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

var (
	admin   = agent.Caller{Session: "tg::-1", Speaker: agent.Speaker{ID: "1", Admin: true}}
	member  = agent.Caller{Session: "tg::2", Speaker: agent.Speaker{ID: "2"}}
	console = agent.Caller{Session: "tg::-1", Operator: true}
)

const busyReason = "1 Lua async job(s) still running."

// process is one run of the program. Its Lua guard refuses in the admin's session.
type process struct {
	t     *testing.T
	dir   string
	place store.Options
	store *store.Store
	gate  *capabilities.Gate
}

func start(t *testing.T, alwaysActive ...string) process {
	return process{t: t, dir: t.TempDir(), place: store.Options{Dir: storetest.Dir(t)}}.again(alwaysActive...)
}

// again starts another process on the same store and skills folder.
func (p process) again(alwaysActive ...string) process {
	p.store = storetest.OpenAt(p.t, p.place)
	p.gate = capabilities.NewGate(p.dir, p.store)
	groups := []capabilities.Group{skill.Group(p.gate), {
		Name: "cap_lua", Skill: capabilities.Skill{ID: "cap_lua_run", Summary: strings.Repeat("s", 70), Document: "How to run Lua"},
		Guard: func(_ context.Context, session agent.SessionID) (string, error) {
			return map[agent.SessionID]string{admin.Session: busyReason}[session], nil
		},
	}}
	for _, name := range []string{"cap_files", "cap_memory", "cap_scheduler", "cap_web"} {
		groups = append(groups, capabilities.Group{Name: name, Skill: capabilities.Skill{ID: name, Summary: strings.Repeat("s", 70)}})
	}
	_, err := p.gate.Configure(capabilities.Options{Groups: groups, AlwaysActive: alwaysActive})
	require.NoError(p.t, err)
	return p
}

type result struct {
	text     string
	OK       bool
	Error    string
	SkillID  string   `json:"skill_id"`
	Active   []string `json:"active_skill_ids"`
	Skill    skills.Entry
	Skills   []skills.Entry
	Problems []skills.Problem
}

func (r result) keys() (keys []string) {
	var object map[string]json.RawMessage
	_ = json.Unmarshal([]byte(r.text), &object)
	for key := range object {
		keys = append(keys, key)
	}
	return keys
}

func (p process) call(caller agent.Caller, tool, arguments string) result {
	admission, err := p.gate.Admit(p.t.Context(), caller, agent.ToolCall{Name: tool, Arguments: arguments})
	assert.NoError(p.t, err)
	text := admission.Refusal
	if admission.Run != nil {
		text = admission.Run(p.t.Context()).JSON
	}
	r := result{text: string(text)}
	assert.NoError(p.t, json.Unmarshal(text, &r))
	return r
}

func (p process) do(caller agent.Caller, verb, id string) result {
	return p.call(caller, verb+"_skill", fmt.Sprintf(`{"skill_id":%q}`, id))
}

func (p process) register(caller agent.Caller, id, file string) result {
	return p.call(caller, "register_skill", fmt.Sprintf(`{"skill_id":%q,"file":%q,"summary":"A <b> & c","cap_groups":["cap_lua"]}`, id, file))
}

func (p process) write(name, text string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o755))
	require.NoError(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

func (p process) list() string {
	data, err := os.ReadFile(filepath.Join(p.dir, "skills_list.json"))
	require.NoError(p.t, err)
	return string(data)
}

func (p process) offer(caller agent.Caller) agent.Offer {
	offer, err := p.gate.Offer(p.t.Context(), caller)
	require.NoError(p.t, err)
	return offer
}

func TestAFreshSessionSeesFourToolsInFewBytes(t *testing.T) {
	offer := start(t).offer(member)
	prompt, err := json.Marshal(offer.Prompt)
	require.NoError(t, err)
	size, names := len(prompt), []string{}
	for _, tool := range offer.Tools {
		names = append(names, tool.Name)
		size += len(fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}},`, tool.Name, tool.Description, tool.Schema))
	}
	assert.Equal(t, []string{"activate_skill", "deactivate_skill", "register_skill", "unregister_skill"}, names)
	t.Log(size, "bytes")
	assert.Less(t, size, 2300)
}

func TestListSkillIsForTheConsoleAndShowsProblems(t *testing.T) {
	p := start(t)
	assert.False(t, p.call(admin, "list_skill", "{}").OK)
	listed := p.call(console, "list_skill", "")
	assert.ElementsMatch(t, []string{"ok", "action", "skills"}, listed.keys())
	assert.Contains(t, listed.text, `"action":"list_skill"`)
	assert.Len(t, listed.Skills, 5)

	p.write("broken/SKILL.md", "---\nname: broken\n---")
	assert.Equal(t, []skills.Problem{{File: "broken/SKILL.md", SkillID: "broken", Cause: "the front matter has no description"}},
		p.call(console, "list_skill", "").Problems)
}

func TestActivationsAreOrderedRepeatableAndSurviveARestart(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		p := process{t: t, dir: t.TempDir(), place: place}.again()
		assert.JSONEq(t, `{"ok":true,"action":"deactivate_skill","session_id":"tg::2","skill_id":"cap_web","active_skill_ids":[]}`,
			p.do(member, "deactivate", "cap_web").text)
		p.do(member, "activate", "cap_web")
		p.do(member, "activate", "cap_lua_run")
		p.store.Close()

		p = p.again()
		assert.JSONEq(t, `{"ok":true,"action":"activate_skill","session_id":"tg::2","skill_id":"cap_web","active_skill_ids":["cap_web","cap_lua_run"]}`,
			p.do(member, "activate", "cap_web").text)
		assert.Contains(t, p.offer(member).Prompt, "How to run Lua")
		assert.NotContains(t, p.offer(admin).Prompt, "How to run Lua")
		assert.Equal(t, []string{"cap_lua_run"}, p.do(member, "deactivate", "cap_web").Active)
		assert.Equal(t, []string{}, p.do(member, "deactivate", "all").Active)
	})
}

func TestAnUnknownIDIsNotFound(t *testing.T) {
	p := start(t)
	for _, verb := range []string{"activate", "deactivate", "unregister"} {
		assert.JSONEq(t, `{"ok":false,"error":"skill not found","skill_id":"ghost"}`, p.do(admin, verb, "ghost").text)
	}
	assert.Equal(t, "skill not found", p.do(admin, "activate", "all").Error)
}

func TestAnAlwaysActiveSkillStaysAndIsNotListedAsActivated(t *testing.T) {
	p := start(t, "cap_lua_run")
	assert.Equal(t, []string{}, p.do(admin, "activate", "cap_lua_run").Active)
	assert.Contains(t, p.do(admin, "deactivate", "cap_lua_run").Error, "always active")
	assert.True(t, p.do(admin, "deactivate", "all").OK)
	assert.Contains(t, p.offer(admin).Prompt, "How to run Lua")
}

func TestAGuardRefusesOnlyWhenItsGroupWouldClose(t *testing.T) {
	p := start(t)
	p.write("a.md", "A")
	require.True(t, p.register(admin, "also_lua", "a.md").OK)
	for _, id := range []string{"cap_web", "cap_lua_run", "also_lua"} {
		p.do(admin, "activate", id)
		p.do(member, "activate", id)
	}
	assert.JSONEq(t, `{"ok":false,"error":"deactivate blocked by skill guard","skill_id":"all","blocked_by":"cap_lua_run","reason":"`+busyReason+`"}`,
		p.do(admin, "deactivate", "all").text)
	assert.Equal(t, []string{"cap_web", "cap_lua_run"}, p.do(admin, "deactivate", "also_lua").Active)
	for _, caller := range []agent.Caller{admin, console} {
		assert.JSONEq(t, `{"ok":false,"error":"deactivate blocked by skill guard","skill_id":"cap_lua_run","reason":"`+busyReason+`"}`,
			p.do(caller, "deactivate", "cap_lua_run").text)
	}
	assert.True(t, p.do(member, "deactivate", "all").OK)
}

func TestTwoDeactivationsAtOnceCannotSlipPastAGuard(t *testing.T) {
	p := start(t)
	p.write("a.md", "A")
	p.register(admin, "also_lua", "a.md")
	second := p.again()
	for range 10 {
		p.do(admin, "activate", "cap_lua_run")
		p.do(admin, "activate", "also_lua")
		var first result
		var wait sync.WaitGroup
		wait.Go(func() { first = p.do(admin, "deactivate", "cap_lua_run") })
		last := second.do(console, "deactivate", "also_lua")
		wait.Wait()
		require.NotEqual(t, first.OK, last.OK)
	}
}

func TestAStoreFailureShowsTheModelNothingOfTheHost(t *testing.T) {
	p := start(t)
	p.store.Close()
	for _, tool := range skill.Group(p.gate).Tools {
		if tool.Name == "activate_skill" {
			_, err := tool.Run(t.Context(), admin, []byte(`{"skill_id":"cap_web"}`))
			assert.EqualError(t, err, "the skills could not be read or saved just now: try again")
		}
	}
}

func TestACallThatTheGateRefusesStillCarriesItsSkillID(t *testing.T) {
	p := start(t)
	for _, c := range []struct{ tool, arguments, id string }{
		{"register_skill", `{"skill_id":"notes","file":"notes.md"}`, "notes"},
		{"unregister_skill", `{"skill_id":"notes","force":true}`, "notes"},
		{"activate_skill", `{"skill_id":7}`, ""},
		{"deactivate_skill", `{`, ""},
	} {
		r := p.call(admin, c.tool, c.arguments)
		assert.Contains(t, r.Error, "invalid arguments")
		assert.ElementsMatch(t, []string{"ok", "error", "skill_id"}, r.keys(), r.text)
		assert.Equal(t, c.id, r.SkillID)
	}

	_, err := p.gate.Configure(capabilities.Options{
		Groups: []capabilities.Group{skill.Group(p.gate)},
		Access: map[string]capabilities.Access{"cap_skill": {Who: []string{"admins"}}},
	})
	require.NoError(t, err)
	r := p.do(member, "activate", "notes")
	assert.Contains(t, r.Error, "only for admins")
	assert.Equal(t, "notes", r.SkillID)
}
