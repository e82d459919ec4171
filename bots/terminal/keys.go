package terminal

import (
	"bufio"
	"bytes"
	"strings"
)

const (
	ctrlC  = "\x03"
	ctrlD  = "\x04"
	ctrlL  = "\x0c"
	ctrlW  = "\x17"
	escape = "\x1b"

	pasteStart = escape + "[200~"
	pasteEnd   = escape + "[201~"
)

// usualKey gives the form of a key that x/term knows, or "" for one that would leave it waiting for more.
func usualKey(key string) string {
	switch key = strings.Replace(key, escape+"O", escape+"[", 1); key {
	case escape + "\x7f":
		return ctrlW
	case escape + "b", escape + "[1;5D":
		return escape + "[1;3D"
	case escape + "f", escape + "[1;5C":
		return escape + "[1;3C"
	}
	last := key[len(key)-1]
	complete := last == '~' || 'a' <= last && last <= 'z' || 'A' <= last && last <= 'Z'
	if strings.HasPrefix(key, escape) && !complete || strings.Contains(key, "\uFFFD") {
		return ""
	}
	return key
}

// readKey returns one character, one escape sequence, or pasteStart and all of a paste.
func readKey(in *bufio.Reader) (string, error) {
	r, _, err := in.ReadRune()
	key := string(r)
	if err != nil || key != escape || in.Buffered() == 0 {
		return usualKey(key), err
	}
	for more := true; more && err == nil; {
		r, _, err = in.ReadRune()
		key += string(r)
		more = key == escape+"[" || key == escape+"O" || len(key) > 2 && ' ' <= r && r < '@'
	}
	if key != pasteStart {
		return usualKey(key), err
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
