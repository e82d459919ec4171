package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/bots/terminal"
	"skillgate/internal/metrics"
	"skillgate/internal/store"
)

type chatCommand struct {
	Message []string `arg:"" optional:"" help:"Print the answer to this message, and exit."`
	Session string   `default:"cli::default" placeholder:"ID" help:"The session, such as cli::notes (default: ${default})."`
}

func (c chatCommand) Run(ctx context.Context, path configFlag) error {
	session, err := agent.ParseSessionID(c.Session)
	if err != nil || session.Platform() != agent.Terminal {
		return fmt.Errorf("chat takes only cli:: sessions of up to 128 bytes, such as cli::notes, not %q", c.Session)
	}
	message := strings.TrimSpace(strings.Join(c.Message, " "))
	if len(c.Message) > 0 && message == "" {
		return errors.New("the message is empty")
	}
	loaded, err := path.load()
	if err != nil {
		return err
	}
	if err := loaded.CheckModel(); err != nil {
		return err
	}
	a, err := openApp(ctx, loaded)
	if err != nil {
		return err
	}
	defer a.close()
	owned, release, err := a.store.Own(ctx, "chat:"+string(session))
	if errors.Is(err, store.ErrOwned) {
		return fmt.Errorf("another skillgate chat has %s open: leave that one, or choose another with --session cli::NAME", session)
	} else if err != nil {
		return err
	}
	defer release()
	return a.chat(owned, session, message)
}

func (a *app) chat(ctx context.Context, session agent.SessionID, message string) error {
	// Here an interrupt stops the turn, which would otherwise go on at the next start.
	interrupts := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt)
	signal.Notify(interrupts, os.Interrupt)
	adapter := terminal.New(terminal.Options{
		Session: session, Store: a.store, Message: message, Interrupts: interrupts,
		Language: cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")),
		In:       os.Stdin, Out: os.Stdout, Err: os.Stderr,
	})
	if adapter.Interactive() {
		slog.SetDefault(slog.New(slog.NewTextHandler(adapter, &slog.HandlerOptions{Level: &logLevel, ReplaceAttr: redactAttribute})))
	}
	settings, err := a.settings(a.config)
	if err != nil {
		return err
	}
	switch err := a.runBots(ctx, a.newRuntime([]bots.Adapter{adapter}, settings, metrics.New(), session)); {
	case err != nil:
		return err
	case errors.Is(context.Cause(ctx), store.ErrLockLost):
		return errors.New("the connection to the store was lost: start the chat again to go on")
	case adapter.Failed():
		return errReported
	}
	return nil
}
