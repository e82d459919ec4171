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
	currencyWords = strings.Fields("US$ HK$ NT$ A$ C$ S$ R$ RMB Rs Rs. Rp Fr. kr kr. zł Kč Ft руб руб. 元 円 원 人民币 美元 欧元 港元 港币 日元 英镑")
	// measures holds no multiplier, such as k or 万: a number with one stays text.
	measures = strings.Fields("mg g kg t oz lb lbs mm cm m km mi ft m² m³ ml mL l L min h hrs hours days kWh MB GB pcs 克 千克 公斤 斤 吨 米 公里 小时 天 件 个 台 箱 人 次")
	// multiples are units of money only in a column of their own.
	multiples = strings.Fields("千元 万元 百万元 亿元 萬元 千円 万円 百万円 万美元")
	// currencyHeadings name a column whose values are currencies, however they are spelled.
	currencyHeadings = strings.Fields("currency currencycode ccy währung devise moneda moeda valuta валюта 币种 币别 货币 幣別 通貨 통화")
	// A currency is not the unit of a column whose heading ends in one of countWords, nor a measure of one that ends in priceWords.
	countWords = strings.Fields("qty quantity count id no year 数量 序号")
	priceWords = strings.Fields("price cost 单价 金额 价格")
	// sameUnits gives one name to the spellings of a unit.
	sameUnits = map[string]string{"$": "USD", "US$": "USD", "美元": "USD", "€": "EUR", "欧元": "EUR", "£": "GBP", "¥": "CNY", "￥": "CNY", "元": "CNY", "RMB": "CNY", "人民币": "CNY", "lbs": "lb", "L": "l", "mL": "ml"}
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
	const signs = " \u00a0\u202f+-−–()"
	before, after := strings.Trim(text[:first], signs), strings.Trim(strings.TrimLeft(text[last+size:], ".,"), signs)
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

// unitsIn returns a column's different values if they are mostly units, and says whether those are of money.
func (t *Table) unitsIn(i int) (units []string, isMoney bool) {
	isMoney = Row{Values: []formula.Value{TextValue(t.Columns[i].Name)}}.says(currencyHeadings...)
	known, seen := 0, map[string]bool{}
	headed := isMoney
	for _, row := range t.Rows {
		unit := row.Values[i].Text
		if key := strings.ToLower(unitName(unit)); unit != "" && !seen[key] && !isPlaceholder(unit) {
			seen[key], units = true, append(units, unit)
			money := isCurrency(unit) || slices.Contains(multiples, unit)
			if headed || money || isUnit(unit) {
				known, isMoney = known+1, isMoney || money
			} else if len(units)-known > maxListedRows {
				return nil, false
			}
		}
	}
	// One letter is as likely to be a size or a grade.
	if known < 2 || 2*known <= len(units) || !slices.ContainsFunc(units, func(unit string) bool { return len(unit) > 1 }) {
		return nil, false
	}
	return units, isMoney
}

// reviewUnitColumn marks the numbers that a column of differing units may belong to.
func (t *Table) reviewUnitColumn(i int) {
	units, isMoney := t.unitsIn(i)
	if units == nil {
		return
	}
	otherKinds := priceWords
	if isMoney {
		otherKinds = countWords
	}
	hasNeighbour := slices.ContainsFunc(t.Columns[max(i-1, 0):min(i+2, len(t.Columns))], func(c Column) bool { return c.Type == Numbers })
	for other := range t.Columns {
		// If nearer numbers can have the unit, those further off are ids and counts, or the prices of what is measured.
		if hasNeighbour && (other < i-1 || other > i+1) && (!isMoney || !slices.ContainsFunc(t.Rows, func(row Row) bool { return math.Mod(row.Values[other].Number, 1) != 0 })) {
			continue
		}
		column := &t.Columns[other]
		words := strings.FieldsFunc(column.Name, func(r rune) bool { return strings.ContainsRune(" _.()[]", r) })
		hasOwn := len(words) > 0 && slices.Contains(otherKinds, strings.ToLower(words[len(words)-1])) || slices.ContainsFunc(words, isUnit)
		if column.Type == Numbers && column.Unit == "" && column.Mixed == nil && !hasOwn {
			column.Mixed = &MixedUnits{Units: units, Column: t.Columns[i].Name, InFile: true, Measures: !isMoney, of: column.Name}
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
	// Measures says that such a column has no money, so that each row's quantity times its price can be added up.
	Measures bool
	// of names the column of the numbers.
	of string
}

func (m *MixedUnits) String() string {
	text := fmt.Sprintf("its numbers are in different units (%s): group or filter by %q", strings.Join(m.Units, ", "), m.Column)
	if m.InFile {
		text += ", or " + passAccept(m.of) + " if those are the units of another column"
	}
	return text
}
