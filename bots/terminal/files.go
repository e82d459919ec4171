package terminal

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"skillgate/bots"
	"skillgate/internal/format/picture"
)

// Files are files of this machine that are to be sent to the bot.
type Files struct{ attachments []bots.Attachment }

// Attach checks that the files can be read.
func Attach(paths ...string) (*Files, error) {
	files := &Files{}
	for _, path := range paths {
		attachment, err := attachmentOf(path)
		if err != nil {
			return nil, fmt.Errorf("cannot attach the file: %w", err)
		}
		files.attachments = append(files.attachments, attachment)
	}
	return files, nil
}

func attachmentOf(path string) (bots.Attachment, error) {
	attachment := bots.Attachment{Kind: bots.AttachedFile, Name: filepath.Base(path)}
	if info, err := os.Stat(path); err != nil {
		return attachment, err
	} else if !info.Mode().IsRegular() {
		return attachment, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return attachment, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, picture.SniffBytes))
	if err != nil {
		return attachment, err
	}
	if picture.Is(start) {
		attachment.Kind = bots.AttachedPhoto
	}
	// A later run, in another folder, may be the one to finish the turn.
	attachment.Ref, err = filepath.Abs(path)
	return attachment, err
}

// Fetch opens a file that was attached.
func (a *Adapter) Fetch(_ context.Context, ref string) (io.ReadCloser, error) {
	return os.Open(ref)
}
