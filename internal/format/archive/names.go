package archive

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"skillgate/internal/format/charset"
	"skillgate/internal/format/compound"
	"skillgate/internal/text/plaintext"
)

const maxNameBytes, maxPathBytes = 240, 1024

// nameDecoder reads the names that are not UTF-8. An archive does not say what they are, so by default they are Chinese if they can be.
type nameDecoder struct{ encoding.Encoding }

func newNameDecoder(label string) (nameDecoder, error) {
	named, err := charset.Named(cmp.Or(label, "gb18030"))
	return nameDecoder{named}, err
}

func (d nameDecoder) decode(name string) string {
	if utf8.ValidString(name) {
		return norm.NFC.String(name) // a Mac stores ü as two characters, and nobody types it so
	}
	return d.legacy(name)
}

func (d nameDecoder) legacy(name string) string {
	decoded, _ := d.NewDecoder().String(name) // decoders replace, and do not fail
	if strings.ContainsRune(decoded, utf8.RuneError) {
		decoded, _ = charmap.CodePage850.NewDecoder().String(name) // what Windows writes in the West
	}
	return decoded
}

func (d nameDecoder) ofZip(header *zip.FileHeader) string {
	const unicodePath, madeOnUnix, madeOnMac = 0x7075, 3, 19
	if !header.NonUTF8 {
		return d.decode(header.Name)
	}
	for extra := compound.Bytes(header.Extra); len(extra) > 0; extra = extra.From(4 + extra.U16(2)) {
		if name := extra.Slice(4, extra.U16(2)).From(5); extra.U16(0) == unicodePath && len(name) > 0 && utf8.Valid(name) {
			return string(name)
		}
	}
	// Programs on Unix write UTF-8 without saying so. A short GBK name, such as 图片, is valid UTF-8 too, but of two-byte letters.
	if system := header.CreatorVersion >> 8; system == madeOnUnix || system == madeOnMac || strings.ContainsFunc(header.Name, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		return d.decode(header.Name)
	}
	return d.legacy(header.Name)
}

// paths gives each entry a path of its own within the folder that is unpacked into. It maps those given to the number of the next namesake.
type paths map[string]int

// take returns a clean, relative path, or refuses the entry.
func (p paths) take(entry Entry) (string, error) {
	name := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '_'
		}
		return r
	}, strings.ReplaceAll(entry.Name, `\`, "/"))
	parts := strings.Split(name, "/")
	switch {
	case entry.Kind == Special:
		return "", fmt.Errorf("%.100q in the archive is a link or a device, so nothing was unpacked: ask the sender for an archive of plain files", name)
	case strings.HasPrefix(name, "/") || slices.Contains(parts, "..") || len(name) > 2 && name[1:3] == ":/":
		return "", fmt.Errorf("%.100q in the archive leads outside its folder, so nothing was unpacked: ask the sender for another archive", name)
	case len(name) > maxPathBytes:
		return "", errors.New("a path in the archive is longer than 1,024 bytes, so nothing was unpacked")
	}
	for i, part := range parts {
		if ending := path.Ext(part); len(part) > maxNameBytes {
			ending = plaintext.CutBytes(ending, 16)
			parts[i] = plaintext.CutBytes(part, maxNameBytes-len(ending)) + ending
		}
	}
	name = path.Join(parts...)
	if entry.Kind == Folder {
		return name, nil
	} else if name == "" || name == "." {
		name = "file"
	}
	// Some file systems ignore case.
	key, free := strings.ToLower(name), name
	for p[strings.ToLower(free)] > 0 {
		p[key]++
		free = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, path.Ext(name)), p[key], path.Ext(name))
	}
	p[strings.ToLower(free)] = 1
	return free, nil
}
