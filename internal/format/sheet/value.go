package sheet

import (
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/table"
	"skillgate/internal/format/workbook"
)

// typedEntry makes a number, a date or a truth value of text that can mean nothing else. All other text stays as it is.
func typedEntry(text string, separator rune) workbook.Entry {
	if day, ok := table.ParseDate(text, ""); ok {
		return workbook.Entry{Cell: workbook.DateCell(day), Typed: text}
	}
	if cell, ok := numberCell(text, separator); ok {
		return workbook.Entry{Cell: cell, Typed: text}
	}
	switch text {
	case "":
		return workbook.Entry{}
	case "TRUE":
		return workbook.Entry{Cell: workbook.Cell{Value: formula.Value{Kind: formula.Bool, Number: 1}}, Typed: text}
	case "FALSE":
		return workbook.Entry{Cell: workbook.Cell{Value: formula.Value{Kind: formula.Bool}}, Typed: text}
	}
	return workbook.Entry{Cell: workbook.TextCell(text)}
}

// numberCell keeps a number's percent sign, currency and grouping as its format.
func numberCell(text string, separator rune) (workbook.Cell, bool) {
	// These are as likely to be phone numbers, codes or the markers of a list.
	if strings.ContainsAny(text, " (") || strings.HasSuffix(text, "-") || strings.HasSuffix(text, ".") {
		return workbook.Cell{}, false
	}
	n, ok := table.ParseNumber(text, table.Point)
	if !ok && separator == ';' {
		n, ok = table.ParseNumber(text, table.Comma)
	}
	cell, digits := workbook.NumberCell(n.Value), workbook.Grouped
	if n.Value != float64(int64(n.Value)) || strings.Contains(text, ".") {
		digits = workbook.Decimal
	}
	switch cell.Unit = n.Unit; {
	case n.Unit == "%":
		cell.Format, cell.Unit = workbook.Percent, ""
	case n.Unit != "" && strings.HasSuffix(text, n.Unit):
		cell.Format = digits + workbook.Format(`"`+n.Unit+`"`)
	case n.Unit != "":
		cell.Format = workbook.Format(`"`+n.Unit+`"`) + digits
	case n.Grouped:
		cell.Format = digits
	}
	return cell, ok
}
