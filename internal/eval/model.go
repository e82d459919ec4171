package eval

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"skillgate/agent"
	"skillgate/config"
)

// scriptedModel is the name under which a case's own replies are counted, and then left out.
const scriptedModel = "(case)"

// Model is one of the models under test.
type Model struct {
	Name string
	llm  config.LLM
}

// ChooseModel takes a name from the models section, or else the id of a model at llm's address. No name is llm's own model.
// Neither fallbacks nor a summary model are kept, since they would hide its failures.
func ChooseModel(c *config.Config, name string) (Model, error) {
	chosen := *c
	chosen.LLM.Fallbacks, chosen.LLM.Summary = nil, nil
	if named, found := c.Models[name]; found {
		chosen.LLM.Provider, chosen.LLM.ContextTokens, chosen.LLM.Vision = named.Provider, named.ContextTokens, *named.Vision
	} else if name != "" && name != config.DefaultModel && name != c.LLM.Model {
		chosen.LLM.Model, chosen.LLM.Price = name, nil
	}
	return Model{Name: cmp.Or(name, c.LLM.Model), llm: chosen.LLM}, chosen.CheckModel()
}

// player stands between the loop and the model. It gives a step's scripted replies, and holds the model to the cap.
type player struct {
	model agent.Model
	// mayAsk is called before each request to the model.
	mayAsk func(context.Context) error

	mu     sync.Mutex
	script []Reply
	// outage is the model's latest failure, if that would also fail any other case.
	outage error
	// refusal is the provider's first refusal. The loop may then have gone on with less, such as without the tools.
	refusal error
}

func (p *player) setScript(replies []Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.script = replies
}

// scripted leaves requests for a summary to the model, whose summaries are under test too.
func (p *player) scripted(request agent.Request) (reply Reply, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if found = len(p.script) > 0 && len(request.Tools) > 0; found {
		reply, p.script = p.script[0], p.script[1:]
	}
	return reply, found
}

func (p *player) Complete(ctx context.Context, request agent.Request, onText func(string)) (agent.Reply, error) {
	if reply, found := p.scripted(request); found {
		return reply.asModelReply(scriptedModel), nil
	}
	if err := p.mayAsk(ctx); err != nil {
		return agent.Reply{}, err
	}
	reply, err := p.model.Complete(ctx, request, onText)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outage = nil
	if failure, ok := errors.AsType[*agent.ModelError](err); ok && failure.Kind != agent.FailureTooLong && failure.Kind != agent.FailureRejected {
		p.outage = failure
	} else if ok && p.refusal == nil {
		p.refusal = failure
	}
	return reply, err
}

func (r Reply) asModelReply(model string) agent.Reply {
	message := agent.Message{Role: agent.RoleAssistant, Text: r.Say, Usage: agent.Usage{Model: model}}
	if r.Call != "" {
		message.Calls = []agent.ToolCall{{Name: r.Call, Arguments: cmp.Or(string(r.With), "{}")}}
	}
	return agent.Reply{Message: message}
}
