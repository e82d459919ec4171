package console

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
)

type fileLine struct {
	Path     string
	Size     int64
	Modified time.Time
}

// listFiles returns a chat's files in order of name, and whether more follow.
func listFiles(v *visit, session agent.SessionID, skip int64, limit int) (files []fileLine, more bool, err error) {
	err = v.console.sandbox.For(session).Walk(".", func(path string, info fs.FileInfo) error {
		switch {
		case !info.Mode().IsRegular():
		case skip > 0:
			skip--
		case len(files) == limit:
			return fs.SkipAll
		default:
			files = append(files, fileLine{path, info.Size(), info.ModTime()})
		}
		return v.ctx.Err()
	})
	if errors.Is(err, fs.SkipAll) {
		return files, true, nil
	}
	return files, false, err
}

func filesPage(v *visit) error {
	chat, err := v.chat()
	if err != nil {
		return err
	}
	skip := number(v.query("skip"))
	files, _, err := listFiles(v, chat.Session, skip, pageSize+1)
	if err != nil {
		return err
	}
	return v.render("files", "chats", v.t("Files"), struct {
		chatLine
		paged[fileLine]
	}{chat, pageOf(files, func(fileLine) string {
		return v.console.link(chatPath(chat.Session)+"/files", "skip", fmt.Sprint(skip+pageSize))
	})})
}

// downloadFile never lets a browser show a file, which could then act as the console.
func downloadFile(v *visit) error {
	chat, err := v.chat()
	if err != nil {
		return err
	}
	name := v.r.URL.Query().Get("path")
	file, err := v.console.sandbox.For(chat.Session).Open(name)
	if err != nil {
		return v.notFound()
	}
	defer file.Close()
	if err := v.audit(chat.Session, actionExport, "file"); err != nil {
		return err
	}
	v.startDownload(path.Base(name), "application/octet-stream")
	http.ServeContent(v.w, v.r, "", time.Time{}, file)
	return nil
}

func (v *visit) startDownload(name, mediaType string) {
	v.takeTime()
	v.w.Header().Set("Content-Type", mediaType)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": sandbox.SafeName(name)}))
	v.w.Header().Set("Content-Security-Policy", contentPolicy+"; sandbox")
}

func (v *visit) sendJSON(name string, value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // an escaped secret would not be found
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	v.startDownload(name+".json", "application/json")
	_, _ = io.WriteString(v.w, hideSecrets(encoded.String())) // the visitor may have left
	return nil
}

// sendCSV sends the rows that write gives to its argument. An error breaks the download off, so that a part cannot pass for the whole.
func (v *visit) sendCSV(name string, heading []string, write func(row func(cells ...string)) error) error {
	v.startDownload(name+".csv", "text/csv; charset=utf-8")
	_, _ = io.WriteString(v.w, "\uFEFF") // Excel takes a file without this for the system's own encoding
	table := csv.NewWriter(v.w)
	defer table.Flush()
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = asText(cell)
		}
		_ = table.Write(cells) // the visitor may have left
	}
	row(heading...)
	if err := write(row); err != nil {
		slog.Warn("an export of the web console was broken off", "route", v.r.Pattern, "error", err)
		panic(http.ErrAbortHandler)
	}
	return nil
}

// asText keeps a spreadsheet from reading a cell as a formula.
func asText(cell string) string {
	if cell = hideSecrets(cell); strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@\t\r\n＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}
