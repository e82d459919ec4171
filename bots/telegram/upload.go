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
func (a *Adapter) upload(ctx context.Context, out outgoing) error {
	if out.file.Size > maxUploadBytes {
		return &bots.RefusalError{Reason: bots.RefusedTooLarge, Detail: fmt.Sprint(maxUploadBytes>>20, " MB"), Cause: bots.ErrTooLarge}
	}
	forms := []form{{photo: true}, {photo: true, plain: true}, {}, {plain: true}}
	forms = slices.DeleteFunc(forms, func(f form) bool {
		return f.photo && (!isPicture(out.file.Name) || out.file.Size > maxPhotoBytes) || f.plain && len(out.text) == 0
	})
	return a.tryForms(ctx, out, a.timeouts.transfer, forms, func(ctx context.Context, f form) error {
		if _, err := out.file.Content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		content := &models.InputFileUpload{Filename: out.file.Name, Data: out.file.Content}
		caption, mode := f.render(out.text)
		if f.photo {
			return out.report(a.api.SendPhoto(ctx, &bot.SendPhotoParams{
				ChatID: out.chat, MessageThreadID: out.thread, ReplyParameters: out.reply(), ReplyMarkup: out.keyboard,
				Photo: content, Caption: caption, ParseMode: mode,
			}))
		}
		return out.report(a.api.SendDocument(ctx, &bot.SendDocumentParams{
			ChatID: out.chat, MessageThreadID: out.thread, ReplyParameters: out.reply(), ReplyMarkup: out.keyboard,
			Document: content, Caption: caption, ParseMode: mode,
		}))
	})
}
