package feishu

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/storetest"
)

const (
	ann, bo = "ou_user1", "ou_user2"
	bot     = fakefeishu.BotID
)

// args is a tool's arguments.
type args map[string]any

// rig calls the tools through the gate, as Ann, who is an admin in Shanghai.
type rig struct {
	*fakefeishu.Server
	t        *testing.T
	gate     *capabilities.Gate
	box      *sandbox.Sandbox
	accounts *accounts.Manager
	caller   agent.Caller
}

func botRig(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, storetest.Open(t), false)
}

func newRig(t *testing.T, s *store.Store, asPerson bool) *rig {
	r := &rig{Server: fakefeishu.Start(fakefeishu.Options{}), t: t, gate: capabilities.NewGate(t.TempDir(), s)}
	t.Cleanup(func() {
		assert.Empty(t, r.Violations())
		assert.Zero(t, r.Calls(fakefeishu.OpRateLimited))
		r.Close()
	})
	zone, err := time.LoadLocation("Asia/Shanghai")
	require.NoError(t, err)
	r.caller = agent.Caller{Session: "feishu::oc_team", Speaker: agent.Speaker{ID: ann, Admin: true}, Zone: zone}
	r.box, err = sandbox.New(sandbox.Options{Dir: filepath.Join(t.TempDir(), "{session}"), StateDir: t.TempDir()})
	require.NoError(t, err)
	if asPerson {
		r.accounts = accounts.New(accounts.Options{Store: s, Key: "a key that is long enough"})
	}
	w := newWorkspace(workspaceOptions{AppID: r.AppID, AppSecret: r.AppSecret, APIURL: r.URL, AccountsURL: r.URL, Accounts: r.accounts, Sandbox: r.box, Zone: time.UTC})
	if asPerson {
		r.accounts.Offer("test", w.services())
	}
	_, err = r.gate.Configure(capabilities.Options{Groups: w.groups(), AlwaysActive: []string{"feishu_docs", "feishu_tables", "feishu_calendar", "feishu_tasks"}})
	require.NoError(t, err)
	return r
}

func (r *rig) call(tool string, arguments args) json.RawMessage {
	encoded, err := json.Marshal(arguments)
	assert.NoError(r.t, err)
	admission, err := r.gate.Admit(r.t.Context(), r.caller, agent.ToolCall{Name: tool, Arguments: string(encoded)})
	if assert.NoError(r.t, err) && admission.Refusal == nil {
		return admission.Run(r.t.Context()).JSON
	}
	return admission.Refusal
}

// must returns the result of a call that has to succeed.
func must[R any](r *rig, tool string, arguments args) (result R) {
	r.t.Helper()
	encoded := r.call(tool, arguments)
	require.True(r.t, agent.Succeeded(encoded), "%s", encoded)
	if r.caller.ResultBytes > 0 {
		require.LessOrEqual(r.t, len(encoded), r.caller.ResultBytes)
	}
	require.NoError(r.t, json.Unmarshal(encoded, &result))
	return result
}

// fails returns the whole result of a call that has to fail with want in its error.
func (r *rig) fails(want, tool string, arguments args) string {
	r.t.Helper()
	encoded := r.call(tool, arguments)
	var result struct{ Error string }
	require.NoError(r.t, json.Unmarshal(encoded, &result))
	assert.Contains(r.t, result.Error, want, "%s", encoded)
	return string(encoded)
}

// failFrom has every request of a kind fail, from the nth on.
func (r *rig) failFrom(op fakefeishu.Op, n int, fault fakefeishu.Fault) {
	before := r.Calls(op)
	r.Intercept(func(request fakefeishu.Request) *fakefeishu.Fault {
		if request.Op == op && r.Calls(op) >= before+n {
			return &fault
		}
		return nil
	})
}

func (r *rig) offered() (tools []string, prompt string) {
	offer, err := r.gate.Offer(r.t.Context(), r.caller)
	require.NoError(r.t, err)
	for _, tool := range offer.Tools {
		tools = append(tools, tool.Name)
	}
	return tools, offer.Prompt
}
