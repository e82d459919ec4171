// Package markup reads the tables that business systems export under the name .xls: HTML, and the XML of Excel 2003.
package markup

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	htmlcharset "golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/charset"
)

var errNotUTF8 = errors.New("the file is not UTF-8, and names no other encoding: pass the encoding argument, such as gbk, big5, shift_jis or windows-1252")

// Is reports whether a file starts with a tag.
func Is(start []byte) bool {
	// The zero bytes and the marks are those of UTF-16 and UTF-8.
	return bytes.HasPrefix(bytes.TrimLeft(start, "\uFEFF\xff\xfe\x00 \t\r\n"), []byte("<"))
}

// Read reads a file of which Is holds. encoding, if set, outranks the one that the file names.
func Read(file []byte, encoding string) (*cells.Book, error) {
	text, err := decode(file, encoding)
	if err != nil {
		return nil, err
	}
	if start := strings.Index(text, "<Workbook"); start >= 0 && strings.Contains(text, "urn:schemas-microsoft-com:office:spreadsheet") {
		return readXML(text[start:])
	}
	return readHTML(text)
}

func decode(file []byte, encoding string) (string, error) {
	if _, declared, found := bytes.Cut(file[:min(len(file), 100)], []byte(` encoding="`)); found && encoding == "" && !utf8.Valid(file) {
		name, _, _ := bytes.Cut(declared, []byte(`"`))
		encoding = string(name)
	}
	// The library takes a page that declares nothing for Windows-1252.
	if declared, name, _ := htmlcharset.DetermineEncoding(file, ""); encoding == "" && declared != charmap.Windows1252 && !utf8.Valid(file) {
		encoding = name
	}
	decoded, err := charset.Decode(bytes.NewReader(file), encoding)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(decoded)
	if err != nil || !utf8.Valid(text) {
		return "", errNotUTF8
	}
	return string(text), charset.Check(string(text), encoding)
}
