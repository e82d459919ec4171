package web

import (
	"context"

	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/internal/confine/browser"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/format/document"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/webpage"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
)

// Feature is web pages and search.
func Feature() feature.Feature {
	return feature.Feature{
		Name: "web",
		Jobs: []child.Servable{webpage.Job, document.Job, picture.Job},
		Check: func(ctx context.Context, setup feature.Setup) ([]check.Finding, []check.Probe) {
			return checkBrowser(ctx, setup.Config), searchProbes(setup.Config)
		},
		Open: func(host *feature.Host) (feature.Parts, error) {
			c := host.Config.Web
			chromium, _ := browser.Find(ops.PrivatePaths(host.Config)) // doctor says why there is none
			group, err := newGroup(groupOptions{
				AllowPrivate: c.AllowPrivate, Proxy: c.Proxy, Timeout: c.Timeout, MaxBytes: c.MaxBytes, Search: c.Search, Sandbox: host.Sandbox,
				Browser: chromium, LibreOffice: libreoffice.New(ops.PrivatePaths(host.Config)),
			})
			return feature.Parts{Groups: []capabilities.Group{group}}, err
		},
	}
}
