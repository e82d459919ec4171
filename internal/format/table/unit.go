package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"

	"skillgate/internal/format/formula"
)

var (
	// currencyWords are the short forms that are neither a sign nor an ISO code.
	currencyWords = strings.Fields("US$ HK$ NT$ A$ C$ S$ R$ RMB Rs Rs. Rp kr kr. zł Kč Ft руб руб. 元 円 원 美元 欧元 港元 日元")
	// measures holds no multiplier, such as k or 万: a number with one stays text.
	measures = strings.Fields("mg g kg t oz lb lbs mm cm m km mi ft m² m³ ml mL l L min h hrs hours days kWh MB GB pcs 克 千克 公斤 斤 吨 米 公里 小时 天 件 个 台 箱 人 次")
	// sameUnits gives one name to the spellings of a unit.
	sameUnits = map[string]string{"$": "USD", "US$": "USD", "美元": "USD", "€": "EUR", "欧元": "EUR", "£": "GBP", "¥": "CNY", "￥": "CNY", "元": "CNY", "RMB": "CNY", "lbs": "lb", "L": "l", "mL": "ml"}
)

func isCurrency(text string) bool {
	if r, size := utf8.DecodeRuneInString(text); size == len(text) && unicode.Is(unicode.Sc, r) || slices.Contains(currencyWords, text) {
		return true
	}
	if len(text) != 3 || text != strings.ToUpper(text) {
		return false
	}
	_, err := currency.ParseISO(text)
	return err == nil
}

func isUnit(text string) bool { return isCurrency(text) || slices.Contains(measures, text) }

func unitName(unit string) string { return cmp.Or(sameUnits[unit], unit) }

// ParseQuantity is ParseNumber that also reads a currency's code or a common unit, as in USD 7 or 12 kg.
func ParseQuantity(text string, mark Mark) (Number, bool) {
	if n, ok := ParseNumber(text, mark); ok {
		return n, true
	}
	first, last := strings.IndexFunc(text, unicode.IsDigit), strings.LastIndexFunc(text, unicode.IsDigit)
	if first < 0 {
		return Number{}, false
	}
	_, size := utf8.DecodeRuneInString(text[last:])
	const signs = " \u00a0\u202f+-−()"
	before, after := strings.Trim(text[:first], signs), strings.Trim(text[last+size:], signs)
	// CAD-100 is a part's number sooner than a debt.
	leads, follows := after == "" && isCurrency(before) && !strings.HasPrefix(text, before+"-"), before == "" && isUnit(after)
	if !leads && !follows {
		return Number{}, false
	}
	head, tail, _ := strings.Cut(text, before+after)
	n, ok := ParseNumber(strings.TrimSpace(head)+strings.TrimSpace(tail), mark)
	n.Unit = before + after
	return n, ok
}

// reviewUnits gives a column its unit or, if it has several, a column that holds each row's.
func (t *Table) reviewUnits(i int) {
	var units []string
	plain := false
	for _, row := range t.Rows {
		unit, v := row.fact(i).Unit, row.Values[i]
		plain = plain || v.Kind == formula.Number && unit == "" && v.Number > 1
		if v.Kind == formula.Number && v.Number != 0 && unit != "" && len(units) < maxListedRows &&
			!slices.ContainsFunc(units, func(other string) bool { return unitName(other) == unitName(unit) }) {
			units = append(units, unit)
		}
	}
	// Accounts often show the currency in their first row only, but 15 beside 12% is no percentage.
	if plain && slices.Contains(units, "%") {
		units = append(units, "no unit")
	}
	if len(units) == 1 {
		t.Columns[i].Unit = units[0]
	}
	if len(units) > 1 {
		name := t.addColumn(t.Columns[i].Name+"_unit", Texts, func(row Row) formula.Value { return TextValue(unitName(row.fact(i).Unit)) })
		t.Columns[i].Mixed = &MixedUnits{Units: units, Column: name}
	}
}

// reviewUnitColumn marks the numbers that a column of differing units may belong to.
func (t *Table) reviewUnitColumn(i int) {
	var units []string
	for _, row := range t.Rows {
		if unit := row.Values[i].Text; unit != "" && !slices.Contains(units, unit) {
			if units = append(units, unit); !isUnit(unit) {
				return
			}
		}
	}
	// One letter is as likely to be a size or a grade.
	if len(units) < 2 || !slices.ContainsFunc(units, func(unit string) bool { return len(unit) > 1 }) {
		return
	}
	hasNeighbour := slices.ContainsFunc(t.Columns[max(i-1, 0):min(i+2, len(t.Columns))], func(c Column) bool { return c.Type == Numbers })
	for other := range t.Columns {
		// Whole numbers further off are ids or counts, if nearer ones can have the unit.
		if hasNeighbour && (other < i-1 || other > i+1) && !slices.ContainsFunc(t.Rows, func(row Row) bool { return math.Mod(row.Values[other].Number, 1) != 0 }) {
			continue
		}
		column := &t.Columns[other]
		converted := slices.ContainsFunc(strings.FieldsFunc(column.Name, func(r rune) bool { return strings.ContainsRune(" _()[]", r) }), isUnit)
		if column.Type == Numbers && column.Unit == "" && column.Mixed == nil && !converted {
			column.Mixed = &MixedUnits{Units: units, Column: t.Columns[i].Name, InFile: true}
		}
	}
}

// MixedUnits says that a column's numbers cannot be added up as they are.
type MixedUnits struct {
	Units []string
	// Column names the column that has each row's unit.
	Column string
	// InFile says that the file has that column, and that it was not added.
	InFile bool
}

func (m *MixedUnits) String() string {
	return fmt.Sprintf("its numbers are in different units (%s): group or filter by %q", strings.Join(m.Units, ", "), m.Column)
}
