package workbook

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"skillgate/internal/format/formula"
)

// Format is the number format of a cell, reduced to what changes its meaning.
// It is one of the constants, a code such as 00000 that makes an id, or the code of a currency.
type Format string

// The formats. Each is also the code that is written for it.
const (
	General  Format = ""
	Date     Format = "yyyy-mm-dd"
	DateTime Format = "yyyy-mm-dd hh:mm:ss"
	Time     Format = "hh:mm:ss"
	Duration Format = "[hh]:mm:ss"
	Percent  Format = "0.00%"
	Whole    Format = "0"
	Grouped  Format = "#,##0"
	Decimal  Format = "#,##0.00"
	Verbatim Format = "@"
)

const (
	secondsPerDay = 24 * 60 * 60
	// unixDay is the serial number of 1970-01-01, and day1904 that of a Mac workbook's day 0.
	unixDay = 25569
	day1904 = 1462
	lastDay = 2958465
	// firstAbridged is the first number that a cell without a format shows as 1E+11.
	firstAbridged = 1e11
)

// Cell is one cell. A date counts its days from 1900, whatever the workbook does.
type Cell struct {
	formula.Ref
	formula.Value
	// Formula has no leading "=".
	Formula string
	Format  Format
	// Unit is the currency or the unit that the format shows beside a number.
	Unit string
	// Hidden says that the cell's row is hidden, by a filter or by hand.
	Hidden bool
	// Level is how deep the sheet's outline has grouped the cell's row.
	Level uint8
	// Struck and Bold are of its font.
	Struck, Bold bool
	// Indent is by how many steps its text is set in.
	Indent uint8

	style int
	// array is set in the first cell of an array formula.
	array *arrayFormula
	// marked is the text with its raised and lowered runs marked, if it has any.
	marked string
}

// TextCell makes a cell of text, whatever it looks like.
func TextCell(text string) Cell { return Cell{Value: formula.Value{Kind: formula.Text, Text: text}} }

// NumberCell makes a cell of a number. A long whole one gets a format that shows all its digits.
func NumberCell(number float64) Cell {
	cell := Cell{Value: formula.Value{Kind: formula.Number, Number: number}}
	if math.Abs(number) >= firstAbridged && number == math.Trunc(number) {
		cell.Format = Whole
	}
	return cell
}

// DateCell makes a cell of a day and time, whose zone is ignored.
func DateCell(t time.Time) Cell {
	_, zone := t.Zone()
	seconds := t.Unix() + int64(zone)
	cell := Cell{Value: formula.Value{Kind: formula.Number, Number: float64(seconds)/secondsPerDay + unixDay}, Format: DateTime}
	if seconds%secondsPerDay == 0 {
		cell.Format = Date
	}
	return cell
}

func (f Format) hasDay() bool { return f == Date || f == DateTime }

func (f Format) padded() bool {
	return strings.HasSuffix(string(f), "00") && !strings.ContainsAny(string(f), ".#")
}

// IsQuantity reports whether the cell is a number, and no date, time or padded id.
func (c Cell) IsQuantity() bool {
	return c.Kind == formula.Number && !c.Format.hasDay() && c.Format != Time && c.Format != Duration && !c.Format.padded()
}

// String writes a date as ISO 8601 does, and a formula without a value as itself.
func (c Cell) String() string {
	seconds := int64(math.Round(c.Number * secondsPerDay))
	switch {
	case c.Kind == formula.Unknown:
		return "=" + c.Formula
	case c.Kind != formula.Number:
	case c.Format == Percent:
		return formula.Value{Kind: formula.Number, Number: c.Number * 100}.String() + "%"
	case c.Unit != "":
		return c.withUnit()
	case c.Number < 0 || c.Number > lastDay && !c.Format.padded():
	case c.Format == Time:
		return time.Unix(seconds, 0).UTC().Format(time.TimeOnly)
	case c.Format == Duration:
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	case c.Format.hasDay():
		if c.Number < 60 {
			seconds += secondsPerDay // Excel counts a 29 February 1900
		}
		day := time.Unix(seconds-unixDay*secondsPerDay, 0).UTC()
		if c.Format == Date {
			return day.Format(time.DateOnly)
		}
		return day.Format(time.DateTime)
	case c.Format.padded():
		return c.asID()
	}
	return c.Value.String()
}

// asID puts the digits in the place of the format's zeros. The first takes those that are too many.
func (c Cell) asID() string {
	parts := strings.Split(strings.NewReplacer(`"`, "", `\`, "").Replace(string(c.Format)), "0")
	digits := fmt.Sprintf("%0*.0f", len(parts)-1, c.Number)
	for i := len(parts) - 1; i > 1; i-- {
		digits, parts[i] = digits[:len(digits)-1], digits[len(digits)-1:]+parts[i]
	}
	return parts[0] + digits + strings.Join(parts[1:], "")
}

// withUnit puts a currency's sign before the number, and a word after it.
func (c Cell) withUnit() string {
	digits := c.Value.String()
	if last, _ := utf8.DecodeLastRuneInString(c.Unit); !unicode.Is(unicode.Sc, last) {
		return digits + " " + c.Unit
	}
	if size, negative := strings.CutPrefix(digits, "-"); negative {
		return "-" + c.Unit + size
	}
	return c.Unit + digits
}
