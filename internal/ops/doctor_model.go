package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/config"
	"skillgate/internal/clients"
	"skillgate/internal/ops/check"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
)

const (
	testTool   = "ping"
	testSchema = `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`
)

// ModelProbes asks each provider alone, or a fallback would hide a broken main model. count is given each reply.
func ModelProbes(c *config.Config, count func(context.Context, agent.Reply)) (probes []check.Probe) {
	add := func(name string, p config.Provider, needsTools bool) {
		probes = append(probes, check.Probe{Name: name, Run: func(ctx context.Context, name string) []check.Finding {
			return []check.Finding{checkModel(ctx, name, p, needsTools, count)}
		}})
	}
	if c.CheckModel() != nil {
		return nil
	}
	add("model", c.LLM.Provider, true)
	for i, fallback := range c.LLM.Fallbacks {
		add(fmt.Sprint("fallback model ", i+1), fallback, true)
	}
	if c.LLM.Summary != nil {
		add("summary model", *c.LLM.Summary, false)
	}
	for _, named := range c.NamedProviders() {
		add(named.Key, named.Provider, true)
	}
	return probes
}

func checkModel(ctx context.Context, name string, p config.Provider, needsTools bool, count func(context.Context, agent.Reply)) check.Finding {
	request := agent.Request{System: "This is a test of the connection.", Messages: []agent.Message{{Role: agent.RoleUser, Text: "Say hello."}}}
	if needsTools {
		request.Messages[0].Text = `Call the tool ` + testTool + ` with the text "hello".`
		request.Tools = []agent.ToolSpec{{Name: testTool, Description: "Test the connection.", Schema: json.RawMessage(testSchema)}}
	}
	var reply agent.Reply
	model, err := openai.New(openai.Options{Provider: clients.Provider(p)})
	if err == nil {
		reply, err = model.Complete(ctx, request, nil)
	}
	if err == nil {
		count(ctx, reply)
	}
	called := slices.ContainsFunc(reply.Calls, func(call agent.ToolCall) bool { return call.Name == testTool && json.Valid([]byte(call.Arguments)) })
	switch {
	case err != nil:
		return check.Fail(name, err.Error(), modelAdvice(err))
	case !needsTools:
		return check.Pass(name, p.Model+" answers")
	case called:
		return check.Pass(name, p.Model+" answers and makes a tool call")
	case reply.Cut:
		return check.Fail(name, p.Model+" was cut off before it made a tool call", "Raise or remove max_output_tokens.")
	}
	return check.Fail(name, p.Model+" answers, but did not make the tool call that it was asked for",
		"Choose a model that can call tools. vLLM also needs --enable-auto-tool-choice, and llama.cpp --jinja.")
}

// CountTest counts a test's call. A store that has had no turn stays empty, as `store copy` needs it to be.
func (o Operator) CountTest(ctx context.Context, reply agent.Reply) {
	used, err := store.Found(o.Store.Read(ctx).Row(`SELECT 1 FROM chats LIMIT 1`).Scan(new(int)))
	if used {
		caller := agent.Caller{Session: agent.NewSessionID(known.Terminal, "doctor", ""), Speaker: agent.Speaker{ID: agent.OperatorID}}
		err = o.Store.Spend(ctx, caller, (&agent.Agent{Currency: o.Config.Budget.Currency}).Priced(reply))
	}
	if err != nil {
		slog.Warn("a test of the model was not counted", "error", err)
	}
}

func modelAdvice(err error) string {
	failure, ok := errors.AsType[*agent.ModelError](err)
	if !ok {
		return "Mend this setting under llm."
	}
	switch failure.Kind {
	case agent.FailureAuth:
		return "Check the API key, and that it is for this provider and may use this model."
	case agent.FailureQuota:
		return "Add credit to the account, or raise its quota."
	case agent.FailureRateLimit:
		return "Try again in a minute; if it stays, raise the account's rate limit."
	case agent.FailureNotFound:
		return "Check the model's name, and base_url, which often ends in /v1."
	case agent.FailureRejected, agent.FailureTooLong:
		return "Check that the model takes tools, and the settings temperature, token_limit_field and extra_body."
	case agent.FailureTimeout:
		return "Check that the provider is up. If it is only slow, raise first_byte_timeout."
	}
	return "Check base_url, that the provider is up, and any HTTPS_PROXY."
}
