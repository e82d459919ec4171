package skill

import (
	"skillgate/capabilities"
	"skillgate/feature"
)

// Feature is the tools that activate and register skills.
func Feature() feature.Feature {
	return feature.Feature{Name: "skills", Open: func(host *feature.Host) (feature.Parts, error) {
		return feature.Parts{Groups: []capabilities.Group{Group(host.Gate), searchGroup(host.Gate)}}, nil
	}}
}
