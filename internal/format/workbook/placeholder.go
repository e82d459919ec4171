package workbook

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"skillgate/internal/format/ooxml"
)

// hasPlaceholders reports whether the workbook comes from a library that computes nothing, such as XlsxWriter.
// Such a file stores 0 for every formula, and leaves it to the spreadsheet program to compute them on opening.
func (b *Book) hasPlaceholders() bool {
	if settings := b.root.Child("calcPr"); settings != nil && !settings.Flag("fullCalcOnLoad") {
		return false
	}
	zeros, errComputed := 0, errors.New("a formula has a value")
	visit := func(row *ooxml.Node) error {
		for _, cell := range row.All("c") {
			if stored := cell.Child("v").Content(); stored == "" || cell.Child("f") == nil {
				continue
			} else if number, err := strconv.ParseFloat(stored, 64); err != nil || number != 0 {
				return errComputed
			}
			zeros++
		}
		return nil
	}
	return !slices.ContainsFunc(b.Sheets, func(sheet *Sheet) bool {
		_, err := b.file.Stream(sheet.part, "sheetData", visit)
		return err != nil
	}) && zeros > 0
}

// ReplacePlaceholders writes a copy of file whose formulas have their real values or none, since LibreOffice
// would print a library's zeros. It writes nothing if there are no such zeros.
func ReplacePlaceholders(out io.Writer, file *ooxml.Package) error {
	book, err := Open(file)
	if err == nil && book.placeholders() {
		_, err = Apply(out, file, Edit{Sheet: book.Sheets[0].Name})
	}
	return err
}
