// Package jobs is the table of all that Skillgate does in a child process.
package jobs

import (
	"os"

	"skillgate/capabilities/lua"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/jail"
	"skillgate/internal/format/chart"
	"skillgate/internal/format/document"
	"skillgate/internal/format/docx"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/query"
	"skillgate/internal/format/sheet"
	"skillgate/internal/format/webpage"
)

// Main must be the first thing that main or TestMain calls. In a child process it
// does the job and exits; otherwise it returns. A new job is a line here.
func Main() {
	if len(os.Args) > 1 && os.Args[1] == lua.ChildCommand {
		lua.RunChild()
	}
	jail.Main()
	child.Main(picture.Job, document.Job, query.Job, sheet.Job, docx.Job, docx.PicturesJob, chart.Job, webpage.Job)
}
