package agent_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/store"
)

// consenting is the gate, but a call needs only the consent that is set for its tool here.
type consenting struct {
	*capabilities.Gate
	consent map[string]*agent.Consent
}

func (c consenting) Admit(ctx context.Context, caller agent.Caller, call agent.ToolCall) (agent.Admission, error) {
	admission, err := c.Gate.Admit(ctx, caller, call)
	admission.Consent = c.consent[call.Name]
	return admission, err
}

// allow has the speaker, who is no admin, allow the pending card, and resumes the turn.
func (r *rig) allow(scope agent.Scope) agent.Outcome {
	pending, err := r.store.PendingApprovals(r.t.Context())
	require.NoError(r.t, err)
	_, err = r.store.Decide(r.t.Context(), pending, store.Answer{Decision: agent.Approved, Scope: scope, Actor: "tg:42"})
	require.NoError(r.t, err)
	outcome, err := r.resume()
	require.NoError(r.t, err)
	return outcome
}

func TestHowFarAConsentReaches(t *testing.T) {
	at := func(hosts ...string) *agent.Consent {
		return &agent.Consent{Reason: agent.UnknownAddress, Hosts: hosts}
	}
	acts, links := &agent.Consent{Reason: agent.ActsElsewhere}, &agent.Consent{Reason: agent.ManyLinks}
	for name, c := range map[string]struct {
		first, second *agent.Consent
		secondTool    string
		scope         agent.Scope
		asksAgain     bool
	}{
		"once is once":              {acts, acts, "send", agent.Once, true},
		"the same tool":             {acts, acts, "send", agent.ForJob, false},
		"another tool":              {acts, acts, "look", agent.Always, true},
		"another reason":            {acts, &agent.Consent{Reason: agent.OwnAccount}, "send", agent.Always, true},
		"a host, by any tool":       {at("a.test", "b.test"), at("b.test"), "look", agent.ForJob, false},
		"one more host":             {at("a.test"), at("a.test", "b.test"), "send", agent.Always, true},
		"no host":                   {at(), at(), "send", agent.Always, true},
		"many links, for the job":   {links, links, "look", agent.Once, false},
		"many links, not addresses": {links, at("a.test"), "send", agent.ForJob, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, calls(call("send", "a")), calls(call(c.secondTool, "b")), done)
			gate := consenting{r.gate, map[string]*agent.Consent{"send": c.first}}
			r.Tools, r.inTool = gate, func() { gate.consent[c.secondTool] = c.second }
			_, err := r.try("go")
			require.NoError(t, err)
			assert.Equal(t, c.asksAgain, r.allow(c.scope).Awaiting != nil)
			assert.Equal(t, c.asksAgain, r.ran["b"] == 0)
		})
	}
}

func TestACardHoldsTheCallsThatAskAndAllowsNoMoreThanItShowed(t *testing.T) {
	r := scripted(t, calls(call("look", "a"), call("send", "b"), call("look", "c"), call("pop", "d")), done)
	acts := &agent.Consent{Reason: agent.ActsElsewhere}
	r.Tools = consenting{r.gate, map[string]*agent.Consent{"send": acts, "pop": acts}}
	outcome, err := r.try("go")
	require.NoError(t, err)
	require.Len(t, outcome.Awaiting, 2)
	assert.Equal(t, map[string]int{"a": 1}, r.ran)

	r.configure("pop") // the card did not ask for an admin
	require.NotNil(t, r.allow(agent.Once).Answer)
	assert.Equal(t, map[string]int{"a": 1, "b": 1, "c": 1}, r.ran)
	assert.Contains(t, r.lastRequest().Last().Text, "now needs a permission")
}
