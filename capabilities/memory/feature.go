package memory

import (
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/feature"
)

// Feature is notes: the tools, and /notes.
func Feature() feature.Feature {
	return feature.Feature{Name: "memory", Data: data, Open: func(host *feature.Host) (feature.Parts, error) {
		return feature.Parts{
			Groups:   []capabilities.Group{newGroup(host.Store, host.Config.Memory)},
			Commands: []bots.Command{{Name: "notes", Help: helpNotes, Run: command{Store{host.Store}, host.Gate}.notesCommand}},
		}, nil
	}}
}
