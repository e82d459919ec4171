package files

import (
	"context"
	"log/slog"
	"time"

	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/archive"
	"skillgate/internal/format/document"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/sheet"
	"skillgate/internal/ops"
	"skillgate/internal/pace"
)

// Feature is a session's files: the tools, /undo and the trash's upkeep.
func Feature() feature.Feature {
	return feature.Feature{Name: "files", Jobs: []child.Servable{document.Job, archive.Job, picture.Job, sheet.PlaceholderJob}, Open: open}
}

func open(host *feature.Host) (feature.Parts, error) {
	c := host.Config
	options := Options{
		Sandbox: host.Sandbox, Store: host.Store, MaxReadBytes: int(c.Files.MaxReadBytes), Zone: c.Location(), SkillsDir: c.Skills.Dir,
		ReadableSkillFile: host.Gate.ReadableSkillFile, VetLinks: host.Gate.VetLinks, SkipSkillApproval: !c.Skills.ApproveWrites,
		LibreOffice: libreoffice.New(ops.PrivatePaths(c)),
	}
	return feature.Parts{
		Groups:   []capabilities.Group{Group(options)},
		Commands: []bots.Command{{Name: "undo", Help: helpUndo, Run: options.undoCommand}},
		Upkeep:   func(ctx context.Context) { sweepTrash(ctx, host.Sandbox, c.Files.TrashRetention) },
	}, nil
}

// sweepTrash removes expired copies at the start and then each hour, or ten times within a retention that is short.
func sweepTrash(ctx context.Context, box *sandbox.Sandbox, retention time.Duration) {
	every := time.Hour
	if retention > 0 {
		every = max(min(every, retention/10), time.Second)
	}
	for going := true; going; going = pace.Sleep(ctx, every) {
		if err := box.SweepTrash(ctx); err != nil {
			slog.Warn("expired copies were not removed from the trash", "error", err)
		}
	}
}
