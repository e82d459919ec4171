package capabilities_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

var (
	admin   = agent.Caller{Session: "tg::-1", Speaker: agent.Speaker{ID: "1", Admin: true}}
	member  = agent.Caller{Session: "tg::-1", Speaker: agent.Speaker{ID: "2"}}
	other   = agent.Caller{Session: "feishu::oc_a", Speaker: agent.Speaker{ID: "ou_3"}}
	console = agent.Caller{Session: "tg::-1", Operator: true}
)

type fixture struct {
	*capabilities.Gate
	t     testing.TB
	dir   string
	store *store.Store
}

func newFixture(t testing.TB, options capabilities.Options) fixture {
	f := fixture{t: t, dir: t.TempDir(), store: storetest.Open(t)}
	f.Gate = capabilities.NewGate(f.dir, f.store)
	f.configure(options)
	return f
}

func (f fixture) configure(options capabilities.Options) []string {
	warnings, err := f.Configure(options)
	require.NoError(f.t, err)
	return warnings
}

func (f fixture) addSkill(id string, groups ...string) {
	require.NoError(f.t, os.MkdirAll(filepath.Join(f.dir, id), 0o755))
	text := fmt.Sprintf("---\ndescription: About %s\nmetadata:\n  cap_groups: %s\n---\nDocument of %[1]s", id, strings.Join(groups, " "))
	require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, id, "SKILL.md"), []byte(text), 0o644))
}

func (f fixture) activate(caller agent.Caller, ids ...string) {
	for _, id := range ids {
		require.NoError(f.t, f.Activate(f.t.Context(), caller, id))
	}
}

func (f fixture) offer(caller agent.Caller) agent.Offer {
	offer, err := f.Offer(f.t.Context(), caller)
	require.NoError(f.t, err)
	return offer
}

func (f fixture) visible(caller agent.Caller) (names []string) {
	for _, tool := range f.offer(caller).Tools {
		names = append(names, tool.Name)
	}
	return names
}

func (f fixture) admit(caller agent.Caller, tool, arguments string) agent.Admission {
	admission, err := f.Admit(f.t.Context(), caller, agent.ToolCall{Name: tool, Arguments: arguments})
	require.NoError(f.t, err)
	require.NotEqual(f.t, admission.Run == nil, admission.Refusal == nil)
	return admission
}

func (f fixture) call(caller agent.Caller, tool, arguments string) string {
	admission := f.admit(caller, tool, arguments)
	if admission.Run == nil {
		return string(admission.Refusal)
	}
	return string(admission.Run(f.t.Context()).JSON)
}

type echoArgs struct {
	Text string   `json:"text,omitempty"`
	Tags []string `json:"tags,omitempty"`
}

func echo(name string) capabilities.Tool {
	return capabilities.Define(name, "Echo.", func(_ context.Context, _ agent.Caller, args echoArgs) (echoArgs, error) { return args, nil })
}

func raw(name string, run func() (json.RawMessage, error)) capabilities.Tool {
	return capabilities.Tool{Name: name, Run: func(context.Context, agent.Caller, json.RawMessage) (agent.Result, error) {
		result, err := run()
		return agent.Result{JSON: result}, err
	}}
}

// group is opened by a skill of the same name.
func group(name string, tools ...capabilities.Tool) capabilities.Group {
	return capabilities.Group{Name: name, Tools: tools, Skill: capabilities.Skill{ID: name, Summary: "About " + name, Document: "Document of " + name}}
}

type source struct {
	prefix   string
	tools    []capabilities.Tool
	failure  error
	contacts atomic.Int64
}

// server returns the group mcp_<name>, with the tools <name>_0, <name>_1 and so on.
func server(name string, count int) (capabilities.Group, *source) {
	s := &source{prefix: name + "_"}
	for i := range count {
		s.tools = append(s.tools, echo(fmt.Sprint(s.prefix, i)))
	}
	g := group("mcp_" + name)
	g.Source, g.AdminsOnly = s, true
	return g, s
}

func (s *source) Owns(tool string) bool { return strings.HasPrefix(tool, s.prefix) }

func (s *source) List(context.Context, agent.Caller) (capabilities.Listing, error) {
	s.contacts.Add(1)
	return capabilities.Listing{Tools: s.tools}, s.failure
}

func withGroups(groups ...capabilities.Group) capabilities.Options {
	return capabilities.Options{Groups: groups}
}
