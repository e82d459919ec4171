package feature

import (
	"context"
	"errors"
	"fmt"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

// SendFile queues a copy of a file for the caller's chat, as a message of the caller's turn.
// The caption's links must have been vetted. Its errors are worded for the model.
func SendFile(ctx context.Context, db *store.Store, box *sandbox.Sandbox, caller agent.Caller, file *sandbox.File, name, caption string) error {
	if file.Size() == 0 {
		return errors.New("the file is empty, and chat platforms refuse empty files")
	}
	if limit := caller.MaxSendBytes; limit > 0 && file.Size() > limit {
		return fmt.Errorf("%w: it has %d bytes, and this chat's platform takes %d MB at most; split it, or send only what matters",
			sandbox.ErrTooLarge, file.Size(), limit>>20)
	}
	if err := box.CheckRoomToQueue(file.Size()); err != nil {
		return err
	}
	message := store.Outgoing{
		Session: caller.ChatSession(), Markdown: caption, File: name,
		Origin: store.Origin{Turn: caller.Turn, Speaker: caller.Speaker.ID, Language: caller.Speaker.Language},
	}
	err := db.EnqueueFile(ctx, message, file, file.Size(), !caller.Operator)
	if errors.Is(err, store.ErrTooManyFiles) || errors.Is(err, store.ErrOutboxFull) {
		return err
	}
	return capabilities.Unavailable("queue the file", err, "session", caller.Session)
}
