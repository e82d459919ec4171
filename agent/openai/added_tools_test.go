package openai

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/testkit/fake/fakemodel"
)

// addingTools is a provider that treats a fake as OpenAI's own address, and a request in which a skill has opened "late".
func addingTools(t *testing.T, server *fakemodel.Server) (*provider, agent.Request) {
	t.Cleanup(server.Close)
	p, err := newProvider(Provider{BaseURL: server.URL, Model: "main", API: Responses}, Options{})
	require.NoError(t, err)
	require.False(t, p.addsTools)
	p, err = newProvider(Provider{BaseURL: server.URL, Model: "main", API: Responses, AddTools: new(true)}, Options{})
	require.NoError(t, err)
	return p, agent.Request{Tools: []agent.ToolSpec{{Name: "early"}, {Name: "late"}}, Messages: []agent.Message{
		{Role: agent.RoleUser, Text: "hi"}, {Role: agent.RoleAssistant, Text: "hm"}, {Role: agent.RoleUser, Text: "document", Opens: []string{"late"}},
	}}
}

func TestAnAddedToolKeepsTheRequestsStartAndItsCallKeepsItsNamespace(t *testing.T) {
	server := fakemodel.Start(fakemodel.Script(fakemodel.Reply{Raw: `{"object":"response","status":"completed","output":[` +
		`{"type":"function_call","call_id":"c1","name":"late","namespace":"late","arguments":"{}"}]}`}))
	p, request := addingTools(t, server)
	send := func(request agent.Request) (agent.Reply, string) {
		reply, failed := p.complete(t.Context(), request, nil)
		require.Nil(t, failed)
		return reply, string(server.Requests()[len(server.Requests())-1].Body)
	}
	_, before := send(agent.Request{Tools: request.Tools[:1], Messages: request.Messages[:1]})
	reply, after := send(request)
	assert.True(t, strings.HasPrefix(after, strings.TrimSuffix(before, "]}")), after)
	assert.Contains(t, after, `{"type":"additional_tools","role":"developer","tools":[{"type":"function","name":"late"`)

	request.Messages = append(request.Messages, reply.Message, agent.Message{Role: agent.RoleTool, CallID: "c1", Text: "{}"})
	_, replayed := send(request)
	assert.Contains(t, replayed, `"namespace":"late"`)
	request.Tools = request.Tools[:1]
	_, withoutTool := send(request)
	assert.NotContains(t, withoutTool, "additional_tools")
}

func TestAddedToolsGoToTheStartOnceTheyAreRefused(t *testing.T) {
	server := fakemodel.StartWith(fakemodel.Options{RefuseAddedTools: true}, fakemodel.Script(fakemodel.Text("ok")))
	p, request := addingTools(t, server)
	_, failed := p.complete(t.Context(), request, nil)
	require.Nil(t, failed)
	refusals := len(server.Violations())
	_, failed = p.complete(t.Context(), request, nil)
	require.Nil(t, failed)
	assert.Len(t, server.Violations(), refusals)
	assert.Equal(t, []string{"early", "late"}, server.Requests()[len(server.Requests())-1].Tools)
}
