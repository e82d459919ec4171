package app

import (
	"context"
	"log/slog"
	"time"

	"skillgate/internal/ops"
	"skillgate/internal/pace"
)

// applyRetention prunes old history and attachments at the start and then each hour,
// or ten times within a retention that is short. Before that it traces what an earlier release left.
func (a *App) applyRetention(ctx context.Context) {
	operator := ops.Operator{Config: a.config, Store: a.store}
	if err := operator.TraceOldChats(ctx, a.sandbox); err != nil && ctx.Err() == nil {
		slog.Warn("the senders of some older files were not traced", "error", err)
	}
	every := pruneEvery
	for _, age := range []time.Duration{a.config.Store.HistoryRetention, a.config.Files.AttachmentRetention} {
		if age > 0 {
			every = max(min(every, age/10), time.Second)
		}
	}
	for {
		if err := operator.ApplyRetention(ctx, a.sandbox, time.Now()); err != nil && ctx.Err() == nil {
			slog.Warn("old history or attachments were not pruned", "error", err)
		}
		if !pace.Sleep(ctx, every) {
			return
		}
	}
}
