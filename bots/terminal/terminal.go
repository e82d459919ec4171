// Package terminal is the chat of one session on standard input and output:
// with line editing and streaming on a terminal, and as plain text otherwise.
package terminal

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
)

// Options configures an Adapter.
type Options struct {
	// Session is a cli:: session that no other process runs.
	Session agent.SessionID
	// Store is only read, to learn whether the session has work left.
	Store *store.Store
	// Commands are the features' chat commands.
	Commands bots.Commands
	// Message, if set, is the only one: the chat ends with its answer.
	Message string
	// Files, if set, go with the first message that is no command, or alone if the input has none.
	Files *Files
	// Language is the user's locale, such as "zh_CN.UTF-8".
	Language string
	// Interrupts stop the turn, as Ctrl-C does.
	Interrupts <-chan os.Signal

	In, Out *os.File
	// Err takes all but the answers, unless the chat is on a terminal.
	Err io.Writer
}

// Adapter is one run of a chat. Unlike a platform's, it listens only once.
type Adapter struct {
	options Options
	screen  bool
	failed  bool

	mu     sync.Mutex
	steps  []step // for the goroutine of Listen, which alone reads and writes the display
	news   chan struct{}
	closed chan struct{}
}

type step func(context.Context, *conversation)

var (
	_ bots.Adapter = (*Adapter)(nil)
	_ bots.Watcher = (*Adapter)(nil)
	_ bots.Fetcher = (*Adapter)(nil)
)

// New reads and writes nothing yet.
func New(options Options) *Adapter {
	return &Adapter{
		options: options, screen: isScreen(options.In, options.Out),
		news: make(chan struct{}, 1), closed: make(chan struct{}),
	}
}

// Platform returns known.Terminal.
func (a *Adapter) Platform() agent.Platform { return known.Terminal }

// Traits describes a terminal, at which the operator sits alone.
func (a *Adapter) Traits() bots.Traits {
	return bots.Traits{
		Place: "You are in the operator's terminal.", Trusted: true, NoGroups: true, NoMentions: true, NoButtons: true, NoToasts: true,
		AnyLength: true, NoSteering: true, ShowsAllText: a.screen,
	}
}

// Interactive reports whether the chat is on a terminal, where the log has to go through Write.
func (a *Adapter) Interactive() bool { return a.screen }

// Failed reports, after Listen, whether a script's message went without an answer.
func (a *Adapter) Failed() bool { return a.failed }

// Listen holds the conversation until the input ends, the user leaves, or ctx ends.
func (a *Adapter) Listen(ctx context.Context, receiver bots.Receiver) (err error) {
	defer close(a.closed)
	c := &conversation{Adapter: a, receiver: receiver, first: a.options.Message}
	if a.options.Files != nil {
		c.attachments = a.options.Files.attachments
	}
	if c.display = newPipe(a); a.screen {
		screen, err := openScreen(a)
		if err != nil {
			return err
		}
		defer screen.close()
		c.display = screen
	}
	err = c.run(ctx)
	a.failed = c.scripted() && (c.unanswered || c.awaited != "" || c.first != "")
	return err
}

// Send shows a whole message.
func (a *Adapter) Send(_ context.Context, message bots.Outbound, _ string) (string, error) {
	shown := make(chan error, 1)
	a.post(func(_ context.Context, c *conversation) { shown <- c.show(message) })
	select {
	case err := <-shown:
		return "", err
	case <-a.closed:
	}
	if len(shown) > 0 {
		return "", <-shown
	}
	return "", writeLine(a.options.Err, worded(message)) // it was finished while the chat closed
}

// Watch shows a turn's text as it grows, and its tool calls.
func (a *Adapter) Watch(to bots.Address, event agent.Event) {
	if a.screen {
		a.post(func(_ context.Context, c *conversation) {
			if !c.stopping {
				c.display.progress(event, c.awaits(to))
			}
		})
	}
}

// Write shows a line of the log without disturbing the prompt.
func (a *Adapter) Write(line []byte) (int, error) {
	select {
	case <-a.closed:
		return a.options.Err.Write(line)
	default:
	}
	text := strings.TrimSpace(string(line))
	a.post(func(_ context.Context, c *conversation) { _ = c.display.remark(text) }) // a log has nowhere to report to
	return len(line), nil
}

// post hands a step to the conversation, in order and without blocking.
func (a *Adapter) post(next step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.steps = append(a.steps, next)
	select {
	case a.news <- struct{}{}:
	default:
	}
}

func (a *Adapter) nextStep() (next step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.steps) > 0 {
		next, a.steps = a.steps[0], a.steps[1:]
	}
	return next
}
