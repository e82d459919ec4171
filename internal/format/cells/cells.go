// Package cells holds a workbook apart from its file format, and packs it as an XLSX file in memory.
// So XLS, ODS and HTML tables are read and queried by the same code as XLSX.
package cells

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

const (
	// MaxCells and maxPackedBytes stop a small file that repeats a cell without end.
	MaxCells       = 3_000_000
	maxPackedBytes = 200 << 20
	// firstCustomFormat is the first id of a number format that is not built in.
	firstCustomFormat = 164
)

// ErrTooLarge refuses a workbook past the limits.
var ErrTooLarge = errors.New("the workbook has more than 3 million cells or 200 MB of them: ask the sender for the part that matters")

// Book is a workbook.
type Book struct {
	Sheets []*Sheet
	// Formats are the number formats, which cells name by their index.
	Formats  []Format
	From1904 bool
	// LeftOut names what the file holds and the book does not.
	LeftOut []string

	indexes map[Format]int
}

// Format is one of Excel's built-in number formats, or else a code such as "0.00%".
type Format struct {
	BuiltIn int
	Code    string
	// Struck and Bold are of the font.
	Struck, Bold bool
}

// Sheet is one tab.
type Sheet struct {
	Name   string
	Hidden bool
	// Cells may come in any order. Of two for one place the later counts.
	Cells                 []Cell
	HiddenRows            map[int]bool
	HiddenColumns, Merged []formula.Area
	Comments              []Comment
	TextBoxes             []string
	// Levels says how deep an outline has grouped each row.
	Levels map[int]int
	// Header and Footer are those of the printed page, with Excel's codes such as &P.
	Header, Footer string
}

// Cell is a value, with the formula that gave it if that is known.
type Cell struct {
	formula.Ref
	formula.Value
	Formula string
	Format  int
}

// Comment is a note on a cell.
type Comment struct {
	At           formula.Ref
	Author, Text string
}

// AddSheet appends an empty sheet.
func (b *Book) AddSheet(name string) *Sheet {
	sheet := &Sheet{Name: name, HiddenRows: map[int]bool{}, Levels: map[int]int{}}
	b.Sheets = append(b.Sheets, sheet)
	return sheet
}

// IndexOf returns the index of a format, which it adds if need be. The zero Format has index 0.
func (b *Book) IndexOf(format Format) int {
	if b.indexes == nil {
		b.indexes, b.Formats = map[Format]int{{}: 0}, []Format{{}}
	}
	if _, known := b.indexes[format]; !known {
		b.indexes[format], b.Formats = len(b.Formats), append(b.Formats, format)
	}
	return b.indexes[format]
}

// LeaveOut names something that the book lacks, once.
func (b *Book) LeaveOut(what string) {
	if !slices.Contains(b.LeftOut, what) {
		b.LeftOut = append(b.LeftOut, what)
	}
}

// packer writes only what package workbook reads, so its file is not one to hand to a person.
type packer struct {
	file    bytes.Buffer
	archive *zip.Writer
	*bufio.Writer
}

// part starts the next part. Writing to memory cannot fail.
func (p *packer) part(name string) {
	_ = p.Flush()
	part, _ := p.archive.CreateHeader(&zip.FileHeader{Name: name})
	p.Reset(part)
}

func (p *packer) printf(format string, values ...any) { _, _ = fmt.Fprintf(p, format, values...) }

// Pack returns the book as an XLSX package, for reading only.
func (b *Book) Pack() (*ooxml.Package, error) {
	p := &packer{Writer: bufio.NewWriter(nil)}
	p.archive = zip.NewWriter(&p.file)
	p.part("xl/workbook.xml")
	p.printf(`<workbook><workbookPr date1904="%t"/><sheets>`, b.From1904)
	relations := ooxml.Relations{{ID: "styles", Type: "styles", Target: "styles.xml"}}
	for i, sheet := range b.Sheets {
		id, state := fmt.Sprint("sheet", i), "visible"
		if sheet.Hidden {
			state = "hidden"
		}
		p.printf(`<sheet name="%s" state="%s" r:id="%s"/>`, ooxml.Escape(sheet.Name), state, id)
		relations = append(relations, ooxml.Relation{ID: id, Type: "worksheet", Target: id + ".xml"})
	}
	p.printf(`</sheets><calcPr/></workbook>`)
	p.relations("xl/workbook.xml", relations)
	p.styles(b.Formats)
	for i, sheet := range b.Sheets {
		name := fmt.Sprint("sheet", i)
		p.sheet("xl/"+name+".xml", sheet)
		if p.annotations(name, sheet); p.isFull() {
			return nil, ErrTooLarge
		}
	}
	if err := errors.Join(p.Flush(), p.archive.Close()); err != nil {
		return nil, err
	}
	return ooxml.Open(bytes.NewReader(p.file.Bytes()), int64(p.file.Len()))
}

func (p *packer) isFull() bool { return p.file.Len() > maxPackedBytes }

func (p *packer) relations(of string, relations ooxml.Relations) {
	part := relations.Part(of)
	p.part(part.Name)
	p.printf("%s", part.Content)
}

func (p *packer) styles(formats []Format) {
	p.part("xl/styles.xml")
	p.printf(`<styleSheet><numFmts>`)
	for i, format := range formats {
		if format.Code != "" {
			p.printf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustomFormat+i, ooxml.Escape(format.Code))
		}
	}
	p.printf(`</numFmts><fonts><font/><font><strike/></font><font><b/></font><font><b/><strike/></font></fonts><cellXfs>`)
	for i, format := range formats {
		if format.Code != "" {
			format.BuiltIn = firstCustomFormat + i
		} else if format.BuiltIn >= firstCustomFormat {
			format.BuiltIn = 0
		}
		p.printf(`<xf numFmtId="%d" fontId="%d"/>`, format.BuiltIn, map[bool]int{true: 1}[format.Struck]+map[bool]int{true: 2}[format.Bold])
	}
	p.printf(`</cellXfs></styleSheet>`)
}

func (p *packer) sheet(name string, sheet *Sheet) {
	p.part(name)
	p.printf(`<worksheet><cols>`)
	for _, area := range sheet.HiddenColumns {
		p.printf(`<col min="%d" max="%d" hidden="1"/>`, area.From.Column, area.To.Column)
	}
	p.printf(`</cols><sheetData>`)
	cells := sheet.Cells
	slices.SortStableFunc(cells, func(a, b Cell) int { return cmp.Or(a.Row-b.Row, a.Column-b.Column) })
	for i := 0; i < len(cells) && !p.isFull(); {
		row := cells[i].Row
		p.printf(`<row r="%d" hidden="%t" outlineLevel="%d">`, row, sheet.HiddenRows[row], sheet.Levels[row])
		for ; i < len(cells) && cells[i].Row == row && !p.isFull(); i++ {
			if i+1 == len(cells) || cells[i+1].Ref != cells[i].Ref {
				p.cell(cells[i])
			}
		}
		p.printf(`</row>`)
	}
	p.printf(`</sheetData>`)
	for _, area := range sheet.Merged {
		p.printf(`<mergeCell ref="%s"/>`, area)
	}
	p.printf(`<headerFooter><oddHeader>%s</oddHeader><oddFooter>%s</oddFooter></headerFooter></worksheet>`, ooxml.Escape(sheet.Header), ooxml.Escape(sheet.Footer))
}

func (p *packer) cell(c Cell) {
	kind, value := "n", strconv.FormatFloat(c.Number, 'g', -1, 64)
	switch c.Kind {
	case formula.Text:
		kind, value = "str", escape(c.Text)
	case formula.Error:
		kind, value = "e", ooxml.Escape(c.Text)
	case formula.Bool:
		kind = "b"
	case formula.Empty, formula.Unknown:
		value = ""
	}
	p.printf(`<c r="%s" s="%d" t="%s">`, c.Ref, c.Format, kind)
	if c.Formula != "" {
		p.printf(`<f>%s</f>`, ooxml.Escape(c.Formula))
	}
	p.printf(`<v>%s</v></c>`, value)
}

// escape also keeps text such as _x0041_ from being read as XLSX's own escape.
func escape(text string) string { return ooxml.Escape(strings.ReplaceAll(text, "_x", "_x005F_x")) }

func (p *packer) annotations(name string, sheet *Sheet) {
	p.relations("xl/"+name+".xml", ooxml.Relations{{ID: "c", Type: "comments", Target: name + "c.xml"}, {ID: "d", Type: "drawing", Target: name + "d.xml"}})
	p.part("xl/" + name + "c.xml")
	p.printf(`<comments>`)
	for i := 0; i < len(sheet.Comments) && !p.isFull(); i++ {
		c := sheet.Comments[i]
		p.printf(`<author>%s</author><comment ref="%s" authorId="%d"><text><t>%s</t></text></comment>`, ooxml.Escape(c.Author), c.At, i, escape(c.Text))
	}
	p.printf(`</comments>`)
	p.part("xl/" + name + "d.xml")
	p.printf(`<wsDr>`)
	for _, text := range sheet.TextBoxes {
		p.printf(`<sp><txBody><p><r><t>%s</t></r></p></txBody></sp>`, ooxml.Escape(text))
	}
	p.printf(`</wsDr>`)
}
