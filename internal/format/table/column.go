package table

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillgate/internal/format/formula"
	"skillgate/internal/text/lazyregexp"
)

// census is what a column's cells could be.
type census struct {
	// numbers counts those that are one, or read as one with either mark; words the other texts.
	numbers, words, ids int
	// only holds, for each mark, a row that reads as a number with that mark alone.
	only map[Mark]*Row
	// either is a row that gives another number with each mark, such as 1,234.
	either *Row
}

// isPlaceholder knows what stands for no value, and the "$ -" of an accounting format.
func isPlaceholder(text string) bool {
	if strings.Contains(text, "-") && cutUnit(text, new(string)) == "-" {
		return true
	}
	return text != "" && strings.Trim(text, "-–—－/.…") == "" ||
		len(text) <= 4 && slices.Contains([]string{"n/a", "n.a.", "na", "#n/a", "null", "none", "nil", "nan", "无", "無"}, strings.ToLower(text))
}

func (t *Table) count(column int) census {
	c := census{only: map[Mark]*Row{}}
	for i := range t.Rows {
		row := &t.Rows[i]
		switch v := row.Values[column]; {
		case v.Kind == formula.Number:
			c.numbers++
		case v.Kind == formula.Empty || v.Kind == formula.Unknown || v.Kind == formula.Bool || isPlaceholder(v.Text):
		case isID(v.Text):
			c.ids++
		default:
			c.addText(row, v.Text)
		}
	}
	return c
}

func (c *census) addText(row *Row, text string) {
	point, withPoint := ParseQuantity(text, Point)
	comma, withComma := ParseQuantity(text, Comma)
	switch {
	case !withPoint && !withComma:
		// An invoice has "Total" among its prices.
		if c.numbers == 0 || c.words >= maxNoteRows || !isOnlyTotal(text) {
			c.words++
		}
		return
	case !withComma:
		c.only[Point] = cmp.Or(c.only[Point], row)
	case !withPoint:
		c.only[Comma] = cmp.Or(c.only[Comma], row)
	case point.Value != comma.Value:
		c.either = cmp.Or(c.either, row)
	}
	c.numbers++
}

func (c census) numeric() bool { return c.numbers > 0 && c.numbers >= c.words && c.ids == 0 }

// mark is the one that the numbers show, if they show just one.
func (c census) mark() Mark {
	if len(c.only) == 1 {
		for mark := range c.only {
			return mark
		}
	}
	return ""
}

func (t *Table) typeColumns(separator rune, options Options) {
	counts, whole := make([]census, len(t.Columns)), census{only: map[Mark]*Row{}}
	for i := range t.Columns {
		if counts[i] = t.count(i); counts[i].numeric() {
			maps.Copy(whole.only, counts[i].only)
		}
	}
	usual := whole.mark()
	if usual == "" && separator == ',' {
		usual = Point // where the comma is decimal, fields are split by something else
	}
	for i, c := range counts {
		column := &t.Columns[i]
		if r := slices.IndexFunc(t.Rows, func(row Row) bool { return isShortened(row.Values[i]) }); r >= 0 {
			column.Shortened = fmt.Sprintf("values such as %s have lost their last digits, so different ids look the same: "+
				"ask for the file with this column saved as text, or %s if they are amounts", quote(&t.Rows[r], i), passAccept(column.Name))
		}
		switch mark := cmp.Or(c.mark(), options.Decimal, usual); {
		case i == 0 && options.Labelled, c.numeric() && t.hasDottedCodes(i):
		case !c.numeric():
			t.readDates(i, options.Dates)
			t.keepAsText(i, c.ids > 0)
		case len(c.only) > 1 && options.Decimal == "":
			column.Ambiguity = fmt.Sprintf(`%s has a decimal point, but %s a decimal comma: pass decimal "." or "," to read one kind`, quote(c.only[Point], i), quote(c.only[Comma], i))
		case mark == "" && c.either != nil:
			column.Ambiguity = fmt.Sprintf(`in %s the mark may be decimal or may group thousands: ask if you cannot tell, and pass decimal "." or ","`, quote(c.either, i))
		default:
			t.readNumbers(i, cmp.Or(mark, Point))
			t.readSerialDays(i)
		}
	}
}

// withExponent matches a number of twelve digits or more, as a spreadsheet saves it in CSV.
var withExponent = lazyregexp.New(`^\d(?:[.,](\d+))?[Ee]\+0?(1[1-9]|[2-9]\d)$`)

// isShortened reports whether a value has more digits than the file has kept, as 6.2E+18 does.
func isShortened(v formula.Value) bool {
	if !strings.Contains(v.Text, "+") {
		return v.Kind == formula.Number && v.Number >= math.Pow10(maxDigits)
	}
	parts := withExponent().FindStringSubmatch(v.Text)
	if parts == nil {
		return false
	}
	power, _ := strconv.Atoi(parts[2]) // these are digits
	return power > len(parts[1]) || power >= maxDigits
}

// hasDottedCodes finds months such as 2024.10, and versions or sections such as 1.10. As numbers they would be 2024.1 and 1.1.
func (t *Table) hasDottedCodes(i int) bool {
	name := strings.ToLower(t.Columns[i].Name)
	return slices.ContainsFunc(dottedHeadings, func(word string) bool { return strings.HasSuffix(name, word) }) &&
		slices.ContainsFunc(t.Rows, func(row Row) bool { return strings.HasSuffix(row.Values[i].Text, ".10") }) &&
		slices.ContainsFunc(t.Rows, func(row Row) bool {
			_, after, _ := strings.Cut(row.Values[i].Text, ".")
			return len(after) == 1
		}) && !strings.Contains(name, " per ") && !strings.HasSuffix(name, "to date")
}

var dottedHeadings = strings.Fields("date month period version release section clause wbs no. # 日期 月份 年月 期间 版本 序号 编号 条款")

func quote(row *Row, column int) string {
	return fmt.Sprintf("%.40q (row %d)", row.Values[column].String(), row.Number)
}

// keepAsText makes the ids that a sheet holds as numbers compare with those that it holds as text.
func (t *Table) keepAsText(column int, hasIDs bool) {
	for _, row := range t.Rows {
		if v := row.Values[column]; hasIDs && v.Kind == formula.Number {
			row.Values[column] = TextValue(v.String())
		}
	}
}

// readNumbers leaves what is no number as it is.
func (t *Table) readNumbers(i int, mark Mark) {
	t.Columns[i].Type = Numbers
	for r, row := range t.Rows {
		v := &row.Values[i]
		if v.Kind != formula.Text && v.Kind != formula.Error {
			continue
		}
		if n, ok := ParseQuantity(v.Text, mark); ok {
			fact := row.fact(i)
			*v, fact.Unit = formula.Value{Kind: formula.Number, Number: n.Value}, n.Unit
			t.Rows[r].SetFact(i, fact)
		} else if isPlaceholder(v.Text) {
			*v = formula.Value{}
		}
	}
}

// unixDay is a spreadsheet's number for 1970-01-01.
const unixDay = 25569

// readSerialDays finds dates that have lost their format, and are a spreadsheet's counts of days from 1954 to 2064.
// Under a heading that leaves room for an amount, such as "Paid to date", they are only pointed out.
func (t *Table) readSerialDays(i int) {
	column := &t.Columns[i]
	name := " " + strings.ToLower(strings.ReplaceAll(column.Name, "_", " "))
	isDated := slices.ContainsFunc([]string{"date", "day", "日期", "时间"}, func(word string) bool { return strings.Contains(name, word) })
	if !isDated || len(t.Rows) == 0 || slices.ContainsFunc(t.Rows, func(row Row) bool {
		return row.Values[i].Kind == formula.Number && (row.Values[i].Number < 20_000 || row.Values[i].Number > 60_000 || row.fact(i).Unit != "")
	}) {
		return
	}
	if isDate := strings.HasSuffix(name, " date") && !strings.HasSuffix(name, " to date") || strings.HasSuffix(name, "日期"); !isDate {
		column.Note = "these numbers may be a spreadsheet's dates: date(column + 2415018.5) gives the day"
		return
	}
	column.Type, column.Note = Dates, "its numbers are read as a spreadsheet's dates"
	for _, row := range t.Rows {
		if v := &row.Values[i]; v.Kind == formula.Number {
			*v = TextValue(time.Unix(int64(math.Round((v.Number-unixDay)*24*60*60)), 0).UTC().Format(time.DateTime))
		}
	}
}

// readDates rewrites a column that is mostly dates, in the order that fits more of them.
func (t *Table) readDates(i int, given DateOrder) {
	fitting, differing, first, texts := map[DateOrder]int{}, -1, -1, 0
	for r, row := range t.Rows {
		v := row.Values[i]
		if v.Kind != formula.Text {
			continue
		}
		if texts++; texts > headerRows && len(fitting) == 0 {
			return
		}
		day, withDay := ParseDate(v.Text, DayFirst)
		month, withMonth := day, withDay
		if startsWithYear := len(v.Text) > 4 && isDigits(v.Text[:4]); !startsWithYear {
			month, withMonth = ParseDate(v.Text, MonthFirst)
		}
		if withDay {
			fitting[DayFirst]++
		}
		if withMonth {
			fitting[MonthFirst]++
		}
		if withDay && withMonth && !day.Equal(month) && differing < 0 {
			differing = r
		}
		if (withDay || withMonth) && first < 0 {
			first = r
		}
	}
	order := cmp.Or(given, DayFirst)
	switch {
	case 2*max(fitting[DayFirst], fitting[MonthFirst]) <= texts:
		return
	case given == "" && hasShortYear(t.Rows[first].Values[i].Text):
		t.Columns[i].Unordered = true
		t.Columns[i].Note = fmt.Sprintf(`%s is left as text, since its year has two digits: if it is a date that ends in its year, pass date_order "dmy" or "mdy"`, quote(&t.Rows[first], i))
		return
	case given == "" && differing >= 0 && fitting[DayFirst] == fitting[MonthFirst]:
		t.Columns[i].Ambiguity = fmt.Sprintf(`%s may start with its day or its month: ask if you cannot tell, and pass date_order "dmy" or "mdy"`, quote(&t.Rows[differing], i))
		return
	case given == "" && fitting[MonthFirst] > fitting[DayFirst]:
		order = MonthFirst
	}
	t.Columns[i].Type = Dates
	for _, row := range t.Rows {
		v := &row.Values[i]
		if day, ok := ParseDate(v.Text, order); ok {
			v.Text = day.Format(time.DateTime)
		}
	}
}
