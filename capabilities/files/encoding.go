package files

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skillgate/internal/format/charset"
)

var errNotEditable = errors.New("the file is binary or not UTF-8: if it is text, pass the encoding argument with which files_read reads it")

// decodeToEdit returns a file's text, with any byte order mark, and the encoding
// that gives the very same bytes again.
func decodeToEdit(stored, name string) (string, encoding.Encoding, error) {
	used, err := charset.Named(name)
	switch {
	case err != nil:
		return "", nil, err
	case strings.HasPrefix(stored, "\xff\xfe"):
		used = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(stored, "\xfe\xff"):
		used = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(stored, "\ufeff"):
		used = encoding.Nop
	}
	text, err := used.NewDecoder().String(stored)
	if err != nil || !isText(text) {
		return "", nil, errNotEditable
	}
	if again, err := used.NewEncoder().String(text); err != nil || again != stored {
		return "", nil, errors.New("parts of the file are not in that encoding, and an edit would change them: try another, such as gb18030 for gbk")
	}
	return text, used, nil
}

// encodeEdited names the first character that the file's encoding lacks.
func encodeEdited(text string, used encoding.Encoding) (string, error) {
	stored, done, err := transform.String(used.NewEncoder(), text)
	if err != nil {
		return "", fmt.Errorf("the file's encoding has no %.1q: leave it out, or write the file anew as UTF-8", text[done:])
	}
	return stored, nil
}
