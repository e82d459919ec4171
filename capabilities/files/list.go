package files

import (
	"context"
	"errors"
	"math"
	"path"

	"skillgate/agent"
)

type listArgs struct {
	Path   string `json:"path,omitempty" jsonschema:"the folder; omit for the top"`
	Offset int    `json:"offset,omitempty" jsonschema:"first entry, from 1"`
}

type listResult struct {
	Entries    []string `json:"entries"`
	NextOffset int      `json:"next_offset,omitempty"`
}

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
		_, used := fit(names[i], math.MaxInt)
		if budget -= used + len(`"",`); budget < 0 && len(page.Entries) > 0 {
			page.NextOffset = i + 1
			break
		}
		page.Entries = append(page.Entries, names[i])
	}
	return page, nil
}
