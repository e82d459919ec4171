package history

import (
	"context"
	"errors"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/internal/store"
)

// Feature is the search of a chat's past.
func Feature() feature.Feature {
	return feature.Feature{Name: "history", Open: func(host *feature.Host) (feature.Parts, error) {
		saveFiles := func(ctx context.Context, caller agent.Caller, talk store.Entry) ([]string, []agent.Image, error) {
			runtime := host.Runtime()
			if runtime == nil {
				return nil, nil, errors.New("only the running bot can download from a chat")
			}
			return runtime.SaveTalkFiles(ctx, caller, talk)
		}
		return feature.Parts{Groups: []capabilities.Group{New(Options{Store: host.Store, Zone: host.Config.Location(), SaveFiles: saveFiles})}}, nil
	}}
}
