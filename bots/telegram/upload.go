package telegram

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/bots"
)

const (
	maxUploadBytes = 50 << 20
	maxPhotoBytes  = 10 << 20
)

func isPicture(name string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".webp"}, strings.ToLower(path.Ext(name)))
}

// upload sends a picture as a photo, and as a file if Telegram refuses its size or shape.
func (a *Adapter) upload(ctx context.Context, l letter) error {
	if l.file.Size > maxUploadBytes {
		return fmt.Errorf("%w: %w: Telegram lets bots send %d MB", bots.ErrUndeliverable, bots.ErrTooLarge, maxUploadBytes>>20)
	}
	forms := []form{{photo: true}, {photo: true, plain: true}, {}, {plain: true}}
	forms = slices.DeleteFunc(forms, func(f form) bool {
		return f.photo && (!isPicture(l.file.Name) || l.file.Size > maxPhotoBytes) || f.plain && len(l.text) == 0
	})
	return a.tryForms(ctx, l, a.timeouts.transfer, forms, func(ctx context.Context, f form) (err error) {
		if _, err := l.file.Content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		content := &models.InputFileUpload{Filename: l.file.Name, Data: l.file.Content}
		caption, mode := f.render(l.text)
		if f.photo {
			_, err = a.api.SendPhoto(ctx, &bot.SendPhotoParams{
				ChatID: l.chat, MessageThreadID: l.thread, ReplyParameters: l.reply(), ReplyMarkup: l.keyboard,
				Photo: content, Caption: caption, ParseMode: mode,
			})
			return err
		}
		_, err = a.api.SendDocument(ctx, &bot.SendDocumentParams{
			ChatID: l.chat, MessageThreadID: l.thread, ReplyParameters: l.reply(), ReplyMarkup: l.keyboard,
			Document: content, Caption: caption, ParseMode: mode,
		})
		return err
	})
}
