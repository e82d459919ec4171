package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/released"
	"skillgate/internal/store"
)

// TraceOldChats records who sent the files and stored the notes that are from an earlier release. It goes on past a chat that fails.
func (o Operator) TraceOldChats(ctx context.Context, box *sandbox.Sandbox) error {
	sessions, err := released.UntracedChats(ctx, o.Store)
	for i := 0; ctx.Err() == nil && i < len(sessions); i++ {
		err = errors.Join(err, o.Store.Prepare(ctx, sessions[i], attachments.Folders{Sandbox: box}))
	}
	return errors.Join(err, ctx.Err())
}

// ApplyRetention removes the history and the attachments in box that are older than the config allows.
// Call TraceOldChats first, which needs both.
func (o Operator) ApplyRetention(ctx context.Context, box *sandbox.Sandbox, now time.Time) (err error) {
	err = o.Store.PruneExpired(ctx, now)
	if age := o.Config.Files.AttachmentRetention; age > 0 {
		err = errors.Join(err, o.pruneAttachments(ctx, box, now.Add(-age)))
	}
	if age := o.Config.Store.HistoryRetention; age > 0 {
		err = errors.Join(err, o.Store.PruneHistory(ctx, now.Add(-age)))
	}
	return err
}

// pruneAttachments goes on past a folder that fails.
func (o Operator) pruneAttachments(ctx context.Context, box *sandbox.Sandbox, before time.Time) error {
	sessions, err := store.Column[agent.SessionID](o.Store.Browse(ctx), `SELECT DISTINCT session FROM sent_files`)
	for _, session := range sessions {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failure := o.pruneAttachmentsOf(ctx, box, session, before); failure != nil {
			err = errors.Join(err, fmt.Errorf("attachments of %s: %w", session, failure))
		}
	}
	return err
}

// pruneAttachmentsOf removes the old files of a session, wherever they are now. Changing one in place makes it new.
func (o Operator) pruneAttachmentsOf(ctx context.Context, box *sandbox.Sandbox, session agent.SessionID, before time.Time) error {
	root := box.For(session)
	return o.Store.EraseSentFiles(ctx, session, attachments.Folders{Sandbox: box}, func(file store.SentFile) bool {
		if info, err := root.Stat(file.Path); err == nil {
			return info.ModTime().Before(before)
		}
		return file.SavedAt.Before(before) && !file.SavedAt.IsZero() // zero while it is being downloaded, and once it is pruned
	})
}
