// Package workbook reads XLSX files row by row, and changes their cells while it
// keeps every other byte. It stands in for excelize, which would cost every
// process 1.4 MB at start. Its errors are fit for a model to read.
package workbook

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// ErrNotWorkbook is an Office file of another kind.
var ErrNotWorkbook = errors.New("the file is not an XLSX workbook")

var errTooManyArrayCells = fmt.Errorf("the workbook's array formulas fill more than %d cells", maxArrayCells)

// Book is an open workbook.
type Book struct {
	// Sheets are those with cells, in the order of their tabs.
	Sheets []*Sheet
	// Charts are the tabs that hold only a chart.
	Charts []*Sheet
	// Missing names the tabs whose content is not in the file.
	Missing []string

	file      *ooxml.Package
	main      string
	root      *ooxml.Node
	relations ooxml.Relations
	strings   []richText
	styles    []numberStyle
	names     map[definedName]string
	from1904  bool
	// calculator is made when a formula first turns out to have no stored value.
	calculator *calculator
	// placeholders is hasPlaceholders, which looks once a formula turns out to have stored 0.
	placeholders func() bool
}

// Sheet is one tab.
type Sheet struct {
	Name   string
	Hidden bool
	// Merged, HiddenColumns and layout, which is its part without the cells, are known once the sheet's rows have been read.
	Merged, HiddenColumns []formula.Area
	layout                *ooxml.Node
	// filters are the areas in which the sheet's own filter hides rows.
	filters []formula.Area
	part    string
}

// definedName is in lower case. One of the whole workbook has no sheet.
type definedName struct{ sheet, name string }

func readNames(workbook *ooxml.Node) map[definedName]string {
	names, sheets := map[definedName]string{}, workbook.Child("sheets").All("sheet")
	for _, node := range workbook.Child("definedNames").All("definedName") {
		key := definedName{name: strings.ToLower(node.Attr("name"))}
		if id := node.Int("localSheetId"); node.Attr("localSheetId") != "" && id >= 0 && id < len(sheets) {
			key.sheet = strings.ToLower(sheets[id].Attr("name"))
		}
		names[key] = node.Text
	}
	return names
}

// Open reads all but the cells.
func Open(file *ooxml.Package) (*Book, error) {
	b := &Book{file: file, main: file.Main()}
	if !strings.HasSuffix(b.main, "workbook.xml") {
		return nil, ErrNotWorkbook
	}
	var err error
	if b.root, err = file.Tree(b.main); err != nil {
		return nil, err
	}
	if b.relations, err = file.Relations(b.main); err != nil {
		return nil, err
	}
	b.from1904 = b.root.Child("workbookPr").Flag("date1904")
	b.names, b.placeholders = readNames(b.root), sync.OnceValue(b.hasPlaceholders)
	for _, node := range b.root.Child("sheets").All("sheet") {
		sheet := &Sheet{Name: node.Attr("name"), Hidden: strings.HasSuffix(node.Attr("state"), "idden"), part: b.relations.Target(node.RelationID())}
		switch {
		case !file.Has(sheet.part):
			b.Missing = append(b.Missing, sheet.Name)
		case strings.Contains(sheet.part, "chartsheets/"):
			b.Charts = append(b.Charts, sheet)
		default:
			b.Sheets = append(b.Sheets, sheet)
		}
	}
	if len(b.Sheets) == 0 && len(b.Missing) > 0 {
		return nil, ooxml.ErrDamaged
	}
	if part := b.relations.OfType("sharedStrings"); file.Has(part) {
		_, err = file.Stream(part, "sst", func(item *ooxml.Node) error {
			b.strings = append(b.strings, readRichText(item))
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	styles, err := file.Tree(b.relations.OfType("styles"))
	b.styles = readStyles(styles)
	return b, err
}

// sheet finds a sheet as Excel does, in any letter case.
func (b *Book) sheet(name string) *Sheet {
	for _, sheet := range b.Sheets {
		if strings.EqualFold(sheet.Name, name) {
			return sheet
		}
	}
	return nil
}

// Comment is a note on a cell.
type Comment struct{ Cell, Author, Text string }

// Comments returns a sheet's notes. Excel keeps a copy of threaded comments among them.
func (b *Book) Comments(sheet *Sheet) ([]Comment, error) {
	relations, err := b.file.Relations(sheet.part)
	if err != nil {
		return nil, err
	}
	root, err := b.file.Tree(relations.OfType("comments"))
	authors := root.All("author")
	var comments []Comment
	for _, node := range root.All("comment") {
		text := readRichText(node.Child("text"))
		comment := Comment{Cell: node.Attr("ref"), Text: cmp.Or(text.marked, text.plain)}
		if id := node.Int("authorId"); id >= 0 && id < len(authors) && !strings.HasPrefix(authors[id].Text, "tc=") {
			comment.Author = authors[id].Text
		}
		comments = append(comments, comment)
	}
	return comments, err
}

// Drawing returns what floats above a sheet's cells, with its relations, or nil.
func (b *Book) Drawing(sheet *Sheet) (*ooxml.Node, ooxml.Relations, error) {
	relations, err := b.file.Relations(sheet.part)
	part := relations.OfType("drawing")
	if err != nil || !b.file.Has(part) {
		return nil, nil, err
	}
	if relations, err = b.file.Relations(part); err != nil {
		return nil, nil, err
	}
	root, err := b.file.Tree(part)
	return root, relations, err
}
