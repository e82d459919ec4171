package office

import (
	"context"
	"path/filepath"

	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/format/chart"
	"skillgate/internal/format/docx"
	"skillgate/internal/format/fonts"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/query"
	"skillgate/internal/format/sheet"
	"skillgate/internal/ops/check"
)

// Feature is tables, documents and charts.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "office",
		Jobs:  []child.Servable{query.Job, sheet.Job, docx.Job, docx.PicturesJob, chart.Job, picture.Job},
		Check: func(context.Context, feature.Setup) ([]check.Finding, []check.Probe) { return checkFont(), nil },
		Open: func(host *feature.Host) (feature.Parts, error) {
			return feature.Parts{Groups: []capabilities.Group{Group(Options{Sandbox: host.Sandbox})}}, nil
		},
	}
}

// checkFont does not warn, since only those who work in Chinese need one.
func checkFont() []check.Finding {
	const name = "Chinese font"
	font := fonts.Find(fonts.Dirs(), fonts.Chinese)
	if font == nil {
		return []check.Finding{check.Skip(name, "none, so charts cannot have Chinese labels; to change that, "+fonts.Advice)}
	}
	defer font.Close()
	return []check.Finding{check.Pass(name, filepath.Base(font.File.Name()))}
}
