package fill

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/sheet"
	"skillgate/internal/format/workbook"
)

// bookTemplate is what a workbook has to fill beside its text boxes. That of any other file is empty.
type bookTemplate struct {
	sheets  []sheetTemplate
	margins []margins
	// uncomputed says that a file was written with formulas that have no value.
	uncomputed bool
}

type sheetTemplate struct {
	name  string
	cells []workbook.Cell
}

// margins are a sheet's printed headers and footers that have a name in them.
type margins struct {
	part   string
	source []byte
	nodes  []*ooxml.Node
}

func (b *bookTemplate) read(file *ooxml.Package, found *names) error {
	book, err := workbook.Open(file)
	if err != nil {
		return err
	}
	for _, tab := range book.Sheets {
		s := sheetTemplate{name: tab.Name}
		err := book.Rows(tab, func(cells []workbook.Cell) error {
			for _, cell := range cells {
				if cell.Formula == "" && cell.Kind == formula.Text && placeholder.MatchString(cell.Text) {
					s.cells = append(s.cells, cell)
					found.addFrom(cell.Text)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if len(s.cells) > 0 {
			b.sheets = append(b.sheets, s)
		}
	}
	return b.readMargins(file, found)
}

func (b *bookTemplate) readMargins(file *ooxml.Package, found *names) error {
	relations, err := file.Relations(file.Main())
	for _, relation := range relations {
		if relation.Type != "worksheet" || !file.Has(relation.Target) {
			continue
		}
		editor, root, err := file.Edit(relation.Target, "sheetData", func(*ooxml.Editor, *ooxml.Node) error { return nil })
		if err != nil {
			return err
		}
		if root.Child("headerFooter") == nil {
			continue
		}
		nodes := slices.DeleteFunc(root.Child("headerFooter").Children, func(node *ooxml.Node) bool { return !placeholder.MatchString(node.Text) })
		for _, node := range nodes {
			found.addFrom(node.Text)
		}
		if len(nodes) > 0 {
			b.margins = append(b.margins, margins{relation.Target, editor.Source, nodes})
		}
	}
	return err
}

// write writes file with the parts that are filled already, and with the cells.
func (b *bookTemplate) write(out io.Writer, file *ooxml.Package, parts []ooxml.Part, r record) (err error) {
	for _, m := range b.margins {
		editor := ooxml.Editor{Source: m.source}
		for _, node := range m.nodes { // there, & starts a code
			editor.Splice(node.Inner, node.Close, ooxml.Escape(r.expand(node.Text, strings.NewReplacer("&", "&&").Replace)))
		}
		parts = append(parts, ooxml.Part{Name: m.part, Content: editor.Bytes()})
	}
	if len(b.sheets) == 0 {
		return ooxml.Write(out, file, parts)
	}
	if file, err = ooxml.Repack(file, parts); err != nil {
		return err
	}
	var filled *bytes.Buffer
	for _, s := range b.sheets {
		filled = new(bytes.Buffer)
		outcome, err := workbook.Change(filled, file, s.name, s.entries(r))
		if err != nil {
			return err
		}
		b.uncomputed = b.uncomputed || outcome.Uncomputed > 0
		if file, err = ooxml.Open(bytes.NewReader(filled.Bytes()), int64(filled.Len())); err != nil {
			return err
		}
	}
	_, err = filled.WriteTo(out)
	return err
}

// entries makes a number or a date of a value that has its cell to itself, so that formulas can use it.
func (s sheetTemplate) entries(r record) (entries []workbook.Entry) {
	for _, cell := range s.cells {
		text := r.expand(cell.Text, func(value string) string { return value })
		entry := workbook.Entry{Cell: workbook.TextCell(text)}
		if placeholder.FindString(cell.Text) == strings.TrimSpace(cell.Text) {
			entry = sheet.Typed(strings.TrimSpace(text))
		}
		entry.Ref = cell.Ref
		entries = append(entries, entry)
	}
	return entries
}
