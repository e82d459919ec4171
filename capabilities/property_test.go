package capabilities_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
)

// world states the gate's rules a second time, as plainly as they can be put.
type world struct {
	options capabilities.Options
	opens   map[string][]string // groups by skill
	stored  map[agent.SessionID][]string
}

func (w world) allows(c agent.Caller, group string) bool {
	rule := w.options.Access[group]
	if len(rule.Sessions) > 0 && !strings.HasPrefix(string(c.Session), strings.TrimSuffix(rule.Sessions[0], "*")) {
		return false
	}
	if len(rule.Who) == 0 {
		return group != "mcp_c" || c.Speaker.Admin
	}
	return slices.Contains(rule.Who, "everyone") || slices.Contains(rule.Who, c.Speaker.ID) || (c.Speaker.Admin && slices.Contains(rule.Who, "admins"))
}

func (w world) usable(c agent.Caller, skill string) bool {
	return !slices.ContainsFunc(w.opens[skill], func(group string) bool { return !w.allows(c, group) })
}

func (w world) open(c agent.Caller, group string) bool {
	return slices.ContainsFunc(slices.Concat(w.options.AlwaysActive, w.stored[c.Session], c.Pinned), func(skill string) bool {
		return w.usable(c, skill) && slices.Contains(w.opens[skill], group)
	})
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func TestNoToolRunsThatTheGateDoesNotAllow(t *testing.T) {
	groupOf := map[string]string{"a_0": "a", "a_1": "a", "b_0": "b", "c_0": "mcp_c"}
	var ran string
	tool := func(name string) capabilities.Tool {
		return raw(name, func() (json.RawMessage, error) { ran = name; return []byte(`{"ok":true}`), nil })
	}
	c, source := server("c", 0)
	source.tools = []capabilities.Tool{tool("c_0")}
	w := world{
		options: withGroups(group("a", tool("a_0"), tool("a_1")), group("b", tool("b_0")), c),
		opens:   map[string][]string{"a": {"a"}, "b": {"b"}, "mcp_c": {"mcp_c"}, "ab": {"a", "b"}, "bc": {"b", "mcp_c"}, "text": nil},
		stored:  map[agent.SessionID][]string{},
	}
	f := newFixture(t, w.options)
	for _, id := range []string{"ab", "bc", "text"} {
		f.addSkill(id, w.opens[id]...)
	}
	ids := slices.Sorted(maps.Keys(w.opens))
	random := rand.New(rand.NewPCG(3, 4))
	outcomes := map[bool]int{}

	for step := range 1000 {
		caller := agent.Caller{
			Session: pick[agent.SessionID](random, "tg::1", "tg::-2", "feishu::oc"),
			Speaker: agent.Speaker{ID: pick(random, "1", "2", "3"), Admin: random.IntN(3) == 0},
			Pinned:  pick(random, nil, nil, nil, []string{pick(random, ids...)}),
		}
		switch id := pick(random, ids...); random.IntN(6) {
		case 0:
			w.options.Access = map[string]capabilities.Access{}
			for _, group := range []string{"a", "b", "mcp_c"} {
				w.options.Access[group] = capabilities.Access{
					Who:        pick(random, nil, nil, []string{"everyone"}, []string{"admins"}, []string{"1", "2"}, []string{"admins", "3"}),
					Sessions:   pick(random, nil, nil, nil, []string{"tg::*"}, []string{"feishu::oc"}),
					ApproveAll: random.IntN(5) == 0,
					Approve:    pick(random, nil, []string{"a_1"}),
				}
			}
			w.options.AlwaysActive = pick(random, nil, nil, []string{id})
			f.configure(w.options)
		case 1, 2, 3:
			err := f.Activate(t.Context(), caller, id)
			require.Equal(t, w.usable(caller, id), err == nil, "step %d", step)
			if err == nil && !slices.Contains(w.options.AlwaysActive, id) {
				w.stored[caller.Session] = append(w.stored[caller.Session], id)
			}
		default:
			if id = pick(random, id, id, "all"); f.Deactivate(t.Context(), caller, id) == nil {
				w.stored[caller.Session] = slices.DeleteFunc(w.stored[caller.Session], func(s string) bool { return s == id || id == "all" })
			}
		}

		visible, prompt := f.visible(caller), f.offer(caller).Prompt
		for _, id := range ids {
			require.Equal(t, w.usable(caller, id), strings.Contains(prompt, "- "+id+":"), "step %d", step)
			require.True(t, w.usable(caller, id) || !strings.Contains(prompt, "Document of "+id+"\n"), "step %d", step)
		}
		name := pick(random, "a_0", "a_1", "b_0", "c_0")
		allowed, rule := w.open(caller, groupOf[name]), w.options.Access[groupOf[name]]
		ran = ""
		if admission := f.admit(caller, name, "{}"); admission.Run != nil {
			require.Equal(t, rule.ApproveAll || slices.Contains(rule.Approve, name), admission.NeedsApproval, "step %d", step)
			admission.Run(t.Context())
		}
		require.Equal(t, allowed, ran == name, "step %d", step)
		require.Equal(t, allowed, slices.Contains(visible, name), "step %d", step)
		outcomes[allowed]++
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 200, "both outcomes must be common")
}
