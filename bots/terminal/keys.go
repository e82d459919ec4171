package terminal

import (
	"bufio"
	"bytes"
	"strings"
	"unicode"
)

const (
	ctrlC  = "\x03"
	ctrlD  = "\x04"
	ctrlL  = "\x0c"
	escape = "\x1b"

	pasteStart = escape + "[200~"
	pasteEnd   = escape + "[201~"
)

// readKey returns one character, one escape sequence, or pasteStart and all of a paste.
func readKey(in *bufio.Reader) (string, error) {
	r, _, err := in.ReadRune()
	key := string(r)
	if err != nil || key != escape || in.Buffered() == 0 {
		return key, err
	}
	for more := true; more && err == nil; {
		r, _, err = in.ReadRune()
		key += string(r)
		more = key == escape+"[" || key == escape+"O" || len(key) > 2 && r != '~' && !unicode.IsLetter(r)
	}
	if key != pasteStart {
		return strings.Replace(key, escape+"O", escape+"[", 1), err
	}
	var pasted []byte
	for !bytes.HasSuffix(pasted, []byte(pasteEnd)) {
		piece, err := in.ReadBytes('~')
		if err != nil {
			return "", err
		}
		pasted = append(pasted, piece...)
	}
	return pasteStart + strings.NewReplacer(pasteEnd, "", "\r\n", "\n", "\r", "\n").Replace(string(pasted)), nil
}
