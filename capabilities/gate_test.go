package capabilities_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
)

func TestASkillOpensItsToolsForOneSession(t *testing.T) {
	f := newFixture(t, withGroups(group("notes", echo("write"), echo("read"))))
	f.addSkill("diary", "notes")
	assert.Empty(t, f.visible(member))
	assert.Contains(t, f.offer(member).Prompt, "- diary: About diary\n- notes: About notes")
	assert.NotContains(t, f.offer(member).Prompt, "Document of")
	assert.JSONEq(t, `{"ok":false,"error":"read was not called: activate the skill notes first"}`, f.call(member, "read", "{}"))

	f.activate(member, "diary")
	assert.Equal(t, []string{"read", "write"}, f.visible(member))
	assert.Contains(t, f.offer(member).Prompt, "Document of diary")
	assert.NotContains(t, f.offer(member).Prompt, "@skills/diary/", "it has no files")
	assert.Equal(t, f.offer(member), f.offer(member))
	assert.JSONEq(t, `{"ok":true,"text":"hi"}`, f.call(member, "read", `{"text":"hi"}`))

	assert.Empty(t, f.visible(other))
	assert.Nil(t, f.admit(other, "read", "{}").Run)
	pinned := other
	pinned.Pinned = []string{"notes", "long gone"}
	assert.NotNil(t, f.admit(pinned, "read", "{}").Run)
}

func TestBadCallsFailAndSayWhy(t *testing.T) {
	picky := echo("picky")
	picky.NeedsApproval = func(agent.Caller, json.RawMessage) bool { panic("in /host/path") }
	f := newFixture(t, withGroups(capabilities.Group{Name: "open", Tools: []capabilities.Tool{
		echo("echo"), picky,
		raw("panics", func() (json.RawMessage, error) { panic("in /host/path") }),
		raw("garbles", func() (json.RawMessage, error) { return []byte("{"), nil }),
		raw("fails", func() (json.RawMessage, error) { return nil, errors.New("no luck") }),
	}}))
	for _, c := range [][3]string{
		{"missing", `{}`, "no such tool"},
		{"echo", `{"text":7}`, `/properties/text`},
		{"echo", `{"txet":""}`, `txet`},
		{"echo", `[]`, "one JSON object"},
		{"echo", `null`, "one JSON object"},
		{"echo", `{"text":`, "one JSON object"},
		{"panics", `{}`, "internal error"},
		{"picky", `{}`, "internal error"},
		{"garbles", `{}`, "not JSON"},
		{"fails", `{}`, "no luck"},
	} {
		result := f.call(member, c[0], c[1])
		assert.Contains(t, result, `"ok":false`)
		assert.Contains(t, result, c[2])
		assert.NotContains(t, result, "/host/path")
	}
	assert.JSONEq(t, `{"ok":true}`, f.call(member, "echo", ""))
	assert.JSONEq(t, `{"ok":true}`, f.call(member, "echo", `{"text":null,"tags":null}`))
	assert.NotContains(t, string(f.offer(member).Tools[0].Schema), "null")
}

func TestANullReachesAToolOnlyWhereItsSchemaTakesOne(t *testing.T) {
	tool := capabilities.Tool{Name: "update", Run: func(_ context.Context, _ agent.Caller, arguments json.RawMessage) (agent.Result, error) {
		return agent.Result{JSON: arguments}, nil
	}}
	require.NoError(t, json.Unmarshal([]byte(`{"type":"object","properties":{
		"id":{"type":"integer"},"title":{"type":"string"},"due":{"type":["string","null"]}}}`), &tool.Schema))
	f := newFixture(t, withGroups(capabilities.Group{Name: "open", Tools: []capabilities.Tool{tool}}))
	assert.Equal(t, `{"due":null,"id":9007199254740993}`, f.call(member, "update", `{"id":9007199254740993,"title":null,"due":null}`))
}

func TestAWholeNumberMayBeWrittenWithAFraction(t *testing.T) {
	type lines struct {
		Limit int `json:"limit"`
	}
	tool := capabilities.Define("read", "Read.", func(_ context.Context, _ agent.Caller, args lines) (lines, error) { return args, nil })
	f := newFixture(t, withGroups(capabilities.Group{Name: "open", Tools: []capabilities.Tool{tool}}))
	assert.JSONEq(t, `{"ok":true,"limit":20}`, f.call(member, "read", `{"limit":20.0}`))
	for _, limit := range []string{"2.5", "1e30"} {
		assert.Contains(t, f.call(member, "read", `{"limit":`+limit+`}`), "invalid arguments")
	}
}

func TestASkillThatAnAdminActivatedGivesOthersNothing(t *testing.T) {
	options := withGroups(group("notes", echo("read")), group("vault", echo("unlock")))
	options.Access = map[string]capabilities.Access{"vault": {Who: []string{"admins"}}}
	f := newFixture(t, options)
	f.addSkill("both", "notes", "vault")
	assert.ErrorContains(t, f.Activate(t.Context(), member, "both"), "vault is only for admins")

	f.activate(admin, "both")
	assert.Equal(t, []string{"read", "unlock"}, f.visible(admin))
	assert.Empty(t, f.visible(member))
	assert.NotContains(t, f.offer(member).Prompt, "both")
	assert.NotContains(t, f.offer(member).Prompt, "vault")
	assert.Contains(t, f.call(member, "unlock", "{}"), "only for admins")
	statuses, err := f.Skills(t.Context(), member)
	require.NoError(t, err)
	require.Len(t, statuses, 1)
	assert.Equal(t, "notes off", fmt.Sprint(statuses[0].ID, " ", statuses[0].State))

	readable := func(caller agent.Caller, path string) bool {
		ok, err := f.ReadableSkillFile(t.Context(), caller, path)
		require.NoError(t, err)
		return ok
	}
	assert.True(t, readable(admin, "both"))
	assert.True(t, readable(admin, "both/references/a.md"))
	assert.False(t, readable(member, "both/SKILL.md"))
	for _, path := range []string{"both2/SKILL.md", "both/../skills_list.json", ".", ""} {
		assert.False(t, readable(admin, path), path)
	}
}

func TestTheSkillGroupsRuleAlsoBindsButtons(t *testing.T) {
	options := withGroups(group("notes"), capabilities.Group{Name: "cap_skill", ActivatesSkills: true})
	options.Access = map[string]capabilities.Access{"cap_skill": {Who: []string{"admins"}}}
	assert.ErrorContains(t, newFixture(t, options).Activate(t.Context(), member, "notes"), "only for admins")
}

func TestApprovalComesFromTheRuleOrTheTool(t *testing.T) {
	write := echo("write")
	write.NeedsApproval = func(_ agent.Caller, arguments json.RawMessage) bool { return len(arguments) > len("{}") }
	options := withGroups(group("notes", echo("read").SafeToRepeat(), echo("erase"), write))
	f := newFixture(t, options)
	mayUse := func() bool {
		ok, err := f.MayUse(t.Context(), admin, "notes")
		require.NoError(t, err)
		return ok
	}
	assert.False(t, mayUse())
	f.activate(admin, "notes")
	assert.True(t, mayUse())
	assert.True(t, f.admit(admin, "read", "{}").Repeatable)
	assert.False(t, f.admit(admin, "write", "{}").NeedsApproval)
	assert.True(t, f.admit(admin, "write", `{"text":"x"}`).NeedsApproval)
	assert.False(t, f.admit(console, "write", `{"text":"x"}`).NeedsApproval)

	options.Access = map[string]capabilities.Access{"notes": {Approve: []string{"erase"}}}
	f.configure(options)
	assert.True(t, f.admit(admin, "erase", "{}").NeedsApproval)
	assert.False(t, f.admit(admin, "read", "{}").NeedsApproval)
	assert.False(t, mayUse())
}

func TestTheConsoleReachesEveryToolAsAnAdmin(t *testing.T) {
	whoami := capabilities.Define("whoami", "", func(_ context.Context, caller agent.Caller, _ struct{}) (struct{ Admin bool }, error) {
		return struct{ Admin bool }{caller.Speaker.Admin}, nil
	})
	whoami.OperatorOnly = true
	tickets, _ := server("tickets", 1)
	options := withGroups(group("notes", whoami), tickets)
	options.Access = map[string]capabilities.Access{"mcp_tickets": {Who: []string{"9"}, Sessions: []string{"feishu::*"}}}
	f := newFixture(t, options)
	assert.JSONEq(t, `{"ok":true,"Admin":true}`, f.call(console, "whoami", ""))
	assert.JSONEq(t, `{"ok":true}`, f.call(console, "tickets_0", ""))
	f.activate(admin, "notes")
	assert.Empty(t, f.visible(admin))
	assert.Contains(t, f.call(admin, "whoami", ""), "only for the operator's console")
}

func TestConfigureWarnsOfWhatMatchesNothingAndKeepsTheOldOnError(t *testing.T) {
	options := withGroups(group("notes", echo("read")))
	options.AlwaysActive = []string{"notes", "ghost"}
	options.Access = map[string]capabilities.Access{"ntoes": {}, "notes": {Approve: []string{"read", "raed"}}}
	f := newFixture(t, capabilities.Options{})
	assert.Equal(t, []string{
		"access.notes.approve: the group has no tool raed",
		"access.ntoes names no group; the groups are [notes]",
		"skills.always_active: there is no skill ghost",
	}, f.configure(options))

	for want, bad := range map[string]capabilities.Options{
		"in both a and b":        withGroups(group("a", echo("x")), group("b", echo("x"))),
		"two groups are named a": withGroups(group("a"), group("a")),
		"access.a.sessions":      {Groups: []capabilities.Group{group("a")}, Access: map[string]capabilities.Access{"a": {Sessions: []string{"tg::["}}}},
	} {
		_, err := f.Configure(bad)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, []string{"read"}, f.visible(member))
	}
}

func TestTheAuditTrailHoldsWhatHappenedAndNoArguments(t *testing.T) {
	f := newFixture(t, withGroups(group("notes", echo("read"))))
	f.call(member, "read", `{"text":"private"}`)
	f.activate(member, "notes", "notes")
	f.admit(member, "read", `{}`)
	f.call(member, "read", `{"text":"private"}`)
	f.call(member, "read", `{"tags":"private"}`)
	f.call(member, "bad\x00\xffname", "")
	require.Error(t, f.Activate(t.Context(), member, "ghost"))
	require.NoError(t, f.Deactivate(t.Context(), console, "all"))

	entries, err := f.store.AuditTrail(t.Context(), member.Session, 100)
	require.NoError(t, err)
	var trail []string
	for _, e := range entries {
		trail = append(trail, fmt.Sprintf("%s %s %s|%s", e.Actor, e.Action, e.Subject, e.Detail))
	}
	assert.Equal(t, []string{
		"tg:2 refuse read|activate the skill notes first",
		"tg:2 activate notes|",
		"tg:2 call read|",
		"tg:2 refuse read|invalid arguments",
		"tg:2 refuse bad name|there is no such tool",
		"tg:2 refuse ghost|activate: skill not found",
		"console deactivate notes|",
	}, trail)
}

func TestNothingRunsWhileTheStoreIsAway(t *testing.T) {
	f := newFixture(t, withGroups(capabilities.Group{Name: "open", Tools: []capabilities.Tool{echo("echo")}}))
	admitted := f.admit(member, "echo", "")
	f.store.Close()
	assert.Contains(t, string(admitted.Run(t.Context()).JSON), "could not be recorded")
	_, err := f.Admit(t.Context(), member, agent.ToolCall{Name: "echo"})
	assert.Error(t, err)
	_, err = f.Offer(t.Context(), member)
	assert.Error(t, err)
}

func BenchmarkOffer(b *testing.B) {
	tickets, _ := server("tickets", 120)
	f := newFixture(b, withGroups(group("notes", echo("read"), echo("write")), tickets))
	f.activate(admin, "notes", "mcp_tickets")
	for name, caller := range map[string]agent.Caller{"fresh": other, "122tools": admin} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f.offer(caller)
			}
		})
	}
}
