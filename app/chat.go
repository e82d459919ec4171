package app

import (
	"context"
	"errors"
	"fmt"

	"skillgate/bots"
	"skillgate/bots/terminal"
	"skillgate/config"
	"skillgate/internal/ops/logging"
	"skillgate/internal/ops/metrics"
	"skillgate/internal/store"
)

// ErrTurnFailed is Chat's error after a failed turn, whose cause the terminal has shown.
var ErrTurnFailed = errors.New("the turn failed")

// Chat runs one cli:: session in a terminal. It fills in the terminal's Store.
func Chat(ctx context.Context, c *config.Config, chat terminal.Options, options ...Option) error {
	if err := gather(options).checkModel(c); err != nil {
		return err
	}
	a, err := Open(ctx, c, options...)
	if err != nil {
		return err
	}
	defer a.Close()
	ctx, release, err := a.store.Own(ctx, "chat:"+string(chat.Session))
	if errors.Is(err, store.ErrOwned) {
		return fmt.Errorf("another skillgate chat has %s open: leave that one, or choose another with --session cli::NAME", chat.Session)
	} else if err != nil {
		return err
	}
	defer release()

	chat.Store, chat.Commands = a.store, a.commands
	adapter := terminal.New(chat)
	if adapter.Interactive() {
		logging.Redirect(adapter)
	}
	settings, err := a.settings(c)
	if err != nil {
		return err
	}
	switch err := a.runBots(ctx, a.newRuntime([]bots.Adapter{adapter}, settings, metrics.New(), chat.Session)); {
	case err != nil:
		return err
	case errors.Is(context.Cause(ctx), store.ErrLockLost):
		return errors.New("the connection to the store was lost: start the chat again to go on")
	case adapter.Failed():
		return ErrTurnFailed
	}
	return nil
}
