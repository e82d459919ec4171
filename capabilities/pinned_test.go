package capabilities_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
)

func hookCaller(skills ...string) agent.Caller {
	return agent.Caller{
		Session: "hook::ci", AnswersIn: member.Session, Speaker: agent.OutsiderSpeaker("hook", "ci"), Pinned: skills,
		Origin: agent.Origin{Name: "hooks", Unattended: true, Outsider: true, OwnSkills: true, OwnHistory: true},
	}
}

func hookOptions() capabilities.Options {
	memory, personal, alwaysOpen := group("cap_memory", echo("memory_store")), group("tracker", echo("tracker_file")), group("clock", echo("now"))
	memory.Notes = func(context.Context, agent.Caller) ([]agent.Note, error) { return []agent.Note{{Line: "A note"}}, nil }
	personal.UsesPersonsAccount, alwaysOpen.Skill = true, capabilities.Skill{}
	forAdmins, _ := server("ops", 1)
	opened, _ := server("wiki", 1)
	options := withGroups(group("web", echo("fetch")), group("files", echo("read")), group("cap_history"), group("cap_scheduler"),
		group("elsewhere"), group("anns"), memory, personal, alwaysOpen, forAdmins, opened)
	for i, g := range options.Groups {
		options.Groups[i].OpenToOutsiders = !strings.HasPrefix(g.Name, "cap_")
	}
	options.AlwaysActive = []string{"files"}
	options.Access = map[string]capabilities.Access{
		"mcp_wiki": {Who: []string{"everyone"}, Sessions: []string{"tg::*"}}, "tracker": {Who: []string{"everyone"}},
		"elsewhere": {Sessions: []string{"feishu::*"}}, "anns": {Who: []string{"2"}},
	}
	return options
}

func TestAHookThatListsAClosedSkillIsAConfigError(t *testing.T) {
	t.Parallel()
	f, options := newFixture(t, hookOptions()), hookOptions()
	f.addSkill("diary", "web", "cap_memory")
	for id, want := range map[string]string{
		"cap_history": "closed to hooks", "cap_memory": "closed to hooks", "cap_scheduler": "closed to hooks",
		"diary": "the group cap_memory is closed to hooks", "tracker": "a person's account", "mcp_ops": "only for admins",
		"anns": "not allowed for this person", "elsewhere": "not allowed in this session", "typo": "no such skill",
	} {
		options.Pinnings = []capabilities.Pinning{{Subject: "hooks.ci.skills: a hook", Caller: hookCaller("web", id)}}
		_, err := f.Configure(options)
		require.ErrorContains(t, err, "hooks.ci.skills: a hook cannot have "+id)
		assert.ErrorContains(t, err, want)
	}
	options.Pinnings[0].Caller.Pinned = []string{"web", "mcp_wiki"}
	f.configure(options)
}

func TestAHookHasExactlyItsListedSkills(t *testing.T) {
	t.Parallel()
	f, hook := newFixture(t, hookOptions()), hookCaller("web")
	f.activate(member, "cap_memory", "mcp_wiki")

	assert.Equal(t, []string{"fetch"}, f.visible(hook))
	assert.Equal(t, "<active_skill id=\"web\">\nDocument of web\n</active_skill>", f.offer(hook).Prompt)
	assert.Empty(t, f.offer(hook).Notes)
	assert.Contains(t, f.call(hook, "fetch", "{}"), `"ok":true`)
	for _, tool := range []string{"read", "now", "wiki_0", "memory_store"} {
		assert.Contains(t, f.call(hook, tool, "{}"), "was not called")
	}
	trail, err := f.store.AuditTrail(t.Context(), member.Session, 1)
	require.NoError(t, err)
	assert.Equal(t, "tg:@hook:ci", trail[0].Actor)
}

func TestAHookLosesASkillThatComesToOpenAClosedGroup(t *testing.T) {
	t.Parallel()
	f, hook := newFixture(t, hookOptions()), hookCaller("triage")
	f.addSkill("triage", "web")
	require.Equal(t, []string{"fetch"}, f.visible(hook))

	for _, closed := range []string{"cap_memory", "tracker", "mcp_ops"} {
		f.addSkill("triage", "web", closed)
		assert.Empty(t, f.visible(hook))
		assert.Contains(t, f.offer(hook).Prompt, "The skill triage is missing: the group "+closed)
		assert.Contains(t, f.call(hook, "memory_store", "{}"), "closed to hooks")
	}
}
