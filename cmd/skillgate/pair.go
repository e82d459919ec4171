package main

import (
	"context"
	"fmt"
	"strings"

	"skillgate/bots"
	"skillgate/config"
	"skillgate/internal/store"
)

type pairCommand struct {
	List    pairListCommand    `cmd:"" help:"List the codes that wait, and the people admitted by one."`
	Approve pairApproveCommand `cmd:"" help:"Admit the person who was given a code."`
	Revoke  pairRevokeCommand  `cmd:"" help:"Take an admission or a code back."`
}

type pairListCommand struct{ listing }

func (c pairListCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(settings *config.Config, db *store.Store) error {
		pairings, err := db.Pairings(ctx)
		if err != nil {
			return err
		}
		stamp := stamper(settings)
		return printList(c.listing, pairings, []string{"CODE", "PLATFORM", "USER", "STATE", "NAME"}, func(p store.Pairing) []string {
			state := "approved " + stamp(p.ApprovedAt)
			if p.ApprovedAt.IsZero() {
				state = "waits until " + stamp(p.ExpiresAt)
			}
			return []string{p.Code, string(p.Session.Platform()), p.Person.ID, state, shorten(p.Person.Name, cellRunes)}
		})
	})
}

type pairApproveCommand struct {
	Code string `arg:"" help:"The code that the bot told the stranger."`
}

func (c pairApproveCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(_ *config.Config, db *store.Store) error {
		pairing, known, err := db.ApprovePairing(ctx, "", strings.TrimSpace(c.Code), bots.Welcome)
		if err != nil {
			return err
		}
		if !known {
			return fmt.Errorf("the code %q is unknown, used or expired: see skillgate pair list", c.Code)
		}
		fmt.Printf("Admitted %s on %s.\n", personName(pairing.Person), pairing.Session.Platform())
		return nil
	})
}

type pairRevokeCommand struct {
	Who string `arg:"" help:"A user id or a code."`
}

func (c pairRevokeCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(_ *config.Config, db *store.Store) error {
		known, err := db.RevokePairing(ctx, "", strings.TrimSpace(c.Who))
		if err != nil {
			return err
		}
		if !known {
			return fmt.Errorf("no pairing has the user id or code %q: see skillgate pair list (allow and admins are in the config)", c.Who)
		}
		fmt.Printf("Revoked %s.\n", c.Who)
		return nil
	})
}
