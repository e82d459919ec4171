package office

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/jail"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/format/chart"
	"skillgate/internal/format/docx"
	"skillgate/internal/format/fill"
	"skillgate/internal/format/fonts"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/pptx"
	"skillgate/internal/format/query"
	"skillgate/internal/format/revise"
	"skillgate/internal/format/sheet"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
)

// Feature is tables, documents and charts.
func Feature() feature.Feature {
	return feature.Feature{
		Name: "office",
		Jobs: []child.Servable{query.Job, sheet.Job, sheet.AdoptJob, sheet.PlaceholderJob, docx.Job, docx.PicturesJob, pptx.Job, revise.Job, fill.Job, chart.Job, picture.Job},
		Check: func(ctx context.Context, setup feature.Setup) ([]check.Finding, []check.Probe) {
			return append(checkFont(), checkLibreOffice(ctx, setup.Config)), nil
		},
		Open: func(host *feature.Host) (feature.Parts, error) {
			options := groupOptions{Sandbox: host.Sandbox, OpenSkillFile: host.OpenSkillFile, LibreOffice: libreoffice.New(ops.PrivatePaths(host.Config))}
			return feature.Parts{Groups: []capabilities.Group{newGroup(options)}}, nil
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

// checkLibreOffice does not warn, since no setting asks for it.
func checkLibreOffice(ctx context.Context, c *config.Config) check.Finding {
	const name, uses = "LibreOffice", "PDF output, office_convert, .ppt, .xlsb or pictures of Office pages"
	if !libreoffice.Installed() {
		return check.Skip(name, "none, so there is no "+uses+". "+libreoffice.Advice)
	}
	if off, ok := errors.AsType[*jail.Unavailable](libreoffice.New(ops.PrivatePaths(c)).Check(ctx)); ok {
		return check.Skip(name, "there is no "+uses+": "+off.Reason+". "+off.Advice)
	}
	if missing := libreoffice.Missing(); len(missing) > 0 {
		return check.Skip(name, "it cannot convert every kind of file. Install "+strings.Join(missing, " and ")+".")
	}
	return check.Pass(name, "it runs under bubblewrap")
}
