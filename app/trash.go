package app

import (
	"context"
	"log/slog"
	"time"

	"skillgate/internal/pace"
)

// sweepTrash removes expired copies at the start and then each hour, or ten times within a retention that is short.
func (a *App) sweepTrash(ctx context.Context) {
	every := pruneEvery
	if retention := a.config.Files.TrashRetention; retention > 0 {
		every = max(min(every, retention/10), time.Second)
	}
	for going := true; going; going = pace.Sleep(ctx, every) {
		if err := a.sandbox.SweepTrash(ctx); err != nil {
			slog.Warn("expired copies were not removed from the trash", "error", err)
		}
	}
}
