package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
)

// maxListed is how many paths a result or a reply names in one list.
const maxListed = 20

type restoreArgs struct {
	Path    string `json:"path"`
	Version int    `json:"version,omitempty" jsonschema:"1 is the last one, 2 the one before"`
	AsSent  bool   `json:"as_sent,omitempty" jsonschema:"the file as a person sent it"`
}

type restoreResult struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	// AsSent is set if the file is now exactly what a person sent.
	AsSent bool `json:"as_sent,omitempty"`
	// OlderVersions counts those of a file that are older than the restored one.
	OlderVersions int `json:"older_versions,omitempty"`
	// Files counts what was restored below a folder, and Restored names the first of them.
	Files    int      `json:"files,omitempty"`
	Restored []string `json:"restored,omitempty"`
}

func (t tools) restore(_ context.Context, caller agent.Caller, args restoreArgs) (restoreResult, error) {
	at, err := t.locateToWrite(caller, args.Path)
	if err != nil {
		return restoreResult{}, err
	}
	result := restoreResult{Path: at.shown()}
	restored, err := at.root.Restore(at.path, func(versions []sandbox.Version) (int, error) {
		i, err := args.pick(versions)
		result.OlderVersions = len(versions) - 1 - i
		return i, err
	})
	if errors.Is(err, sandbox.ErrNotInTrash) {
		return restoreResult{}, fmt.Errorf("%w: it was not changed or deleted under that name, or its copy has expired or made room%s", err, at.trashed())
	} else if err != nil {
		return restoreResult{}, err
	}
	for _, version := range restored {
		result.Bytes += version.Size
		if version.Path == at.Target {
			result.AsSent = version.AsSent
		} else if result.Files++; result.Files <= maxListed {
			result.Restored = append(result.Restored, at.show(version.Path))
		}
	}
	return result, nil
}

func (args restoreArgs) pick(versions []sandbox.Version) (int, error) {
	switch {
	case args.AsSent && args.Version != 0:
		return 0, errors.New("pass version or as_sent, not both")
	case args.AsSent:
		if i := slices.IndexFunc(versions, func(v sandbox.Version) bool { return v.AsSent }); i >= 0 {
			return i, nil
		}
		return 0, fmt.Errorf("none of the file's %d other versions in the trash is known to be as a person sent it; the oldest is version %[1]d", len(versions))
	case args.Version < 0 || args.Version > len(versions):
		return 0, fmt.Errorf("version must be from 1 to %d: the trash has no more of this file", len(versions))
	}
	return max(args.Version, 1) - 1, nil
}

// trashed names the latest paths in the trash, as the end of a sentence.
func (at location) trashed() string {
	copies, _ := at.root.Trashed() // the hint can do without
	var names []string
	for _, version := range copies {
		if name := fmt.Sprintf("%.200q", at.show(version.Path)); len(names) < maxListed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ". The latest in the trash: " + strings.Join(names, ", ")
}
