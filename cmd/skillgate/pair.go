package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"skillgate/internal/ops"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

type pairCommand struct {
	List    pairListCommand    `cmd:"" help:"List the codes that wait, and the people and groups admitted by one."`
	Approve pairApproveCommand `cmd:"" help:"Admit the person or group that a code was given for."`
	Revoke  pairRevokeCommand  `cmd:"" help:"Take an admission or a code back."`
}

type pairListCommand struct{ listing }

func (c pairListCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		pairings, err := operator.Store.Pairings(ctx)
		if err != nil {
			return err
		}
		stamp := stamper(operator.Config)
		return printList(c.listing, pairings, []string{"CODE", "PLATFORM", "USER", "STATE", "NAME"}, func(p store.Pairing) []string {
			state := "approved " + stamp(p.ApprovedAt)
			if p.ApprovedAt.IsZero() {
				state = "waits until " + stamp(p.ExpiresAt)
			}
			if p.Group {
				p.Person.Name += " (group)"
			}
			return []string{p.Code, string(p.Session.Platform()), p.Person.ID, state, plaintext.Clip(p.Person.Name, cellRunes)}
		})
	})
}

type pairApproveCommand struct {
	Code string `arg:"" help:"The code that the bot told the stranger, or the admins."`
}

func (c pairApproveCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		pairing, err := operator.Admit(ctx, c.Code)
		if err != nil {
			return err
		}
		fmt.Printf("Admitted %s on %s.\n", personName(pairing.Person), pairing.Session.Platform())
		return nil
	})
}

// withGroupIDLast lets "pair revoke -100123" work, where the parser would see flags in the id.
func withGroupIDLast(args []string) []string {
	i := slices.IndexFunc(args, func(arg string) bool {
		id, err := strconv.ParseInt(arg, 10, 64)
		return err == nil && id < 0
	})
	if i < 0 || !slices.Contains(args[:i], "revoke") || slices.Contains(args, "--") {
		return args
	}
	return slices.Concat(args[:i], args[i+1:], []string{"--", args[i]})
}

type pairRevokeCommand struct {
	Who string `arg:"" help:"A user's or group's id, or a code."`
}

func (c pairRevokeCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		if err := operator.Revoke(ctx, c.Who); err != nil {
			return err
		}
		fmt.Printf("Revoked %s.\n", c.Who)
		return nil
	})
}
