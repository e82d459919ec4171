package sheet

import (
	"strings"
	"time"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/table"
	"skillgate/internal/format/workbook"
)

// typedEntry makes a number, a date, a time or a truth value of text that can mean nothing else. All other text stays as it is.
func typedEntry(text string, separator rune) workbook.Entry {
	if day, ok := table.ParseDate(text, ""); ok {
		return workbook.Entry{Cell: workbook.DateCell(day), Typed: text}
	}
	if cell, ok := numberCell(text, separator); ok {
		return workbook.Entry{Cell: cell, Typed: text}
	}
	if cell, ok := timeCell(text); ok {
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
	_, withPoint := table.ParseQuantity(text, table.Point)
	_, withComma := table.ParseQuantity(text, table.Comma)
	_, dayFirst := table.ParseDate(text, table.DayFirst)
	_, monthFirst := table.ParseDate(text, table.MonthFirst)
	return workbook.Entry{Cell: workbook.TextCell(text), MayBeFigure: withPoint || withComma || dayFirst || monthFirst}
}

// timeCell reads a time of day, and keeps the way that it was written as its format.
func timeCell(text string) (workbook.Cell, bool) {
	if !strings.Contains(text, ":") {
		return workbook.Cell{}, false
	}
	for layout, format := range map[string]workbook.Format{"15:04": "h:mm", "15:04:05": "h:mm:ss", "3:04 PM": "h:mm AM/PM"} {
		if clock, err := time.Parse(layout, strings.ToUpper(text)); err == nil && clock.Nanosecond() == 0 {
			cell := workbook.NumberCell(clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Hours() / 24)
			if cell.Format = format; text[0] == '0' {
				cell.Format = "h" + format
			}
			return cell, true
		}
	}
	return workbook.Cell{}, false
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
