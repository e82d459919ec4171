// Package charset reads text files in the encoding that a tool's caller names.
package charset

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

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
