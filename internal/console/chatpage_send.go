package console

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/bots/webchat"
	"skillgate/internal/text/plaintext"
)

// The limits of one message on the chat page.
const (
	maxUploads       = 10
	maxUploadBytes   = 100 << 20
	maxTextBytes     = 256 << 10
	maxFileNameRunes = 200
)

var messageIDPattern = regexp.MustCompile(`^[\w-]{8,64}$`)

// draft is a message as its form arrives.
type draft struct {
	id, text string
	files    []webchat.File
}

func sendInChat(v *visit, session agent.SessionID, from agent.Speaker) error {
	v.takeTime()
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(longRequest)) // else the listener's limit stays
	v.r.Body = http.MaxBytesReader(v.w, v.body, maxUploadBytes+2*maxTextBytes)
	var message draft
	if err := message.read(v, session); err != nil {
		return errors.Join(err, v.console.chat.RemoveFiles(v.ctx, message.files...))
	}
	if message.text == "" && len(message.files) == 0 {
		return nil
	}
	return v.console.chat.Say(v.ctx, session, from, webchat.Sent{ID: message.id, Text: message.text, Shown: withoutSignIns(message.text), Files: message.files})
}

var grantCode = regexp.MustCompile(`\bcode=[^&\s]+`)

// withoutSignIns hides the secrets in a pasted link. The address that an account's sign-in ends at also has its code.
func withoutSignIns(text string) string {
	if !signInCodes().MatchString(text) {
		return text
	}
	return grantCode.ReplaceAllString(hideSecrets(text), "code=[secret]")
}

func (v *visit) notSent(status int, why string) error { return &refusal{status, v.t("Not sent"), why} }

// read stores the files as they arrive, so that none is held in memory.
func (d *draft) read(v *visit, session agent.SessionID) error {
	malformed := v.notSent(http.StatusBadRequest, v.t("The message did not arrive whole. Send it again."))
	form, err := v.r.MultipartReader()
	if err != nil {
		return malformed
	}
	for err == nil {
		var part *multipart.Part
		if part, err = form.NextPart(); err == nil {
			err = d.readPart(v, session, part)
		}
	}
	switch {
	case errors.Is(err, bots.ErrTooLarge), errors.As(err, new(*http.MaxBytesError)):
		return v.tooManyFiles()
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF) && !messageIDPattern.MatchString(d.id):
		return malformed
	case err == io.EOF: //nolint:errorlint // only the bare one is the form's end
		return nil
	case errors.Is(err, io.EOF):
		return malformed
	}
	return err
}

func (v *visit) tooManyFiles() error {
	return v.notSent(http.StatusRequestEntityTooLarge, v.lang.uploadLimits())
}

func (l *language) uploadLimits() string {
	return l.translate("A message takes %d files, of at most %d MiB each and %d MiB in all.", maxUploads, webchat.MaxFileBytes>>20, maxUploadBytes>>20)
}

func (d *draft) readPart(v *visit, session agent.SessionID, part *multipart.Part) error {
	if name := strings.ReplaceAll(part.FileName(), "%22", `"`); name != "" { // as browsers write a quote
		if len(d.files) == maxUploads {
			return v.tooManyFiles()
		}
		file, err := v.console.chat.AddFile(v.ctx, session, plaintext.Cut(storable(name), maxFileNameRunes), part)
		d.files = append(d.files, file)
		return err
	}
	value, err := io.ReadAll(io.LimitReader(part, maxTextBytes+1))
	switch {
	case len(value) > maxTextBytes:
		return v.notSent(http.StatusRequestEntityTooLarge, v.t("A message takes %d KiB of text. Attach a longer one as a file.", maxTextBytes>>10))
	case part.FormName() == "id":
		d.id = string(value)
	case part.FormName() == "text":
		d.text = strings.TrimSpace(strings.ReplaceAll(storable(string(value)), "\r\n", "\n"))
	}
	return err
}

// storable replaces what is not text, on which PostgreSQL would fail.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
