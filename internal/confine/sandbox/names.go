package sandbox

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"unicode"

	"skillgate/agent"
	"skillgate/internal/text/plaintext"
)

const (
	maxFolderName = 200
	folderPrefix  = 128
	maxStemBytes  = 100
	maxExtBytes   = 16
)

// FolderName encodes a session id as the name of its folder. This is a stored
// format. "::" becomes "+"; a-z, 0-9, "-" and "_" stay; any other byte becomes
// %xx, capitals too, since some file systems ignore case. A name that would be
// empty or too long is cut, and ends in "~" and the id's SHA-256.
func FolderName(session agent.SessionID) string {
	var name []byte
	for i, part := range strings.Split(string(session), "::") {
		if i > 0 {
			name = append(name, '+')
		}
		for _, b := range []byte(part) {
			if 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '_' {
				name = append(name, b)
			} else {
				name = fmt.Appendf(name, "%%%02x", b)
			}
		}
	}
	if len(name) == 0 || len(name) > maxFolderName {
		return fmt.Sprintf("%.*s~%x", folderPrefix, name, sha256.Sum256([]byte(session)))
	}
	return string(name)
}

// SafeName turns a sender's file name into one plain, visible name of at most
// 116 bytes. It keeps the ending, and letters and digits of any script.
func SafeName(untrusted string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, strings.TrimSpace(untrusted[strings.LastIndexAny(untrusted, `/\`)+1:]))
	name = strings.TrimRight(name, ".")
	ext := path.Ext(name)
	if len(ext) > maxExtBytes {
		ext = ""
	}
	stem := strings.TrimLeft(strings.TrimSuffix(name, ext), ".-_")
	if stem == "" {
		stem = "file"
	}
	return plaintext.CutBytes(stem, maxStemBytes) + ext
}
