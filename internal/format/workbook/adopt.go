package workbook

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

var (
	quoted = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	// unknownCall is how LibreOffice writes a function that it lacks: in lower case.
	unknownCall = regexp.MustCompile(`(^|[^\w.])[a-z_][a-z\d_.]*\(`)
	// outsideCall reads what LibreOffice's sandbox does not have: another file, the network, the file's own name.
	outsideCall = regexp.MustCompile(`\[\d+\][^\[\]]*!|\b(WEBSERVICE|CELL|INFO|RTD)\(`)

	errDoubtful = errors.New("LibreOffice cannot be trusted with its formulas: it has a stale pivot table, a link to another file, or a function that LibreOffice lacks")
)

// Adopt writes a copy of file in which the formulas that have no value get that of computed, the same workbook as LibreOffice has
// saved it. All else keeps its bytes. It returns the cells that got a value, by their sheets' names, and an Outcome that tells of the rest.
func Adopt(out io.Writer, file, computed *ooxml.Package) (adopted map[string][]Cell, rest Outcome, err error) {
	book, err := Open(file)
	if err != nil {
		return nil, rest, err
	}
	values, err := book.trustedValues(computed)
	if err != nil {
		return nil, rest, err
	}
	adopted = map[string][]Cell{}
	c := change{book: book}
	var parts []ooxml.Part
	for _, sheet := range book.Sheets {
		reader := book.newRowReader()
		editor, _, err := file.Edit(sheet.part, "sheetData", func(editor *ooxml.Editor, row *ooxml.Node) error {
			if err := reader.startRow(row); err != nil {
				return err
			}
			for _, node := range row.All("c") {
				cell, err := reader.cell(node)
				if err != nil {
					return err
				} else if cell.Kind != formula.Unknown {
					continue
				}
				// An error may be LibreOffice's own, and the other cells of an array would stay empty.
				value, found := values[sheet.Name][cell.Ref]
				if f := node.Child("f"); !found || value.Kind == formula.Error || f.Attr("t") == "array" && strings.Contains(f.Attr("ref"), ":") {
					c.valueMarkup(place{sheet, cell.Ref}, cell.Value) // it notes the cell
					continue
				}
				kind, stored := c.valueMarkup(place{sheet, cell.Ref}, value)
				editor.Replace(node, node.StartTag("t", kind)+editor.Outer(node.Child("f"))+node.Qualify(stored)+node.EndTag())
				if cell.Value = value; cell.Format.hasDay() && book.from1904 {
					cell.Number += day1904
				}
				adopted[sheet.Name] = append(adopted[sheet.Name], cell)
			}
			return nil
		})
		if err != nil {
			return nil, rest, err
		}
		if editor.Changed() {
			parts = append(parts, ooxml.Part{Name: sheet.part, Content: editor.Bytes()})
		}
	}
	return adopted, c.outcome, ooxml.Write(out, file, parts)
}

// trustedValues refuses all if any may be wrong, since IFERROR can make a plausible number of what LibreOffice could not compute.
func (b *Book) trustedValues(computed *ooxml.Package) (map[string]map[formula.Ref]formula.Value, error) {
	for _, sheet := range b.Sheets {
		if pivots, err := b.Pivots(sheet); err != nil || slices.ContainsFunc(pivots, func(p Pivot) bool { return p.Stale }) {
			return nil, errDoubtful
		}
	}
	other, err := Open(computed)
	if err != nil {
		return nil, err
	}
	doubtful := func(text string) bool {
		bare := quoted.ReplaceAllString(text, `""`)
		return unknownCall.MatchString(bare) || outsideCall.MatchString(bare)
	}
	if b.root.Child("externalReferences") != nil || slices.ContainsFunc(other.root.All("definedName"), func(name *ooxml.Node) bool { return doubtful(name.Text) }) {
		return nil, errDoubtful
	}
	values := map[string]map[formula.Ref]formula.Value{}
	for _, sheet := range other.Sheets {
		values[sheet.Name] = map[formula.Ref]formula.Value{}
		err := other.storedRows(sheet, func(cells []Cell) error {
			for _, cell := range cells {
				if cell.Formula == "" || cell.Kind == formula.Unknown {
					continue
				} else if doubtful(cell.Formula) || cell.Kind == formula.Error && cell.Text == "#NAME?" {
					return errDoubtful
				}
				values[sheet.Name][cell.Ref] = other.storedValue(cell)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
