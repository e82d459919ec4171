package main

import (
	"context"
	"fmt"
	"os"

	"skillgate/app"
	"skillgate/internal/ops"
	"skillgate/internal/text/phrase"
)

type consoleCommand struct {
	Link consoleLinkCommand `cmd:"" help:"Print an address that signs you in, once."`
}

type consoleLinkCommand struct{}

func (consoleLinkCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		link, err := app.ConsoleLink(ctx, operator)
		if err != nil {
			return err
		}
		fmt.Println(link)
		fmt.Fprintf(os.Stderr, "Open it within %s, while skillgate serve runs. It works once.\n", phrase.Duration(operator.Config.Console.LinkLifetime))
		return nil
	})
}
