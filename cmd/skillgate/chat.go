package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/bots/terminal"
	"skillgate/internal/platforms/known"
)

type chatCommand struct {
	Message []string `arg:"" optional:"" help:"Print the answer to this message, and exit."`
	Session string   `default:"cli::default" placeholder:"ID" help:"The session, such as cli::notes (default: ${default})."`
	Attach  []string `sep:"none" placeholder:"FILE" help:"Send this file with the first message. Repeat it for several."`
}

func (c chatCommand) Run(ctx context.Context, path configFlag) error {
	session, err := agent.ParseSessionID(c.Session)
	if err != nil || session.Platform() != known.Terminal {
		return fmt.Errorf("chat takes only cli:: sessions of up to 128 bytes, such as cli::notes, not %q", c.Session)
	}
	message := strings.TrimSpace(strings.Join(c.Message, " "))
	if len(c.Message) > 0 && message == "" {
		return errors.New("the message is empty")
	}
	files, err := terminal.Attach(c.Attach...)
	if err != nil {
		return err
	}
	loaded, err := path.load()
	if err != nil {
		return err
	}
	// Here an interrupt stops the turn, which would otherwise go on at the next start.
	interrupts := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt)
	signal.Notify(interrupts, os.Interrupt)
	err = app.Chat(ctx, loaded, terminal.Options{
		Session: session, Message: message, Files: files, Interrupts: interrupts,
		Language: cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")),
		In:       os.Stdin, Out: os.Stdout, Err: os.Stderr,
	})
	if errors.Is(err, app.ErrTurnFailed) {
		return errReported
	}
	return err
}
