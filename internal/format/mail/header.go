package mail

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"skillgate/internal/format/charset"
	"skillgate/internal/text/lazyregexp"
)

// knownEncoding returns a label, or "" if it is unknown or says no more than ASCII.
func knownEncoding(label string) string {
	if _, err := charset.Named(label); err != nil || strings.Contains(strings.ToLower(label), "ascii") {
		return ""
	}
	return label
}

// text decodes content. Bytes that are not in its encoding become U+FFFD.
func (r *reader) text(content []byte, label string) string {
	if label = knownEncoding(label); label == "" && !utf8.Valid(content) {
		label = r.encoding
	}
	if named, err := charset.Named(label); err == nil {
		content, _ = named.NewDecoder().Bytes(content) // decoders replace, and do not fail
	}
	return strings.ToValidUTF8(string(content), "\uFFFD")
}

var (
	encodedWord = lazyregexp.New(`=\?([^?*]+)[^?]*\?([bBqQ])\?([^?]*)\?=`)
	parameter   = lazyregexp.New(`([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))`)
)

// words decodes a header. It joins neighbouring encoded words first, since Chinese mail programs split them within a character.
func (r *reader) words(value string) string {
	var decoded strings.Builder
	var pending []byte
	label, end := "", 0
	for _, at := range encodedWord().FindAllStringSubmatchIndex(value, -1) {
		between, next, content := value[end:at[0]], value[at[2]:at[3]], value[at[6]:at[7]]
		if end > 0 && strings.TrimSpace(between) == "" {
			between = ""
		}
		if between != "" || next != label {
			decoded.WriteString(r.text(pending, label) + r.text([]byte(between), ""))
			pending = nil
		}
		if strings.EqualFold(value[at[4]:at[5]], "b") {
			pending = append(pending, decodeTransfer("base64", []byte(content))...)
		} else {
			pending = append(pending, decodeTransfer("quoted-printable", []byte(strings.NewReplacer("_", "=20", " ", "=20").Replace(content)))...)
		}
		label, end = next, at[1]
	}
	return decoded.String() + r.text(pending, label) + r.text([]byte(value[end:]), "")
}

// parameters splits a header such as Content-Type. Unlike package mime it takes
// file names in any encoding, and with spaces but no quotes.
func (r *reader) parameters(header string) (value string, all map[string]string) {
	value, rest, _ := strings.Cut(header, ";")
	all = map[string]string{}
	for _, match := range parameter().FindAllStringSubmatch(rest, -1) {
		all[strings.ToLower(match[1])] = cmp.Or(strings.ReplaceAll(match[2], `\"`, `"`), strings.TrimSpace(match[3]))
	}
	for _, name := range []string{"name", "filename"} {
		// A long name comes in numbered pieces. A star marks those with percent signs, the first of which names their encoding.
		var joined []byte
		label := ""
		for i := 0; ; i++ {
			key := name + "*" + strconv.Itoa(i)
			escaped := all[key+"*"]
			if i == 0 {
				escaped = cmp.Or(escaped, all[name+"*"])
				if fields := strings.SplitN(escaped, "'", 3); len(fields) == 3 {
					label, escaped = fields[0], fields[2]
				}
			}
			unescaped, _ := url.PathUnescape(escaped) // a wrong escape stays
			piece := cmp.Or(unescaped, escaped, all[key])
			if joined = append(joined, piece...); piece == "" {
				break
			}
		}
		all[name] = r.words(cmp.Or(r.text(joined, label), all[name]))
	}
	return strings.ToLower(strings.TrimSpace(value)), all
}
