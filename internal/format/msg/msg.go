// Package msg reads the messages that Outlook saves.
package msg

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"skillgate/internal/format/charset"
	"skillgate/internal/format/compound"
	"skillgate/internal/format/mail"
)

const propertyStream = "__properties_version1.0"

// The properties that are read, by their ids in [MS-OXPROPS].
const (
	tagClass, tagSubject, tagSent, tagReceived   = 0x001A, 0x0037, 0x0039, 0x0E06
	tagStart, tagEnd                             = 0x0060, 0x0061
	tagSender, tagSenderAddress, tagSenderSMTP   = 0x0C1A, 0x0C1F, 0x5D01
	tagAuthor, tagAuthorAddress, tagAuthorSMTP   = 0x0042, 0x0065, 0x5D02
	tagRecipientType, tagName, tagEmail, tagSMTP = 0x0C15, 0x3001, 0x3003, 0x39FE
	tagBody, tagRTF, tagHTML                     = 0x1000, 0x1009, 0x1013
	tagData, tagShortName, tagLongName, tagMedia = 0x3701, 0x3704, 0x3707, 0x370E
	tagBodyCodePage, tagLocale, tagCodePage      = 0x3FDE, 0x3FF1, 0x3FFD
)

// How many bytes come before the properties of a file's message, of one within it, and of a recipient or an attachment.
const topHeader, embeddedHeader, partHeader = 32, 24, 8

// Is reports whether a compound file is a message.
func Is(root *compound.Storage) bool { return root.Streams[propertyStream] != nil }

// Read reads a file of which Is holds.
func Read(root *compound.Storage) (*mail.Message, error) {
	return read(object{Storage: root, header: topHeader}, 0)
}

// object is a message, a recipient or an attachment.
type object struct {
	*compound.Storage
	header, codePage int
}

func (o object) stream(tag, kind int) compound.Bytes {
	return o.Streams[fmt.Sprintf("__substg1.0_%04x%04x", tag, kind)]
}

func (o object) binary(tag int) compound.Bytes { return o.stream(tag, 0x0102) }

func (o object) text(tag int) string {
	return strings.TrimRight(cmp.Or(o.stream(tag, 0x001F).UTF16(), charset.InCodePage(o.codePage, o.stream(tag, 0x001E))), "\x00")
}

func (o object) fixed(tag int) compound.Bytes {
	const entryBytes = 16
	for entries := o.Streams[propertyStream].From(o.header); len(entries) >= entryBytes; entries = entries[entryBytes:] {
		if entries.U16(2) == tag {
			return entries.Slice(8, 8)
		}
	}
	return nil
}

// time reads a count of 100 nanoseconds since 1601.
func (o object) time(tag int) string {
	const ticksInSecond, secondsTo1970 = 10_000_000, 11_644_473_600
	if ticks := o.fixed(tag).U64(0); ticks != 0 {
		return time.Unix(int64(ticks/ticksInSecond)-secondsTo1970, 0).UTC().Format(time.RFC1123Z)
	}
	return ""
}

// address leaves out Exchange's own addresses, which mean nothing to a reader.
func (o object) address(nameTag int, addressTags ...int) string {
	name := o.text(nameTag)
	for _, tag := range addressTags {
		if address := o.text(tag); strings.Contains(address, "@") && !strings.Contains(name, address) {
			return strings.TrimSpace(name + " <" + address + ">")
		}
	}
	return name
}

func (o object) parts(prefix string) (parts []object) {
	for _, name := range slices.Sorted(maps.Keys(o.Storages)) {
		if strings.HasPrefix(name, prefix) {
			parts = append(parts, object{o.Storages[name], partHeader, o.codePage})
		}
	}
	return parts
}

// windowsCodePages give the code page in which Outlook keeps the text of a mail that travelled in another.
var windowsCodePages = map[int]int{50220: 932, 50221: 932, 50222: 932, 51932: 932, 20866: 1251, 28595: 1251, 28592: 1250, 28597: 1253, 52936: 936, 65001: 0, 20127: 0}

// localeCodePages are those of the locales whose code page is not Windows-1252.
var localeCodePages = map[int]int{0x0804: 936, 0x1004: 936, 0x0404: 950, 0x0C04: 950, 0x0411: 932, 0x0412: 949, 0x0419: 1251, 0x0422: 1251, 0x0408: 1253, 0x0405: 1250, 0x0415: 1250}

func read(o object, depth int) (*mail.Message, error) {
	travelled := o.fixed(tagBodyCodePage).I32(0)
	kept, differs := windowsCodePages[travelled]
	if !differs {
		kept = travelled
	}
	o.codePage = cmp.Or(o.fixed(tagCodePage).I32(0), localeCodePages[o.fixed(tagLocale).I32(0)], kept, o.codePage)
	m := &mail.Message{}
	addHeaders(m, o)
	if html := slices.Concat(o.binary(tagHTML), o.stream(tagHTML, 0x001E)); len(html) > 0 {
		if utf8.Valid(html) && !slices.Contains(html, 0x1B) { // an escape starts Japanese text
			travelled = 65001
		}
		m.Body = []mail.Text{{Content: charset.InCodePage(cmp.Or(travelled, o.codePage), html), HTML: true}}
	} else if text := cmp.Or(o.text(tagHTML), o.text(tagBody)); strings.TrimSpace(text) != "" {
		m.Body = []mail.Text{{Content: text, HTML: o.text(tagHTML) != ""}}
	} else if packed := o.binary(tagRTF); len(packed) > 0 {
		m.Attach(mail.Attachment{Name: "body.rtf", Content: unpackRTF(packed)}, "")
	}
	attachments := o.parts("__attach_version1.0_")
	if depth > mail.MaxDepth || len(attachments) > mail.MaxParts {
		return nil, mail.ErrTooManyParts
	}
	for _, part := range attachments {
		a := mail.Attachment{Name: cmp.Or(part.text(tagLongName), part.text(tagShortName), part.text(tagName)), Content: part.binary(tagData)}
		if inner := part.Storages["__substg1.0_3701000d"]; inner != nil && Is(inner) {
			var err error
			if a.Message, err = read(object{inner, embeddedHeader, o.codePage}, depth+1); err != nil {
				return nil, err
			}
		}
		m.Attach(a, part.text(tagMedia))
	}
	return m, nil
}

func addHeaders(m *mail.Message, o object) {
	if class := o.text(tagClass); !strings.HasPrefix(strings.ToLower(class), "ipm.note") {
		m.AddHeader("Outlook item", class)
		if class != "" {
			m.Attach(mail.Attachment{Name: "the other fields of this Outlook item, such as a place or a telephone number"}, "")
		}
	}
	m.AddHeader("From", cmp.Or(o.address(tagAuthor, tagAuthorSMTP, tagAuthorAddress), o.address(tagSender, tagSenderSMTP, tagSenderAddress)))
	var recipients [4][]string
	for _, recipient := range o.parts("__recip_version1.0_") {
		kind := max(recipient.fixed(tagRecipientType).U8(0)&3, 1)
		recipients[kind] = append(recipients[kind], recipient.address(tagName, tagSMTP, tagEmail))
	}
	for i, name := range []string{"To", "Cc", "Bcc"} {
		m.AddHeader(name, strings.Join(recipients[i+1], ", "))
	}
	m.AddHeader("Date", cmp.Or(o.time(tagSent), o.time(tagReceived)))
	m.AddHeader("Subject", o.text(tagSubject))
	m.AddHeader("Start", o.time(tagStart))
	m.AddHeader("End", o.time(tagEnd))
}
