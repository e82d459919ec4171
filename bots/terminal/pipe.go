package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"skillgate/agent"
	"skillgate/internal/text/plaintext"
)

const maxMessageBytes = 1 << 20

// pipe is the display of a script: a line for each message, and nothing but answers on the output.
type pipe struct {
	*Adapter
	lines   *bufio.Scanner
	reading bool
	next    string // read and not yet taken
	ended   error
}

func newPipe(a *Adapter) *pipe {
	lines := bufio.NewScanner(a.options.In)
	lines.Buffer(nil, maxMessageBytes)
	return &pipe{Adapter: a, lines: lines}
}

// peek reads only when asked, so that a chat with one message leaves its caller's input alone.
func (p *pipe) peek() (string, error) {
	if p.next != "" || p.ended != nil {
		return p.next, p.ended
	}
	if !p.reading {
		p.reading = true
		go func() {
			line, err := p.readLine()
			p.post(func(context.Context, *conversation) { p.next, p.ended, p.reading = line, err, false })
		}()
	}
	return "", errNotYet
}

func (p *pipe) readLine() (string, error) {
	for p.lines.Scan() {
		if line := strings.TrimSpace(strings.TrimPrefix(p.lines.Text(), "\uFEFF")); line != "" {
			return line, nil
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return "", errors.New("a line of input is longer than 1 MiB, the limit for a message")
	}
	return "", cmp.Or(p.lines.Err(), io.EOF)
}

func (p *pipe) message() (string, error) {
	line, err := p.peek()
	p.next = ""
	return line, err
}

// decision takes the next line if that is /approve or /deny. Any other denies, and stays the next message.
func (p *pipe) decision(card choices, awaited bool) (string, error) {
	if !awaited {
		return card.deny(), nil
	}
	line, err := p.peek()
	if errors.Is(err, errNotYet) {
		return "", err
	}
	line = plaintext.OneLine(strings.ToLower(line))
	if command, _, _ := strings.Cut(line, " "); command == "/approve" || command == "/deny" {
		p.next = ""
	}
	if command, ok := card.typed(line); ok {
		return command, nil
	}
	return card.deny(), nil
}

func (p *pipe) withdrawQuestion()          {}
func (p *pipe) dropInput() bool            { return false }
func (p *pipe) progress(agent.Event, bool) {}
func (p *pipe) answer(text string) error   { return writeLine(p.options.Out, text) }
func (p *pipe) remark(text string) error   { return writeLine(p.options.Err, text) }
