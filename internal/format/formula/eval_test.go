package formula

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

// shop is a sheet whose A1:D5 is the table Sales. Its formulas are in F3.
type shop struct{}

var shopRows = [][]Value{
	{text("Item"), text("Boxes"), text("Price"), text("Day")},
	{text("apple"), number(2), number(1.5), number(45322)},
	{text("Milk"), number(5), number(0.1), number(45351)},
	{text("tea"), number(9), {}, number(45382)},
	{text("Total"), number(16), unknown, {}},
}

func (shop) Here() Area     { return Area{"Shop", Ref{3, 6}, Ref{3, 6}} }
func (shop) From1904() bool { return false }
func (shop) Spend(int) bool { return true }

func (shop) Sheets(first, last string) []string {
	return slices.DeleteFunc(slices.Compact([]string{first, last}), func(name string) bool { return name == "Gone" })
}

func (shop) Values(area Area) (*Array, bool) {
	sheet := build(Ref{5, 4}, func(row, column int) Value { return shopRows[row][column] })
	return operand{array: sheet}.part(Ref{area.From.Row - 1, area.From.Column - 1}, area.Size()).array, true
}

func (s shop) Subtotalled(area Area, _ bool) ([]Value, bool) {
	values, _ := s.Values(area)
	return values.Values, true
}

func (shop) Defined(_, name string) *Expr {
	if meaning, ok := map[string]string{"Boxes": "Shop!$B$2:$B$4", "Stock": "SUM(Boxes)", "Double": "Stock*2", "Loop": "Loop+1"}[name]; ok {
		return ParseStored(meaning)
	}
	return nil
}

func (shop) Table(name string) (Table, bool) {
	return Table{Area{"Shop", Ref{1, 1}, Ref{5, 4}}, 1, 1, []string{"Item", "Boxes", "Price", "Day"}}, name == "Sales"
}

func computed(t require.TestingT, formula string) Value {
	expr, err := Parse(formula)
	require.NoError(t, err, formula)
	if expr.NeedsArray(shop{}) {
		return expr.EvalArray(shop{}).at(0, 0)
	}
	return expr.Eval(shop{})
}

func TestEverydayFormulasGiveWhatExcelGives(t *testing.T) {
	for line := range strings.Lines(`0.1+0.2-0.3 → 0
-2^2+50% → 4.5
"3"*2 → 6
A2+1 → #VALUE!
B2:B4*2 → 10
INDEX(A2:D4,MATCH("MILK",A2:A4,0),2) → 5
SUM(INDEX(A2:D4,0,2)) → 16
SUM(B2:INDEX(B2:B4,2)) → 7
MATCH("t*",A:A,0) → 4
MATCH(6,{9,7,5},-1) → 2
VLOOKUP(8,B2:C4,2) → 0.1
VLOOKUP(1,B2:C4,2,TRUE) → #N/A
VLOOKUP("tea",A:B,3,0) → #REF!
HLOOKUP("Price",A1:D4,2,FALSE) → 1.5
LOOKUP(2,1/(B2:B4<9),A2:A4) → Milk
XLOOKUP("rum",A2:A4,B2:B4,"none") → none
XLOOKUP(6,B2:B4,A2:A4,,1) → tea
XLOOKUP(1,(B2:B4>2)*(B2:B4<9),A2:A4) → Milk
SUM(OFFSET(B1,1,0,2)) → 7
INDIRECT("B"&2) → 2
IFERROR(INDIRECT("Gone!A1"),"-") → -
SUBTOTAL(109,Sales[Boxes]) → 16
SUMPRODUCT(B2:B4,C2:C4) → 3.5
SUMPRODUCT(--(A:A="")) → 1048571
SUM(B2:B4*C2:C4) → 3.5
MAX(IF(B2:B4<9,B2:B4)) → 5
SUM(Jan:Feb!B2) → 4
SUM((B2,B4)) → 11
SUMIF(A2:A4,"<>milk",B2) → 11
SUMIFS(B2:B4,D2:D4,">="&DATE(2024,2,1),A2:A4,"?ea") → 9
SUM(COUNTIF(A2:A4,{"tea","milk"})) → 2
COUNTBLANK(C2:C4) → 1
COUNTA(UNIQUE({1;2;1})) → 2
TEXTJOIN("+",TRUE,FILTER(A2:A4,B2:B4>2)) → Milk+tea
MEDIAN(Boxes)&LARGE(Boxes,1)&RANK(2,Boxes) → 593
ROUND(STDEV(Boxes),4) → 3.5119
FORECAST(4,{2,4,6},{1,2,3}) → 8
Double+1 → 33
Sales[[#This Row],[Boxes]]*Sales[@Price] → 0.5
Sales[[#Totals],[Boxes]] → 16
ROWS(Sales[#All])&COLUMNS(Sales[[Boxes]:[Day]]) → 53
ROUND(2.675,2) → 2.68
ROUNDUP(-1.21,1) → -1.3
ROUNDDOWN(1299,-2) → 1200
INT(-1.5)&MOD(-3,2) → -21
CEILING(0.3,0.1)+FLOOR(7,5)+MROUND(8,5) → 15.3
PROPER(TRIM(" o'neil  mc ")) → O'Neil Mc
MID("季度报告",2,2)&RIGHT(1234,2)&LEN(A2) → 度报345
SUBSTITUTE("a-b-c","-","+",2) → a-b+c
SEARCH("L?",A3)&IFERROR(FIND("m",A3),"!") → 3!
TEXT(-1234.565,"$#,##0.00;(#,##0.00)") → (1,234.57)
TEXT(0.256,"0.0%") → 25.6%
TEXT(D3+0.75,"ddd d mmm yyyy h:mm AM/PM") → Thu 29 Feb 2024 6:00 PM
TEXT(D2,"yyyy年m月d日") → 2024年1月31日
EDATE(D2,1)=D3 → TRUE
EOMONTH(D2,2)=D4 → TRUE
YEAR(D2)&MONTH(D2)&DAY(D2)&WEEKDAY(D2,2)&WEEKNUM(D2) → 202413135
DATEDIF(D2,D4,"m") → 2
NETWORKDAYS(D2,D3,D3) → 21
WORKDAY(D2,3) → 45327
ROUND(PMT(0.08/12,10,10000),2) → -1037.03
ROUND(IPMT(0.1/12,1,36,8000),2) → -66.67
ROUND(IRR({-100,60,60}),4) → 0.1307
AND(ISBLANK(C4),ISTEXT(A2),ISNUMBER(B2),ISERROR(1/0),ISNA(NA()),ISEVEN(B2)) → TRUE
IFS(B2>5,"many",TRUE,"few")&SWITCH(B2,1,"a",2,"b")&CHOOSE(2,"x","y") → fewby
IF(TRUE,1,C5) → 1`) {
		formula, want, _ := strings.Cut(strings.TrimSpace(line), " → ")
		assert.Equal(t, want, computed(t, formula).String(), formula)
	}
}

func TestWhatCannotBeSureHasNoValue(t *testing.T) {
	for _, formula := range []string{
		"TODAY()", "NOSUCH(1)", "Loop", "[1]Prices!A1", `"1/2"+0`, `"ä"<"z"`, `TEXT(1.5,"0,00")`, `TEXT(1.5,"# ?/?")`, `LEN("😀")`,
		"VLOOKUP(5,{9;1;7},1)", `COUNTIF(D2:D4,">1/2/2024")`, "IRR({-1,5,-5})", "SUMPRODUCT(IF(NOSUCH(),1,0))",
		"SUM(C:C)", "IFERROR(C5,0)", "ISNUMBER(C5)", "COUNT(C:C)", `COUNTIF(C:C,">1")`, "MATCH(7,C:C,0)", `SUMIF(A:A,"total",C:C)`,
	} {
		assert.Equal(t, Unknown, computed(t, formula).Kind, formula)
	}
}

func TestAFormulaKnowsWhatItReadsWithoutBeingComputed(t *testing.T) {
	readsB4 := func(formula string) bool {
		return ParseStored(formula).Reads(shop{}, func(area Area) bool { return area.Holds(Ref{4, 2}) })
	}
	for _, formula := range []string{"NOSUCH(B:B)", "Double", "Sales[Boxes]", "OFFSET(A1,3,1)", `INDIRECT("B4")`, "INDIRECT(NOSUCH())", `SUMIF(A2:A4,"x",B2)`, "B1:B9 A4:C4", "Jan:Feb!B4"} {
		assert.True(t, readsB4(formula), formula)
	}
	for _, formula := range []string{"NOSUCH(A:A,{1,2})", "TODAY()", "Sales[Price]", "OFFSET(A1,1,1)", `INDIRECT("B3")`, "[1]Prices!B4", "A1:A9 A4:A5", "Undefined"} {
		assert.False(t, readsB4(formula), formula)
	}
}

func TestNoArgumentsMakeAFunctionPanic(t *testing.T) {
	argument := rapid.SampledFrom([]string{"", "0", "1", "2", "-1", "0.5", "1E+99", "45000", `""`, `"a*"`, "TRUE", "#N/A", "C4", "C5", "B2:B4", "A1:D1", "A1:D4", "{1,2}", "(B2,B3)"})
	seeded.Check(t, func(t *rapid.T) {
		for _, name := range slices.Sorted(maps.Keys(functions())) {
			if expr, err := Parse(name + "(" + strings.Join(rapid.SliceOfN(argument, 0, 6).Draw(t, name), ",") + ")"); err == nil {
				require.NotPanics(t, func() { expr.Eval(shop{}); expr.EvalArray(shop{}); expr.DependsOnPlace(shop{}) }, name)
			}
		}
	})
}

func TestReferencesFollowTheirRows(t *testing.T) {
	shift := Shift{Sheet: "My Shop", Deleted: []Span{{3, 3}}, Inserted: []Span{{5, 6}}, Lists: []List{{Span{2, 5}, true}}}
	for before, after := range map[string]string{
		`A2+$B$4+C6&"A6"`:                `A2+$B$3+C7&"A6"`,
		"SUM(B2:B5,B3:B4,B:B,6:7,B5:D5)": "SUM(B2:B6,B3:B3,B:B,7:8,B4:D4)",
		"B3+SUM(B3:C3)":                  "#REF!+SUM(#REF!)",
		"Other!A6:B7+'my shop'!A6:B7":    "Other!A6:B7+'my shop'!A7:B8",
	} {
		assert.Equal(t, after, shift.Formula(before, "My Shop", 9))
	}
	assert.Equal(t, "SUM(B$2:B4)/SUM(B$2:B$6)", shift.Formula("SUM(B$2:B5)/SUM(B$2:B$5)", "My Shop", 5))
	assert.Equal(t, "A6+'My Shop'!A7", shift.Formula("A6+'My Shop'!A6", "Other", 5))
}
