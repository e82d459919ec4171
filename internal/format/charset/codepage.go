package charset

import (
	"strconv"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// codePage returns the encoding with a Windows code page's number, or Windows-1252 if it knows none.
func codePage(number int) encoding.Encoding {
	name := "windows-" + strconv.Itoa(number)
	switch number {
	case 437:
		return charmap.CodePage437
	case 850:
		return charmap.CodePage850
	case 852:
		return charmap.CodePage852
	case 866:
		name = "ibm866"
	case 932, 10001: // a Mac's code pages for East Asia differ from these in a few signs
		name = "shift_jis"
	case 936, 54936, 10008:
		name = "gb18030"
	case 949, 51949, 10003:
		name = "euc-kr"
	case 950, 10002:
		name = "big5"
	case 10000, 32768:
		name = "macintosh"
	case 10007:
		name = "x-mac-cyrillic"
	case 20866:
		name = "koi8-r"
	case 28592, 28594, 28595, 28596, 28597, 28598, 28599, 28605:
		name = "iso-8859-" + strconv.Itoa(number-28590)
	case 50220, 50221, 50222:
		name = "iso-2022-jp"
	case 51932:
		name = "euc-jp"
	case 65001:
		name = "utf-8"
	}
	if named, err := Named(name); err == nil {
		return named
	}
	return charmap.Windows1252
}

// InCodePage decodes text. Bytes that are not in the code page become U+FFFD.
func InCodePage(number int, text []byte) string {
	decoded, _ := codePage(number).NewDecoder().Bytes(text) // decoders replace, and do not fail
	return string([]rune(string(decoded)))
}
