package terminal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
)

// lookEvery is how often the store is asked about a session at work.
const lookEvery = 100 * time.Millisecond

var errNotYet = errors.New("no input yet")

// display is a screen or a pipe. Its input never blocks: it gives errNotYet,
// and posts a step once there is more.
type display interface {
	// message returns the next message, or io.EOF.
	message() (string, error)
	// decision returns the command of one of a card's buttons.
	// awaited is false if no message of this run led to it.
	decision(card choices, awaited bool) (command string, err error)
	withdrawQuestion()
	// dropInput throws away what has been typed, and reports whether there was any.
	dropInput() bool

	progress(event agent.Event, awaited bool)
	answer(text string) error
	remark(text string) error
}

// conversation sends one message at a time. Each has an id of its own, which
// tells its answer from reminders and from what an earlier run left behind.
type conversation struct {
	*Adapter
	display  display
	receiver bots.Receiver
	first    string // Options.Message, until it is sent
	// attachments are Options.Files, until they are sent.
	attachments []bots.Attachment

	// busy holds back the next message: until the awaited answer, or else until the session is at rest.
	busy     bool
	awaited  string
	question *bots.Outbound
	// laterQuestions came while another was open, and have not been shown yet.
	laterQuestions []bots.Outbound

	stopping, leaving, mayLeave, unanswered bool
	broken                                  error
}

// scripted is false for a person at a prompt, who sees failures and goes on.
func (c *conversation) scripted() bool { return !c.screen || c.options.Message != "" }

func (c *conversation) awaits(to bots.Address) bool {
	return c.awaited != "" && to.Message == c.awaited
}

func (c *conversation) run(ctx context.Context) error {
	c.busy = true // or the first message would be merged with an earlier run's
	err := c.look(ctx)
	if err == nil && c.busy {
		err = c.display.remark("First, what was left from earlier:")
	}
	pause := lookEvery
	for ticker := time.NewTicker(pause); err == nil && c.broken == nil; {
		if err = c.readInput(ctx); err != nil || c.leaving && !c.busy && (c.mayLeave || !c.scripted()) {
			break
		}
		if c.leaving && !c.busy { // a script stays for the work that it has handed over, which no other process would run
			c.busy, c.mayLeave, pause = true, true, time.Millisecond
			ticker.Reset(pause)
		}
		if step := c.nextStep(); step != nil {
			step(ctx, c)
			continue
		}
		select {
		case <-ctx.Done():
			return nil
		case <-c.news:
		case <-c.options.Interrupts:
			c.interrupt(ctx)
		case <-ticker.C:
			pause = min(2*pause, lookEvery)
			ticker.Reset(pause)
			err = c.look(ctx)
		}
	}
	return errors.Join(err, c.broken)
}

// readInput takes what the display has, for as long as input is wanted.
func (c *conversation) readInput(ctx context.Context) (err error) {
	for err == nil {
		switch {
		case c.question != nil:
			err = c.decide(ctx)
		case len(c.laterQuestions) > 0:
			next := c.laterQuestions[0]
			c.laterQuestions = c.laterQuestions[1:]
			err = c.show(next)
		case c.busy || c.leaving:
			return nil
		default:
			err = c.sendNext(ctx)
		}
	}
	if errors.Is(err, errNotYet) {
		return nil
	}
	return err
}

func (c *conversation) sendNext(ctx context.Context) (err error) {
	text := c.first
	if c.first = ""; c.options.Message != "" {
		c.leaving = true
	} else if text, err = c.display.message(); errors.Is(err, io.EOF) {
		c.leaving, err = true, nil
	}
	filesAlone := c.leaving && c.scripted() && len(c.attachments) > 0
	if text = strings.TrimSpace(text); err != nil || text == "" && !filesAlone {
		return err
	}
	c.busy = true
	c.awaited, err = c.send(ctx, text)
	return err
}

func (c *conversation) decide(ctx context.Context) error {
	command, err := c.display.decision(c.question.Buttons, c.awaits(c.question.To))
	if err != nil {
		return err
	}
	c.question, c.busy = nil, true
	_, err = c.send(ctx, command)
	return err
}

func (c *conversation) send(ctx context.Context, text string) (id string, err error) {
	var attachments []bots.Attachment
	if id = rand.Text(); text != "" && c.options.Commands.Has(text) {
		id = commandMark + id
	} else {
		attachments, c.attachments = c.attachments, nil
	}
	chat, thread := c.options.Session.Chat()
	return id, c.receiver.Accept(ctx, bots.Inbound{
		ID: id, Text: strings.ToValidUTF8(text, "\uFFFD"), Attachments: attachments, Addressed: true,
		From: agent.Speaker{ID: agent.OperatorID, Name: "Operator", Language: c.options.Language},
		At:   bots.Address{Chat: chat, Thread: thread, Message: id, Private: true},
	})
}

// show ends the chat if it fails, and the message stays in the outbox for the next run.
func (c *conversation) show(message bots.Outbound) error {
	write, text := c.display.remark, worded(message)
	switch awaited := c.awaits(message.To); {
	case message.Kind == bots.KindQuestion && c.question != nil: // an answer must mean the card that is shown
		c.laterQuestions = append(c.laterQuestions, message)
		return nil
	case message.Kind == bots.KindQuestion && !c.stopping:
		c.question = &message
	case message.Kind == bots.KindFailure && awaited:
		c.busy, c.awaited, c.unanswered = c.stopping, "", true
	case message.Kind == bots.KindAnswer && awaited:
		c.busy, c.awaited, write = c.stopping, "", c.display.answer
	}
	if err := write(text); err != nil {
		c.broken = fmt.Errorf("cannot write the output: %w", err)
	}
	return c.broken
}

// interrupt is Ctrl-C.
func (c *conversation) interrupt(ctx context.Context) {
	c.mayLeave = true
	switch dropped := c.display.dropInput(); {
	case c.stopping:
		c.busy, c.leaving = false, true
	case c.busy || c.question != nil:
		c.stopping, c.busy, c.question, c.leaving = true, true, nil, c.scripted()
		c.broken = c.look(ctx) // at once, so that a second Ctrl-C leaves no turn to be resumed
	case !dropped:
		c.leaving = true
	}
}

// look notices what no message tells of: that the session has come to rest, that
// a question has lapsed, or that an earlier run left one open.
func (c *conversation) look(ctx context.Context) (err error) {
	if !c.busy && c.question == nil {
		return nil
	}
	// In the order in which a message moves, so that none slips between the reads.
	db, session := c.options.Store, c.options.Session
	waiting, waitingErr := db.Waiting(ctx, session)
	open, turnErr := db.OpenTurns(ctx, session)
	pending, pendingErr := db.PendingApprovals(ctx)
	unsent, _, unsentErr := db.NextDelivery(ctx, session)
	if errors.Join(waitingErr, turnErr, pendingErr, unsentErr) != nil {
		return nil // the runtime logs a store that is away, and waits for it
	}
	var denials []string // one for each call that waits here
	for _, call := range pending {
		if call.Session == session {
			denials = append(denials, fmt.Sprint("/deny ", call.Card))
		}
	}
	if c.question != nil && !slices.Contains(denials, choices(c.question.Buttons).deny()) {
		c.question = nil
		c.display.withdrawQuestion()
	}
	// A side turn that waits for a message needs the prompt back.
	atWork := func(turn *store.Turn) bool {
		return !turn.Side || len(denials) > 0 || !turn.WaitUntil.After(time.Now())
	}
	switch {
	case len(open) > 0 && c.stopping:
		_, err = c.send(ctx, "/stop")
	case len(denials) > 0 && c.question == nil && len(c.laterQuestions) == 0 && unsent.ID == 0:
		_, err = c.send(ctx, denials[0])
	case !slices.ContainsFunc(open, atWork) && len(waiting) == 0 && unsent.ID == 0:
		err = c.rest()
	}
	return err
}

func (c *conversation) rest() error {
	lost := c.awaited != "" && !c.stopping
	c.unanswered = c.unanswered || c.awaited != ""
	c.busy, c.awaited, c.stopping = false, "", false
	if lost {
		return c.display.remark("The turn was ended from outside this chat.")
	}
	return nil
}
