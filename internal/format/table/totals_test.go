package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sumOf adds up a table's last column, or says "doubt".
func sumOf(t require.TestingT, text string, ruling Ruling) string {
	grid, err := ParseCSV(text)
	require.NoError(t, err)
	return sumOfGrid(t, grid, ruling)
}

func sumOfGrid(t require.TestingT, grid Grid, ruling Ruling) string {
	grids := Split(grid, nil)
	require.Len(t, grids, 1)
	got, err := Read(grids[0], Options{Doubtful: ruling})
	require.NoError(t, err)
	if got.Ambiguity != "" {
		return "doubt"
	}
	sum := 0.0
	for _, row := range got.Rows {
		sum += row.Values[len(row.Values)-1].Number
	}
	return fmt.Sprint(math.Round(sum*100) / 100)
}

func TestALabelAndArithmeticDecideTogether(t *testing.T) {
	const three, shop = "Item,Cost|a,100|b,250|c,50|", "Item,Qty,Price|Soap,1,3.50|Shampoo,1,6.00|"
	for rows, want := range map[string]string{
		three + "Totals,400":                       "400",
		three + "合计（元）,400":                        "400",
		three + "TOTAL(EUR),400":                   "400",
		three + "Gesamt,400":                       "400",
		three + ",400":                             "400",
		three + "Total,400|Average,133.33":         "400",
		three + "Average,133":                      "400",
		three + "Subtotal,400|Fee,80|Total,480":    "480",
		three + "d,400|e,7":                        "807",
		three + "Kopā,400":                         "doubt",
		three + "Kopā,400|Vidēji,133.33":           "doubt",
		three + "Kopā,400|PVN,84|Pavisam,484":      "doubt",
		"No,Item,Cost|1,a,100|2,b,300|9,Kopā,400":  "doubt",
		"No,Item,Cost|1,a,100|2,b,300|9,Total,400": "400",
		"Item,Cost|a,100|b,-100|Total,0":           "0",
		three + "Total,999":                        "doubt",
		three + "Total,400|Count,3":                "doubt",
		three + "Total cost,420":                   "doubt",

		"Item,Cost|Total,400|a,100|b,250|c,50":     "400",
		"Land,People|World,1234|a,1000|b,200|c,34": "1234",
		"Land,People|Asia,1234|a,1000|b,200|c,34":  "doubt",
		"No,Name,Cost|1,a,10|2,b,20|合计,,30":        "30",

		three + "Kopā,405":         "doubt",
		three + "Kopā,900":         "1300",
		three + "Ukupno,900":       "doubt",
		three + "Net,400|Paid,150": "doubt",
		three + "Max,250|Min,50":   "doubt",
		"Rating,Cost|Average,10|Good,30|Average,20|Poor,12|Average,18":     "90",
		"Who,Kind,Cost|a,Net,30|b,Net,45|c,Net,18|d,Free,7":                "100",
		three + "Amount due,520":                                           "doubt",
		three + "Max,70|Suma,30":                                           "500",
		three + "of which tax,20":                                          "doubt",
		three + "其中：奖金,20":                                                 "doubt",
		"Item,Cost|a,101|b,250|c,50|added,90|Kopā,401":                     "doubt",
		"Month,Cost|a,10|b,20|Q1,30|c,15|d,25|Q2,40|e,7":                   "doubt",
		"Year,Area,Cost|1,N,110|2,N,120|1,S,75|2,S,95|1,All,185|2,All,215": "doubt",

		"Task,Hours|Design,3|Report,3|Call,1":                "doubt",
		"Item,Cost|a,10|b,20|Carried forward,30|c,4|d,9|e,1": "44",

		shop + "Colgate Total,2,9.80|Towel,1,12.00": "31.3",
		shop + "Towel,1,12.00|Colgate Total,2,9.80": "31.3",
		shop + "Total,2,9.80|Towel,1,12.00":         "doubt",

		"Item,Rate,Cost|a,10%,100|b,20%,250|Total,17%,350":                            "350",
		"Area,Cost|North,1|North,2|North Total,3|South,4|South Total,4|Grand Total,7": "7",
		"Area,Cost|a,10|b,20|North,30|c,5|d,6|South,11|World,41":                      "doubt",
	} {
		assert.Equal(t, want, sumOf(t, strings.ReplaceAll(rows, "|", "\n"), ""), rows)
	}
	const unsure = "Item,Cost\na,100\nb,300\nKopā,400"
	assert.Equal(t, []string{"400", "800"}, []string{sumOf(t, unsure, Drop), sumOf(t, unsure, Keep)})
}

func TestASumUnderEachOfSeveralGroupsIsADoubt(t *testing.T) {
	const named = "Area,Item,Cost|"
	for rows, want := range map[string]string{
		"Area,Cost|N,1|N,2|N,3|S,4|S,5|S,9|W,3":                               "15",
		"Item,Cost|N,|a,1|b,2|N,3|S,|c,5|d,6|S,11|Other,|e,4":                 "18",
		"Area,Item,Price,Cost|N,a,3,1|N,b,5,2|N,,4,3|S,c,2,5|S,d,6,6|S,,4,11": "14",
		named + "N,a,1|N,b,2|N,,3|S,c,5|S,d,6|S,,11|W,e,7|W,f,1":              "22",
		named + "N,a,1|N,,1|S,c,5|S,,5|W,a,3|W,,3":                            "9",
		named + "N,,3|N,a,1|N,b,2|S,,11|S,c,5|S,d,6":                          "14",
		named + "N,a,1|N,b,2|N,,3|S,c,5|S,d,6|S,,11|W,e,2|Kopā,,16":           "16",
	} {
		text := strings.ReplaceAll(rows, "|", "\n")
		assert.Equal(t, []string{"doubt", want}, []string{sumOf(t, text, ""), sumOf(t, text, Drop)}, rows)
	}
}

func TestARowThatSumsUpOthersUnderNoKnownLabelIsNeverCountedUnasked(t *testing.T) {
	const five = "Item,Cost|Rent,1200|Power,340|Water,85|Phone,129|Travel,612|"
	for rows, want := range map[string]string{
		five + "Iomlán,2550":     "2366",
		five + "|Iomlán,3950":    "2366",
		five + "Keskiarvo,473.2": "2366",
		five + "Median,340":      "2366",
		five + "Count,5":         "2366",

		"Line,Cost|In,|  a,5000|  b,1200|Total in,6200|Out,|  c,900|  d,2100|Total out,3000|Left,3200": "9200",
		"Item,Who,Cost|a,Al,100|b,Bo,250|c,Cy,50|Iomlán,,700":                                          "400",
		"Item,Cost|a,120|b,340|c,95|North Average,185|d,77|e,410|f,113|g,9":                            "1164",
		"Line,Cost|Sales,1000|Goods,620|Gross,380|Wages,150|Rent,75|Result,155":                        "1845",
		"Line,Cost|Sales,1000|Goods,-620|Margin,380|Wages,-150|Rent,-75|Result,155":                    "155",
		"Year,Sex,Cost|2023,B,205|2023,M,100|2023,F,105|2024,B,215|2024,M,104|2024,F,111":              "420",
		"Area,Cost|Africa,120|Any,1010|Americas,340|Asia,410|Europe,140":                               "1010",
	} {
		text := strings.ReplaceAll(rows, "|", "\n")
		assert.Equal(t, []string{"doubt", want}, []string{sumOf(t, text, ""), sumOf(t, text, Drop)}, rows)
	}
}

func TestALoneSubtotalOrATaxOnATotalIsAskedAbout(t *testing.T) {
	const three = "Item,Cost|a,100|b,250|c,50|"
	for rows, want := range map[string]string{
		three + "Net,400|VAT,80":                                           "400",
		three + "Net amount,400|Freight,15|VAT 20%,83":                     "400",
		three + "Warenwert,400|MwSt. 19%,76":                               "400",
		three + "Iomlán,400|CBL,92":                                        "400",
		three + "不含税金额,400|税额,52":                                          "400",
		three + "Subtotal,400|VAT,80|Total,480":                            "400",
		three + "Subtotal,400|Off,-40|Sales tax,29|Total,389":              "400",
		three + "Travel total,300|d,7|e,90":                                "497",
		three + "Teilsumme,400|d,7|e,90":                                   "497",
		three + "Q1,400|d,7|e,90":                                          "497",
		three + "Travel total,97|d,7|e,90|f,31":                            "528",
		"Item,Cost|Travel,|a,100|b,250|Travel,350|d,7|e,9":                 "366",
		"Item,Who,Cost|a,Al,100|b,Bo,250|Iomlán,,350|d,Cy,7|e,Di,9":        "366",
		"Item,A,B,C|a,11,7,100|b,24,9,251|North,35,16,351|d,3,8,7|e,5,1,9": "367",
	} {
		text := strings.ReplaceAll(rows, "|", "\n")
		assert.Equal(t, []string{"doubt", want}, []string{sumOf(t, text, ""), sumOf(t, text, Drop)}, rows)
	}
	assert.Equal(t, "480", sumOf(t, "Item,Cost\na,100\nb,300\nSubtotal,400\nVAT,80\nTotal,480", Keep))
	for rows, want := range map[string]string{
		three + "Road tax,80": "480",
		three + "d,7|Total home,407|Tax,80|Fees,15|Total state,95": "502",
		three + "Dim sum,300|d,7|Total,707":                        "707",
		"Quarter,Cost|Q1,100|Q2,150|Q3,250|Q4,90":                  "590",
	} {
		assert.Equal(t, want, sumOf(t, strings.ReplaceAll(rows, "|", "\n"), ""), rows)
	}
}

func TestIndentsAndCodesSayWhichRowsAreParts(t *testing.T) {
	for rows, want := range map[string]string{
		"Item,Cost|Travel,1530|  Flights,430|  Hotels,1100|Rent,700|Power,230":               "2460",
		"No,Item,Cost|1,d,700|1.1,e,700|2,a,1500|2.1,b,450|2.2,c,1050":                       "2200",
		"No,Item,Cost|6602,a,1500|660201,b,400|660202,c,1100|6603,d,70|6601,e,230":           "1800",
		"No,Item,Cost|1,a,15|1.1,b,400|1.2,c,110|2,d,70|2.1,e,700|2.2,f,31|3,g,8":            "1334",
		"Item,Cost|Travel,1530|  Flights,430|  Hotels,1100|Rent,700| Gas,19|Power,230|Tea,9": "2488",
		"Item,Cost|Rent,700| Gas,19| Oil,45|Power,230":                                       "994",
		"No,Item,Cost|1,a,1500|1.1,b,450|1.2,c,1050|2,d,700|2.1,e,700":                       "doubt",
		"Size,Cost|5,300|5.1,7|5.25,45|6,210|6.5,11|6.75,3":                                  "576",
		"Item,Cost,,,|a,100,,,|b,250,,Total,400|c,50,,,":                                     "400",
	} {
		assert.Equal(t, want, sumOf(t, strings.ReplaceAll(rows, "|", "\n"), ""), rows)
	}
}

func TestAnOutlineSaysWhichRowsSumUpAGroup(t *testing.T) {
	// Each > before a row is one level.
	for rows, want := range map[string]string{
		">a,1|>b,2|N,3|>c,4|S,4|d,9":                       "16",
		"N,3|>a,1|>b,2|S,9|>c,4|>d,5|e,1":                  "13",
		">>a,1|>>b,2|>N,3|>>c,4|>>d,1|>S,5|EU,8|>e,2|US,2": "10",
		">a,1|>b,2|N,3|>c,4|>d,5|S,2|e,1":                  "doubt",
		">a,10|>b,20|N,35|c,4":                             "doubt",
		">a,120|>b,340|>c,95|N,185|d,7":                    "doubt",
		"a,4|>b,5|>c,7|d,6|e,3":                            "25",
	} {
		grid, err := ParseCSV("Item,Cost\n" + strings.ReplaceAll(rows, "|", "\n"))
		require.NoError(t, err)
		for i, row := range grid.Rows {
			grid.Rows[i].Level = strings.Count(row.Values[0].Text, ">")
		}
		assert.Equal(t, want, sumOfGrid(t, grid, ""), rows)
	}
}

// madeTable is CSV whose last column, without its totals, adds up to cents.
type madeTable struct {
	*rand.Rand
	text   strings.Builder
	counts bool
	cents  int
	// step and span give the prices, in cents.
	step, span int
}

func newMadeTable(random *rand.Rand) *madeTable {
	m := &madeTable{Rand: random, counts: random.IntN(2) == 0, step: pick(random, 1, 50, 100, 1000), span: pick(random, 20, 200, 5000)}
	if m.text.WriteString("Item,"); m.counts {
		m.text.WriteString("Count,")
	}
	m.text.WriteString("Amount\n")
	return m
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (m *madeTable) row(label string, count, cents int) {
	if m.text.WriteString(label + ","); m.counts {
		fmt.Fprintf(&m.text, "%d,", count)
	}
	fmt.Fprintf(&m.text, "%.2f\n", float64(cents)/100)
}

// items adds rows of data, a few of which are called much like a total, and returns their sums.
func (m *madeTable) items(rows int) (count, cents int) {
	for range rows {
		name := pick(m.Rand, "Soap", "Tea", "Rent", "茶叶", "Brot", "Summer hat", "Totally Nuts", "Consumables")
		if m.IntN(100) == 0 {
			name = pick(m.Rand, "Colgate Total", "Dim sum")
		}
		n, price := 1+m.IntN(5), m.step*(1+m.IntN(m.span))
		m.row(name, n, price)
		count, cents = count+n, cents+price
	}
	m.cents += cents
	return count, cents
}

func (m *madeTable) want() string { return fmt.Sprint(float64(m.cents) / 100) }

func TestASumIsRightOrRefusedInAnyLanguage(t *testing.T) {
	known := []string{"Total", "TOTAL (EUR)", "Grand total:", "合计（元）", "小 计", "Gesamt", "Итого", "합계", "Sous-total", "Total North", "North Total", "华北合计", ""}
	labels := slices.Concat(known, []string{"Kopā", "Kokku", "Suma", "სულ", "მთლიანი", "סך הכל", "Iomlán", "All regions", "North"})
	random, answered := rand.New(rand.NewPCG(1, 1)), 0
	const tables = 2000
	for range tables {
		m, subtotal := newMadeTable(random), pick(random, labels...)
		groups, count := pick(random, 1, 1, 2, 3, 6), 0
		for group := range groups {
			n, cents := m.items(2 - min(group, 1) + random.IntN(6))
			if count += n; groups > 1 {
				m.row(subtotal, n, cents)
				m.text.WriteString(pick(random, "", "", "\n"))
			}
		}
		if groups == 1 || random.IntN(2) == 0 {
			m.row(pick(random, labels...), count, m.cents)
		}
		if got := sumOf(t, m.text.String(), ""); got != "doubt" {
			require.Equal(t, m.want(), got, m.text.String())
			answered++
		}
	}
	assert.Greater(t, answered, tables/3, "a known label needs no question")
}

func TestEverydayTablesAreSeldomRefused(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(2, 2)), 0
	const tables = 2000
	for range tables {
		m := newMadeTable(random)
		count, cents := m.items(2 + random.IntN(20))
		if random.IntN(4) == 0 { // a row in mid-table that merely looks like a sum
			m.row("Lamp", count, cents)
			m.cents += cents
			m.items(2 + random.IntN(10))
		}
		if got := sumOf(t, m.text.String(), ""); got == "doubt" {
			refused++
		} else {
			require.Equal(t, m.want(), got, m.text.String())
		}
	}
	t.Logf("%d of %d refused", refused, tables)
	assert.Less(t, refused, tables/100)
}

func TestTablesInGroupsAreSeldomRefused(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(3, 3)), 0
	const tables = 1000
	for range tables {
		m := newMadeTable(random)
		for group := range 2 + random.IntN(5) {
			for range 1 + random.IntN(6) {
				m.row(fmt.Sprint("Area ", string(rune('A'+group))), 1+m.IntN(5), m.step*(1+m.IntN(m.span)))
			}
		}
		if sumOf(t, m.text.String(), "") == "doubt" {
			refused++
		}
	}
	t.Logf("%d of %d refused", refused, tables)
	assert.Less(t, refused, tables/100)
}

func TestTablesWithOptionalRemarksAreSeldomRefused(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(4, 4)), 0
	const tables = 1000
	for range tables {
		text, step, span := "Item,Remark,Amount\n", pick(random, 1, 10), pick(random, 20, 200, 5000)
		for range 5 + random.IntN(30) {
			text += fmt.Sprintf("%s,%s,%d\n", pick(random, "Soap", "Tea", "Rent"), pick(random, "paid", ""), step*(1+random.IntN(span)))
		}
		if sumOf(t, text, "") == "doubt" {
			refused++
		}
	}
	t.Logf("%d of %d refused", refused, tables)
	assert.Less(t, refused, tables/100)
	assert.Equal(t, "doubt", sumOf(t, "Item,Who,Cost\nz,,4\na,Al,100\nb,Bo,251\nIomlán,,351\nd,,7\ne,Di,9", ""))
	assert.Equal(t, "doubt", sumOf(t, "Item,Who,Remark,Cost\nRent,Al,,1200\nPower,Bo,,300\nWater,Cy,,100\nOffice,,,1600\nTea,Di,,40\nPens,Fa,late,12", ""))
	assert.Equal(t, "doubt", sumOf(t, "Item,Who,Remark,Cost\nRent,Al,,1234\nPower,,,300\nWater,Cy,,117\nOffice,,,1651\nTea,Di,,40\nPens,Fa,late,12", ""))
}

func TestTablesOnOneSheetAreToldApart(t *testing.T) {
	const one = "Item,Cost|a,1|b,5|"
	for rows, want := range map[string]string{
		one + "|Name,Pay|c,3|d,4":                             "A1:B3 A5:B7",
		"Item,Qty,Cost|a,1,1|b,2,5|Name,Age,Pay|c,3,4":        "A1:C3 A4:C5",
		"2023|" + one + "2024|" + one:                         "A1:B4 A5:B8",
		one + "|" + one:                                       "A1:B3 A5:B7",
		one + "Total,6|" + one:                                "A1:B4 A5:B7",
		"Item,2023|a,1|b,5||Item,2024|a,2|b,3":                "A1:B3 A5:B7",
		"Item,Cost,,Item,Cost|a,1,,c,3|b,2,,d,4|Total,3,,e,5": "A1:B4 D1:E4",

		one + "Item,Cost|c,2|d,7":                  "A1:B6",
		one + "c,pending|d,4":                      "A1:B5",
		"Item,Cost||a,1||b,5||c,pending||d,4":      "A1:B9",
		"Item,Plan,,Real,Gap|a,1,,3,2|b,2,,4,2":    "A1:E3",
		"Report,Sales|Exported,2024-01-01||" + one: "A1:B6",
	} {
		grid, err := ParseCSV(strings.ReplaceAll(rows, "|", "\n"))
		require.NoError(t, err)
		var areas []string
		for _, part := range Split(grid, nil) {
			areas = append(areas, part.Area().String())
		}
		assert.Equal(t, want, strings.Join(areas, " "), rows)
	}
}

func TestANumberIsReadWithItsUnit(t *testing.T) {
	for text, want := range map[string]string{
		"USD 1,200": "1200 USD", "7EUR": "7 EUR", "-CHF 5": "-5 CHF", "USD -5": "-5 USD", "(R$ 3.5)": "-3.5 R$", "12 kg": "12 kg", "3件": "3 件",
		"120.-": "120 ", "Fr. 20.–": "20 Fr.", "-1'200.-- CHF": "-1200 CHF", "120.00-": "-120 ", "–50": "-50 ", "1.-5": "", "10–20": "",
		"INV 100": "", "CAD-100": "", "Room 12": "", "1.2万": "", "5k": "", "USD 1 or 2": "", "$500^1": "",
	} {
		got := ""
		if n, ok := ParseQuantity(text, Point); ok {
			got = fmt.Sprint(n.Value, " ", n.Unit)
		}
		assert.Equal(t, want, got, text)
	}
}
