// Package fill puts values in the place of {{name}} in a DOCX, XLSX or PPTX file, in a
// child process. Its errors are fit for a model.
package fill

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/document"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/revise"
	"skillgate/internal/format/table"
)

// Request is what a template is filled with.
type Request struct {
	// Values hold for every file, wherever the table has no value.
	Values map[string]string
	// SaveAs may hold names too.
	SaveAs string
	// Encoding is that of a CSV table.
	Encoding string
}

// Job fills its first file once, or once for each row of its second. Its output is a tar
// archive of the results, which starts only when every name has a value. It returns notes.
var Job = child.Job[Request, []string]{Name: "fill", MemoryMB: 1024, Timeout: 5 * time.Minute, Do: fill}

var (
	placeholder = regexp.MustCompile(`[{｛]{2}([^{}｛｝|\n\x00]*)[}｝]{2}`)
	// notInNames matches what some system does not take in a file's name.
	notInNames = regexp.MustCompile(`[/\\:*?"<>|\p{C}]+|^[.@]+`)
)

// record holds one file's values, by their names as table.Fold gives them.
type record struct {
	values map[string]string
	// row is its number in the table, or 0.
	row int
}

func (r record) value(name string) string { return r.values[table.Fold(name)] }

// expand fills text, and passes each value through adapt.
func (r record) expand(text string, adapt func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string { return adapt(r.value(strings.Trim(found, "{}｛｝"))) })
}

// names lists those of a template, each once.
type names []string

func (n *names) addFrom(text string) {
	for _, groups := range placeholder.FindAllStringSubmatch(text, -1) {
		if !slices.ContainsFunc(*n, func(name string) bool { return table.Fold(name) == table.Fold(groups[1]) }) {
			*n = append(*n, strings.TrimSpace(groups[1]))
		}
	}
}

func (n names) String() string { return fmt.Sprintf("%.1000s", "{{"+strings.Join(n, "}}, {{")+"}}") }

type template struct {
	file   *ooxml.Package
	text   *revise.Document
	places [][]int
	book   bookTemplate
	names  names
}

func fill(r Request, parent child.Parent) (notes []string, err error) {
	t, err := open(parent, r.SaveAs)
	if err != nil {
		return nil, err
	}
	common := record{values: map[string]string{}}
	for name, value := range r.Values {
		common.values[table.Fold(name)] = value
	}
	records := []record{common}
	if len(parent.Files) > 1 {
		if records, notes, err = readRecords(parent.Files[1], r.Encoding, t.names, common); err != nil {
			return nil, fmt.Errorf("table: %w", err)
		}
	}
	paths, err := t.check(records, r.SaveAs)
	if err != nil {
		return nil, err
	}
	archive := tar.NewWriter(parent.Output)
	for i, record := range records {
		var filled bytes.Buffer
		if err := t.write(&filled, record); err != nil {
			return nil, err
		}
		if err := archive.WriteHeader(&tar.Header{Name: paths[i], Size: int64(filled.Len())}); err != nil {
			return nil, err
		}
		if _, err := filled.WriteTo(archive); err != nil {
			return nil, err
		}
	}
	if t.book.uncomputed {
		notes = append(notes, "some formulas have no value until a spreadsheet program opens the file, or office_convert saves it as .xlsx")
	}
	return notes, archive.Close()
}

func open(parent child.Parent, saveAs string) (t *template, err error) {
	t = &template{}
	if t.file, err = document.OpenOfficeFile(parent.Files[0]); err != nil {
		return nil, fmt.Errorf("template: %w", err)
	}
	ending := revise.Ending(t.file)
	if !strings.EqualFold(path.Ext(saveAs), ending) {
		return nil, fmt.Errorf("save_as must end in %s, as the template is such a file", ending)
	}
	if retyped, err := t.file.AsDocument(); err != nil {
		return nil, err
	} else if retyped != nil {
		if t.file, err = ooxml.Repack(t.file, retyped); err != nil {
			return nil, err
		}
	}
	if t.text, err = revise.Open(t.file, revise.Everything); err != nil {
		return nil, err
	}
	t.places = placeholder.FindAllStringSubmatchIndex(t.text.Text(), -1)
	t.names.addFrom(t.text.Text())
	if ending == ".xlsx" {
		if err := t.book.read(t.file, &t.names); err != nil {
			return nil, err
		}
	}
	if len(t.names) == 0 {
		return nil, errors.New("the template has no {{name}} to fill: change its text with office_edit_doc or office_write_sheet")
	}
	t.names.addFrom(saveAs)
	return t, nil
}

// check returns each record's path, if it has all values and the path is its own.
func (t *template) check(records []record, saveAs string) (paths []string, err error) {
	rows := map[string]int{}
	for _, r := range records {
		missing := slices.DeleteFunc(slices.Clone(t.names), func(name string) bool {
			_, given := r.values[table.Fold(name)]
			return given
		})
		switch {
		case len(missing) > 0 && r.row > 0:
			return nil, fmt.Errorf(`row %d of the table has nothing for %s: give values for empty cells ("" leaves them blank), or pick the rows with office_query's save_as`, r.row, missing)
		case len(missing) > 0:
			return nil, fmt.Errorf("no value for %s", missing)
		}
		name := r.expand(saveAs, func(value string) string {
			return cmp.Or(notInNames.ReplaceAllString(strings.TrimSpace(value), "_"), "_")
		})
		if r.row > 0 && !placeholder.MatchString(saveAs) {
			name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, path.Ext(name)), len(paths)+1, path.Ext(name))
		}
		if other, taken := rows[strings.ToLower(name)]; taken {
			return nil, fmt.Errorf("rows %d and %d would both be saved as %.200s: put a name into save_as that tells them apart", other, r.row, name)
		}
		paths, rows[strings.ToLower(name)] = append(paths, name), r.row
	}
	return paths, nil
}

func (t *template) write(out io.Writer, r record) error {
	text, changes := t.text.Text(), make([]revise.Change, len(t.places))
	breaks := strings.NewReplacer("\r\n", revise.LineBreak, "\n", revise.LineBreak, "\r", revise.LineBreak)
	for i, place := range t.places {
		changes[i] = revise.Change{From: place[0], To: place[1], Text: breaks.Replace(r.value(text[place[2]:place[3]]))}
	}
	parts, err := t.text.Apply(changes, nil)
	if err != nil {
		return err
	}
	return t.book.write(out, t.file, parts, r)
}
