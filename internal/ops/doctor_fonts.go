package ops

import (
	"path/filepath"

	"skillgate/internal/format/fonts"
	"skillgate/internal/ops/check"
)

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
