package main

import (
	"context"
	"fmt"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/capabilities"
)

type capCommand struct {
	List capListCommand `cmd:"" help:"List the tools, and why each is or is not visible in a session."`
	Call capCallCommand `cmd:"" help:"Call any tool, visible or not, and print its JSON result."`
}

// operatorSession is the flag of the commands that act within a session.
type operatorSession struct {
	Session string `default:"cli::default" placeholder:"ID" help:"The session, such as tg::-123456 (default: ${default})."`
}

type capListCommand struct {
	operatorSession
	listing
}

func (c capListCommand) Run(ctx context.Context, path configFlag) error {
	return path.with(ctx, func(a *app.App) error {
		caller, err := a.OperatorIn(ctx, c.Session)
		if err != nil {
			return err
		}
		tools, err := a.Gate().Explain(ctx, caller)
		if err != nil {
			return err
		}
		return printList(c.listing, tools, []string{"TOOL", "GROUP", "VISIBLE", "WHY"}, func(tool capabilities.ToolStatus) []string {
			return []string{tool.Name, tool.Group, yesNo(tool.Visible), tool.Why.En}
		})
	})
}

type capCallCommand struct {
	Tool      string `arg:"" help:"The tool's name."`
	Arguments string `arg:"" optional:"" name:"json" default:"{}" help:"Its arguments, as one JSON object."`
	operatorSession
}

func (c capCallCommand) Run(ctx context.Context, path configFlag) error {
	return path.with(ctx, func(a *app.App) error {
		caller, err := a.OperatorIn(ctx, c.Session)
		if err != nil {
			return err
		}
		admission, err := a.Gate().Admit(ctx, caller, agent.ToolCall{Name: c.Tool, Arguments: c.Arguments})
		if err != nil {
			return err
		}
		result := admission.Refusal
		if result == nil {
			result = admission.Run(ctx).JSON
		}
		fmt.Println(string(result))
		if !agent.Succeeded(result) {
			return errReported
		}
		return nil
	})
}
