package files

import (
	"cmp"
	"context"
	"errors"
	"path"
	"time"

	"skillgate/agent"
)

type listArgs struct {
	Path   string `json:"path,omitempty" jsonschema:"omit for the top"`
	Offset int    `json:"offset,omitempty" jsonschema:"first entry, from 1"`
}

type listResult struct {
	Entries    []string  `json:"entries"`
	Details    []details `json:"details,omitempty"`
	NextOffset int       `json:"next_offset,omitempty"`
}

// details describes an entry, unless it is protected or a broken link. A folder has no Bytes.
type details struct {
	Name     string `json:"name"`
	Bytes    *int64 `json:"bytes,omitempty"`
	Modified string `json:"modified"`
}

const detailsBytes = len(`{"name":,"bytes":1000000000000,"modified":"2006-01-02T15:04:05+08:00"}`)

func (t tools) list(ctx context.Context, caller agent.Caller, args listArgs) (listResult, error) {
	if args.Offset < 0 {
		return listResult{}, errors.New("offset counts entries from 1")
	}
	at, err := t.locateToRead(ctx, caller, args.Path)
	if err != nil {
		return listResult{}, err
	}
	names, err := at.root.List(at.path)
	if err != nil {
		return listResult{}, err
	}
	page, budget := listResult{Entries: []string{}}, t.pageBytes(caller)
	for i := max(args.Offset, 1) - 1; i < len(names); i++ {
		switch err := t.checkReadable(ctx, caller, at, path.Join(at.Name, names[i])); {
		case errors.Is(err, errSkillClosed):
			continue
		case err != nil:
			return listResult{}, err
		}
		if budget -= 2*encodedLen(names[i]) + detailsBytes; budget < 0 && len(page.Entries) > 0 {
			page.NextOffset = i + 1
			break
		}
		page.Entries = append(page.Entries, names[i])
		if info, err := at.root.Stat(path.Join(at.Name, names[i])); err == nil {
			entry := details{Name: names[i], Modified: info.ModTime().In(cmp.Or(caller.Zone, t.Zone, time.UTC)).Format(time.RFC3339)}
			if !info.IsDir() {
				entry.Bytes = new(info.Size())
			}
			page.Details = append(page.Details, entry)
		}
	}
	return page, nil
}
