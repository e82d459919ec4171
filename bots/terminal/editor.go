package terminal

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// probe is a key that term.Terminal has no use for, and so passes to its callback.
const probe = 0

// editor is a line being written. x/term does the editing and keeps the history,
// but does not draw: it takes every character for one column wide, and Chinese ones are two.
type editor struct {
	prompt string
	keys   bytes.Buffer
	engine *term.Terminal
	// before and after are the line on each side of the cursor.
	before, after string
}

func newEditor(prompt string) *editor {
	e := &editor{prompt: prompt}
	e.engine = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&e.keys, io.Discard}, "")
	return e
}

func (e *editor) empty() bool { return e.before+e.after == "" }

// press returns the line once a key has finished it.
func (e *editor) press(key string) (line string, finished bool) {
	pasted, isPaste := strings.CutPrefix(key, pasteStart)
	if !isPaste {
		pasted = ""
		e.keys.WriteString(key)
	}
	line, err := e.engine.ReadLine()
	e.edit(func(before, after string) (string, string) { return before + harmless(pasted), after })
	return line, err == nil
}

func (e *editor) clear() { e.edit(func(string, string) (string, string) { return "", "" }) }

// edit changes the engine's line, and notes what it has become.
func (e *editor) edit(change func(before, after string) (string, string)) {
	e.engine.AutoCompleteCallback = func(line string, cursor int, _ rune) (string, int, bool) {
		e.before, e.after = change(line[:cursor], line[cursor:])
		return e.before + e.after, len(e.before), true
	}
	e.keys.WriteByte(probe)
	_, _ = e.engine.ReadLine() // it ends with the keys
	e.engine.AutoCompleteCallback = nil
}

// draw fills one row, which scrolls sideways to keep the cursor in sight.
func (e *editor) draw(columns int) string {
	flat := strings.NewReplacer("\n", "↵", "\t", " ")
	before, after := flat.Replace(harmless(e.before)), flat.Replace(harmless(e.after))
	room := max(columns-len(e.prompt)-1, 2)
	if over := runewidth.StringWidth(before) - room; over > 0 {
		before = runewidth.TruncateLeft(before, over, "")
	}
	width := runewidth.StringWidth(before)
	return fmt.Sprintf("%s%s%s%s\r\x1b[%dC", eraseRow, e.prompt, before, runewidth.Truncate(after, room-width, ""), len(e.prompt)+width)
}
