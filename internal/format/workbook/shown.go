package workbook

import (
	"regexp"
	"strconv"

	"skillgate/internal/format/formula"
)

// builtInCodes are those of ECMA-376's number formats that are the same in every country.
var builtInCodes = map[int]string{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%",
	37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)"}

var (
	// currencyCode matches a currency with its locale, and layoutCode the colours, padding and locales that add no text.
	currencyCode = regexp.MustCompile(`\[\$([^\]-]+)[^\]]*\]`)
	layoutCode   = regexp.MustCompile(`(?i)\[(\$-[0-9a-f]*(409|809|804)|black|blue|green|red)\]|[_*].|;@$`)
)

// Shower returns a function that writes a cell as the sheet shows it, such as $1,200.50. For a format that it does not know, that is Cell.String.
func (b *Book) Shower() (func(Cell) string, error) {
	styles, err := b.file.Tree(b.relations.OfType("styles"))
	custom := map[int]string{}
	for _, node := range styles.Child("numFmts").All("numFmt") {
		custom[node.Int("numFmtId")] = layoutCode.ReplaceAllString(currencyCode.ReplaceAllString(node.Attr("formatCode"), `"$1"`), "")
	}
	codes := map[int]string{}
	for i, style := range styles.Child("cellXfs").All("xf") {
		if codes[i] = custom[style.Int("numFmtId")]; codes[i] == "" {
			codes[i] = builtInCodes[style.Int("numFmtId")]
		}
	}
	return func(cell Cell) string {
		if cell.Kind == formula.Number && codes[cell.style] != "" {
			if shown, known := formula.Display(cell.Number, codes[cell.style], false); known {
				return shown
			}
		}
		return cell.String()
	}, err
}

// InFormat writes a stored number as a cell with that format code reads, if that makes it a date, a time or a percentage.
func InFormat(stored, code string) string {
	number, err := strconv.ParseFloat(stored, 64)
	if format := formatOfCode(code); err == nil && (format.hasDay() || format == Time || format == Duration || format == Percent) {
		return Cell{Value: formula.Value{Kind: formula.Number, Number: number}, Format: format}.String()
	}
	return stored
}
