package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"skillgate/agent"
)

const (
	eraseRow    = "\r\x1b[K"
	clearScreen = "\x1b[2J\x1b[H"
	markPastes  = "\x1b[?2004h"
	plainPastes = "\x1b[?2004l"
)

// isScreen is false for a job in the background, which the system would halt for touching the terminal.
func isScreen(in, out *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(in.Fd()), unix.TIOCGPGRP)
	return term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" &&
		(err != nil || foreground == unix.Getpgrp())
}

// screen is the display of a person.
type screen struct {
	*Adapter
	former *term.State

	line *editor
	// typed waits for the line's prompt, and so never answers a question that was not yet in sight.
	typed []string
	// choice is set while a question is asked, and chosen holds its keys.
	choice *editor
	chosen []string
	hungUp bool

	prompt   *editor // the one in sight, if any
	midRow   bool    // the cursor is behind streamed text
	streamed string  // what has been shown of the reply being written
}

func openScreen(a *Adapter) (*screen, error) {
	former, err := term.MakeRaw(int(a.options.In.Fd()))
	if err != nil {
		return nil, fmt.Errorf("cannot set up the terminal: %w", err)
	}
	s := &screen{Adapter: a, former: former, line: newEditor("> ")}
	s.draw(markPastes)
	if a.options.Message == "" {
		s.note(fmt.Sprintf("Session %s. /help lists the commands, Ctrl-C stops an answer, Ctrl-D leaves.", a.options.Session))
	}
	go s.readKeys()
	return s, nil
}

func (s *screen) close() {
	s.freshRow()
	s.draw(plainPastes)
	_ = term.Restore(int(s.options.In.Fd()), s.former) // it fails only if the terminal is gone
}

func (s *screen) readKeys() {
	for in := bufio.NewReader(s.options.In); ; {
		key, err := readKey(in)
		s.post(func(ctx context.Context, c *conversation) {
			switch {
			case err != nil:
				s.hungUp = true
			case key == ctrlC:
				c.interrupt(ctx)
			case len(key) > maxMessageBytes:
				s.note("That paste is longer than 1 MiB, the limit for a message.")
			case s.choice != nil:
				s.chosen = append(s.chosen, key)
			default:
				s.typed = append(s.typed, key)
			}
		})
		if err != nil {
			return
		}
	}
}

// readLine gives keys to an editor until it has a line, and otherwise shows its prompt.
func (s *screen) readLine(e *editor, keys *[]string) (string, error) {
	changed := s.prompt != e || len(*keys) > 0
	for len(*keys) > 0 {
		key := (*keys)[0]
		*keys = (*keys)[1:]
		if key == ctrlD && e.empty() {
			return "", io.EOF
		} else if key == ctrlL {
			s.draw(clearScreen)
		}
		if line, finished := e.press(key); finished {
			s.streamed = ""
			return line, s.remark(e.prompt + line)
		}
	}
	if s.hungUp {
		return "", io.EOF
	}
	if changed {
		s.freshRow()
		s.prompt = e
		s.draw(e.draw(s.columns()))
	}
	return "", errNotYet
}

func (s *screen) message() (string, error) { return s.readLine(s.line, &s.typed) }

func (s *screen) decision(card choices, _ bool) (string, error) {
	if s.choice == nil {
		prompt := "Allow? [y/n] "
		if card.offersMore() {
			prompt = "Allow? [y/n/job/always] "
		}
		s.choice = newEditor(prompt)
	}
	for {
		line, err := s.readLine(s.choice, &s.chosen)
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return "", err
		}
		switch line = strings.ToLower(strings.TrimSpace(line)); {
		case line == "y" || line == "yes":
			line = card.allow()
		case line == "job" || line == "always":
			line = card.allow() + " " + line
		case line == "n" || line == "no" || strings.HasPrefix(line, "/deny") || ended:
			line = card.deny()
		}
		if command, ok := card.typed(line); ok {
			s.withdrawQuestion()
			return command, nil
		}
	}
}

func (s *screen) withdrawQuestion() {
	s.freshRow()
	s.choice, s.chosen = nil, nil
}

func (s *screen) dropInput() bool {
	written := !s.line.empty()
	s.withdrawQuestion()
	s.line.clear()
	s.typed = nil
	return written
}

func (s *screen) progress(event agent.Event, awaited bool) {
	switch {
	case event.Kind == agent.TextGrew && awaited:
		_ = s.stream(event.Text) // the answer fails the same way
	case event.Kind == agent.ToolStarted:
		s.noteRow("* " + event.Call.Name + " " + event.Call.Arguments)
	case event.Kind == agent.ToolEnded:
		s.noteRow("  " + event.Text)
		if awaited {
			s.streamed = ""
		}
	}
}

// stream shows what is new in text, or all of it if the model has started again.
func (s *screen) stream(text string) error {
	text = strings.TrimSpace(text)
	news, continues := strings.CutPrefix(text, s.streamed)
	if !continues && strings.HasPrefix(s.streamed, text) {
		return nil // so far it says the same again
	}
	if !continues {
		s.note("(starting again)")
	}
	s.streamed, s.midRow = text, s.midRow || news != ""
	return s.write(news)
}

func (s *screen) answer(text string) error {
	if !strings.HasPrefix(strings.TrimSpace(text), s.streamed) {
		s.note("(starting again)")
		s.streamed = ""
	}
	err := s.stream(text)
	s.freshRow()
	s.draw("\r\n")
	return err
}

func (s *screen) remark(text string) error {
	s.freshRow()
	return s.write(strings.TrimRight(text, " \n") + "\n")
}

// note is a faint remark that nothing depends on.
func (s *screen) note(text string) {
	s.freshRow()
	if text = harmless(text); os.Getenv("NO_COLOR") == "" {
		text = "\x1b[2m" + text + "\x1b[0m"
	}
	s.draw(text + "\r\n")
}

func (s *screen) noteRow(text string) {
	s.note(runewidth.Truncate(strings.NewReplacer("\n", " ", "\t", " ").Replace(text), s.columns()-1, "…"))
}

// freshRow moves to an empty row. A prompt that was in the way comes back with the next readLine.
func (s *screen) freshRow() {
	if s.prompt != nil {
		s.draw(eraseRow)
	} else if s.midRow {
		s.draw("\r\n")
	}
	s.prompt, s.midRow = nil, false
}

func (s *screen) columns() int {
	if columns, _, err := term.GetSize(int(s.options.Out.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// write shows someone else's text.
func (s *screen) write(text string) error {
	_, err := s.options.Out.WriteString(strings.ReplaceAll(harmless(text), "\n", "\r\n"))
	return err
}

// draw sends the screen's own codes.
func (s *screen) draw(codes string) { _, _ = s.options.Out.WriteString(codes) }
