// Package charset reads text files in the encoding that a tool's caller names.
package charset

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Named returns the encoding with a WHATWG label. The empty one is UTF-8.
func Named(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(cmp.Or(name, "utf-8"))
	if err != nil || named == encoding.Replacement {
		return nil, fmt.Errorf("unknown encoding %.40q: use a name such as gbk, big5, shift_jis, windows-1252 or utf-16le", name)
	}
	if named == unicode.UTF8 {
		return encoding.Nop, nil // its decoder would hide the bytes that are not UTF-8
	}
	return named, nil
}

// Decode reads the file as UTF-8. A byte order mark outranks the named encoding, and is dropped.
func Decode(file io.Reader, name string) (*bufio.Reader, error) {
	named, err := Named(name)
	if err != nil {
		return nil, err
	}
	return bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(named.NewDecoder()))), nil
}

// Check refuses text that Decode could not read as the named encoding, which it shows by U+FFFD.
// In an encoding of all Unicode, a few of those may be the file's own.
func Check(text, name string) error {
	const mostOwn = 100 // one in so many bytes
	lost := strings.Count(text, "\uFFFD")
	named, _ := Named(name) // Decode has checked it
	if lost == 0 || named == encoding.Nop {
		return nil
	}
	if _, err := named.NewEncoder().String("\uFFFD"); err == nil && lost <= len(text)/mostOwn {
		return nil
	}
	return fmt.Errorf("%d character(s) are not %.40s: the file has another encoding, such as gb18030, big5, shift_jis or utf-8; windows-1252 reads almost any bytes", lost, name)
}
