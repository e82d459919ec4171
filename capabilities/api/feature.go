// Package api makes each entry of the apis section a group of tools, one for each operation in its
// OpenAPI description. Nothing is read or contacted until the group is used.
package api

import (
	"maps"
	"slices"

	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/address"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/openapi"
	"skillgate/internal/remote"
)

// Feature is the APIs of the apis section. A reload makes them anew, so their specs are read again.
func Feature(signIns *accounts.Manager) feature.Feature {
	return feature.Feature{Name: "apis", Jobs: []child.Servable{openapi.Job}, Check: checkAPIs, Open: func(host *feature.Host) (feature.Parts, error) {
		return feature.Parts{Configure: func(c *config.Config, fixed []capabilities.Group) ([]capabilities.Group, error) {
			sources, err := sourcesOf(c, fixed, host.Sandbox, signIns)
			if err != nil {
				return nil, err
			}
			var groups []capabilities.Group
			var services []accounts.Service
			for _, s := range sources {
				if groups = append(groups, s.group()); s.settings.OAuth.NeedsAccount() {
					services = append(services, s.protected.Service())
				}
			}
			signIns.Offer("apis", services)
			return groups, nil
		}}, nil
	}}
}

func sourcesOf(c *config.Config, fixed []capabilities.Group, box *sandbox.Sandbox, signIns *accounts.Manager) (sources []*source, err error) {
	if len(c.APIs) == 0 {
		return nil, nil
	}
	if err := c.CheckAPINames(remote.ToolNames(fixed)); err != nil {
		return nil, err
	}
	guard, err := address.NewGuard(c.Web.AllowPrivate, c.Web.Proxy)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(c.APIs)) {
		sources = append(sources, newSource(name, c.APIs[name], box, signIns, guard.Transport()))
	}
	return sources, nil
}
