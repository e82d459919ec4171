package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/bots"
	"skillgate/internal/pace"
)

// fatalError is a failure that trying again cannot mend.
type fatalError string

func (e fatalError) Error() string { return string(e) }

const errTokenRejected = fatalError("Telegram rejected the bot's token: check telegram.token against @BotFather")

var allowedUpdates = []string{
	models.AllowedUpdateMessage, models.AllowedUpdateEditedMessage, models.AllowedUpdateCallbackQuery, models.AllowedUpdateMyChatMember,
}

// listener is one run of Listen.
type listener struct {
	*Adapter
	receiver bots.Receiver
	me       *models.User
	albums   albums
}

// Listen takes updates until ctx ends, and then returns nil. It fails on a
// rejected token, a refused webhook URL, or a webhook that is in the way of polling.
func (a *Adapter) Listen(ctx context.Context, receiver bots.Receiver) error {
	ctx, cancel := context.WithCancel(ctx)
	var menu sync.WaitGroup
	defer menu.Wait()
	defer a.client.CloseIdleConnections()
	defer cancel()

	l := &listener{Adapter: a, receiver: receiver}
	err := l.persist(ctx, func() (err error) {
		l.me, err = a.getMe(ctx)
		return err
	})
	if err == nil {
		menu.Go(func() { a.publishMenu(ctx) })
		if a.options.Webhook {
			err = l.serveWebhook(ctx)
		} else {
			err = receiver.Exclusively(ctx, l.poll)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// persist repeats step until it succeeds, fails for good, or ctx ends.
func (l *listener) persist(ctx context.Context, step func() error) error {
	delays := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, MaxInterval: 10 * time.Second, Multiplier: 2, RandomizationFactor: 0.2}
	for {
		err := step()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		l.receiver.Health(err, 0)
		if fatal, ok := errors.AsType[fatalError](err); ok {
			return fatal
		}
		delay := delays.NextBackOff()
		if flood, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
			delay = max(delay, time.Duration(flood.RetryAfter)*time.Second)
		}
		if !pace.Sleep(ctx, delay) {
			return ctx.Err()
		}
	}
}

// deliver hands updates to the receiver, in one call unless a chat moves in
// their midst. Telegram may be acknowledged only if it returns nil.
func (l *listener) deliver(ctx context.Context, updates []json.RawMessage) error {
	var batch []bots.Inbound
	flush := func() (err error) {
		if len(batch) > 0 {
			err = l.receiver.Accept(ctx, batch...)
		}
		batch = nil
		return err
	}
	for _, raw := range updates {
		update := decodeUpdate(raw)
		if update.Press != nil {
			if err := flush(); err != nil {
				return fmt.Errorf("store Telegram messages: %w", err)
			}
			if err := l.press(ctx, update); err != nil {
				return fmt.Errorf("store a Telegram press: %w", err)
			}
		} else if from, to := update.move(); from != "" {
			if err := flush(); err != nil {
				return fmt.Errorf("store Telegram messages: %w", err)
			}
			if err := l.receiver.ChatMoved(ctx, from, to); err != nil {
				return fmt.Errorf("move Telegram chat %s to %s: %w", from, to, err)
			}
		} else if invitation, ok := update.invitation(); ok {
			if err := l.receiver.AcceptInvitation(ctx, invitation); err != nil {
				return fmt.Errorf("ask the admins about Telegram group %s: %w", invitation.Chat, err)
			}
		} else if in, ok := update.inbound(l.me, l.options.Commands); ok {
			batch = append(batch, l.complete(update, in)...)
		}
	}
	if err := flush(); err != nil {
		return fmt.Errorf("store Telegram messages: %w", err)
	}
	return nil
}

// press answers a button once its command has been carried out.
func (l *listener) press(ctx context.Context, u update) (err error) {
	var toast string
	if in, ok := u.inbound(l.me, l.options.Commands); ok {
		toast, err = l.receiver.AcceptPress(ctx, in)
	}
	if err == nil {
		go l.answerPress(context.WithoutCancel(ctx), u.Press.ID, toast)
	}
	return err
}

// complete adds what a new message needs from beyond its own update.
func (l *listener) complete(u update, in bots.Inbound) []bots.Inbound {
	if u.Message == nil {
		return []bots.Inbound{in}
	}
	in.WrittenAt = time.Unix(int64(u.Message.Date), 0)
	return l.albums.add(u.Message.MediaGroupID, in)
}

// answerPress stops the button's spinner, and shows the toast. Nothing waits for it.
func (a *Adapter) answerPress(ctx context.Context, id, toast string) {
	err := a.call(ctx, a.timeouts.request, func(ctx context.Context) error {
		_, err := a.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: id, Text: toast})
		return err
	})
	if err != nil {
		slog.Debug("could not answer a button press", "error", err)
	}
}

func (a *Adapter) publishMenu(ctx context.Context) {
	if len(a.options.Commands) == 0 {
		return
	}
	// English has no code, which makes it the menu for every other language.
	for _, menu := range []struct{ language, code string }{{"en", ""}, {"zh", "zh"}} {
		params := &bot.SetMyCommandsParams{LanguageCode: menu.code, Commands: []models.BotCommand{}}
		for _, entry := range a.options.Commands.Menu(menu.language) {
			params.Commands = append(params.Commands, models.BotCommand{Command: entry.Name, Description: entry.Description})
		}
		err := a.call(ctx, a.timeouts.request, func(ctx context.Context) error {
			_, err := a.api.SetMyCommands(ctx, params)
			return err
		})
		if err != nil && ctx.Err() == nil {
			slog.Warn("could not set Telegram's command menu", "language", menu.language, "error", err)
		}
	}
}
