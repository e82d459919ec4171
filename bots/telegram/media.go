package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/bots"
)

const (
	maxDownloadBytes = 20 << 20
	// maxPictureFileBytes is the largest picture, sent as a file, that counts as a photo.
	maxPictureFileBytes = 5 << 20
)

func (m *message) attachments() []bots.Attachment {
	one := func(kind bots.AttachmentKind, id, name string) []bots.Attachment {
		return []bots.Attachment{{Kind: kind, Ref: id, Name: name}}
	}
	switch {
	case m.Rich != nil:
		var reader richReader
		reader.read(m.Rich)
		return reader.files
	case len(m.Photo) > 0:
		largest := slices.MaxFunc(m.Photo, func(a, b models.PhotoSize) int { return cmp.Compare(a.Width, b.Width) })
		return one(bots.AttachedPhoto, largest.FileID, "photo.jpg")
	case m.Voice != nil:
		return one(bots.AttachedVoice, m.Voice.FileID, "voice.ogg")
	case m.Animation != nil:
		return one(bots.AttachedFile, m.Animation.FileID, cmp.Or(m.Animation.FileName, "animation.mp4"))
	case m.Document != nil && isPicture(m.Document.FileName) && m.Document.FileSize <= maxPictureFileBytes:
		return one(bots.AttachedPhoto, m.Document.FileID, m.Document.FileName)
	case m.Document != nil:
		return one(bots.AttachedFile, m.Document.FileID, cmp.Or(m.Document.FileName, "file"))
	case m.Audio != nil:
		return one(bots.AttachedFile, m.Audio.FileID, cmp.Or(m.Audio.FileName, "audio.mp3"))
	case m.Video != nil:
		return one(bots.AttachedFile, m.Video.FileID, cmp.Or(m.Video.FileName, "video.mp4"))
	case m.VideoNote != nil:
		return one(bots.AttachedFile, m.VideoNote.FileID, "video.mp4")
	}
	return nil
}

// description puts into words what is neither text nor a file. It is empty for those.
func (m *message) description() string {
	switch {
	case m.Sticker != nil:
		return describe("sticker", m.Sticker.Emoji)
	case m.Venue != nil:
		return describe("place", m.Venue.Title, m.Venue.Address, coordinates(m.Venue.Location))
	case m.Location != nil:
		return describe("location", coordinates(*m.Location))
	case m.Contact != nil:
		return describe("contact", fullName(m.Contact.FirstName, m.Contact.LastName), m.Contact.PhoneNumber)
	case m.Dice != nil:
		return describe("dice", m.Dice.Emoji, formatID(m.Dice.Value))
	case m.Poll != nil:
		details := []string{m.Poll.Question}
		for _, option := range m.Poll.Options {
			details = append(details, option.Text)
		}
		return describe("poll", details...)
	}
	return ""
}

func describe(kind string, details ...string) string {
	if details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" }); len(details) == 0 {
		return "[" + kind + "]"
	}
	return "[" + kind + ": " + strings.Join(details, ", ") + "]"
}

func coordinates(at models.Location) string {
	return fmt.Sprintf("%.6f, %.6f", at.Latitude, at.Longitude)
}

// Fetch opens an attachment. Telegram's own server lets a bot download up to 20 MB.
func (a *Adapter) Fetch(ctx context.Context, ref string) (io.ReadCloser, error) {
	var file *models.File
	err := a.call(ctx, a.timeouts.request, func(ctx context.Context) (err error) {
		file, err = a.api.GetFile(ctx, &bot.GetFileParams{FileID: ref})
		return err
	})
	if says(err, "file is too big") {
		return nil, bots.DownloadLimit(maxDownloadBytes)
	}
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(file.FilePath, "/") {
		return a.openLocal(file.FilePath)
	}
	body, err := a.download(ctx, a.api.FileDownloadLink(file))
	if err != nil {
		return nil, errors.New("telegram: download: " + a.hideToken(err.Error()))
	}
	return body, nil
}

func (a *Adapter) download(ctx context.Context, link string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, err
	}
	client := *a.client
	client.Timeout = a.timeouts.transfer // unlike a call's deadline, it lasts while the caller reads
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response.Body, nil
}
