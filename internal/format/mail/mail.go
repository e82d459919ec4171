// Package mail holds a message apart from its file format, and reads EML files.
package mail

import (
	"errors"
	"fmt"
	"mime"
	"strings"
)

const (
	// MaxDepth limits how deep parts and forwarded messages nest, and MaxParts how many parts a message has.
	MaxDepth = 20
	MaxParts = 2000
)

// ErrTooManyParts refuses a message past the limits.
var ErrTooManyParts = errors.New("the message has more than 2,000 parts, or nests them more than 20 deep: ask the sender for the part that matters")

// Message is a mail, or an appointment or contact that was saved as one.
type Message struct {
	Headers     []Header
	Body        []Text
	Attachments []Attachment
}

// Header is a line such as From or Subject.
type Header struct{ Name, Value string }

// Text is a piece of the body, as UTF-8.
type Text struct {
	Content string
	HTML    bool
}

// Attachment has Content, or is a Message that has no file of its own, or else is only named.
type Attachment struct {
	Name    string
	Content []byte
	Message *Message
}

// AddHeader adds a header unless it is empty.
func (m *Message) AddHeader(name, value string) {
	if value = strings.TrimSpace(value); value != "" {
		m.Headers = append(m.Headers, Header{name, value})
	}
}

// Attach adds an attachment, which it names by its media type if need be.
func (m *Message) Attach(a Attachment, mediaType string) {
	if strings.TrimSpace(a.Name) == "" {
		ending, known := map[string]string{
			"message/rfc822": ".eml", "multipart/signed": ".eml", "text/plain": ".txt", "text/html": ".html", "text/calendar": ".ics", "image/jpeg": ".jpg",
		}[mediaType]
		if endings, _ := mime.ExtensionsByType(mediaType); !known && len(endings) > 0 {
			ending = endings[0]
		}
		a.Name = fmt.Sprint("attachment-", len(m.Attachments)+1, ending)
	}
	m.Attachments = append(m.Attachments, a)
}

// Files returns the attachments that have content, with those of the messages within.
func (m *Message) Files() (files []Attachment) {
	for _, a := range m.Attachments {
		if a.Message != nil {
			files = append(files, a.Message.Files()...)
		} else if a.Content != nil {
			files = append(files, a)
		}
	}
	return files
}
