package xls

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/formula"
)

// The tokens of a formula, which is stored in postfix order. They are named as in [MS-XLS], where they start with Ptg.
const (
	tokenExp      = 0x01
	tokenAdd      = 0x03
	tokenRange    = 0x11
	tokenUplus    = 0x12
	tokenUminus   = 0x13
	tokenPercent  = 0x14
	tokenParen    = 0x15
	tokenMissArg  = 0x16
	tokenStr      = 0x17
	tokenAttr     = 0x19
	tokenErr      = 0x1C
	tokenBool     = 0x1D
	tokenInt      = 0x1E
	tokenNum      = 0x1F
	tokenFunc     = 0x21
	tokenFuncVar  = 0x22
	tokenName     = 0x23
	tokenRef      = 0x24
	tokenArea     = 0x25
	tokenMemArea  = 0x26
	tokenMemFunc  = 0x29
	tokenRefN     = 0x2C
	tokenAreaN    = 0x2D
	tokenRef3d    = 0x3A
	tokenArea3d   = 0x3B
	maxFormulaLen = 8192
)

// operators are those from tokenAdd to tokenRange.
var operators = [...]string{"+", "-", "*", "/", "^", "&", "<", "<=", "=", ">=", ">", "<>", " ", ",", ":"}

// function has its number of arguments if that is fixed.
type function struct {
	name      string
	arguments int
}

// functions are the everyday ones, by Excel's numbers.
var functions = map[int]function{
	0: {"COUNT", 0}, 1: {"IF", 0}, 2: {"ISNA", 1}, 3: {"ISERROR", 1}, 4: {"SUM", 0}, 5: {"AVERAGE", 0}, 6: {"MIN", 0}, 7: {"MAX", 0},
	8: {"ROW", 0}, 9: {"COLUMN", 0}, 10: {"NA", 0}, 11: {"NPV", 0}, 12: {"STDEV", 0}, 19: {"PI", 0}, 20: {"SQRT", 1}, 21: {"EXP", 1},
	22: {"LN", 1}, 23: {"LOG10", 1}, 24: {"ABS", 1}, 25: {"INT", 1}, 26: {"SIGN", 1}, 27: {"ROUND", 2}, 28: {"LOOKUP", 0}, 29: {"INDEX", 0},
	30: {"REPT", 2}, 31: {"MID", 3}, 32: {"LEN", 1}, 33: {"VALUE", 1}, 34: {"TRUE", 0}, 35: {"FALSE", 0}, 36: {"AND", 0}, 37: {"OR", 0},
	38: {"NOT", 1}, 39: {"MOD", 2}, 48: {"TEXT", 2}, 56: {"PV", 0}, 57: {"FV", 0}, 59: {"PMT", 0}, 62: {"IRR", 0}, 63: {"RAND", 0},
	64: {"MATCH", 0}, 65: {"DATE", 3}, 66: {"TIME", 3}, 67: {"DAY", 1}, 68: {"MONTH", 1}, 69: {"YEAR", 1}, 70: {"WEEKDAY", 0},
	71: {"HOUR", 1}, 72: {"MINUTE", 1}, 73: {"SECOND", 1}, 74: {"NOW", 0}, 78: {"OFFSET", 0}, 82: {"SEARCH", 0}, 100: {"CHOOSE", 0},
	101: {"HLOOKUP", 0}, 102: {"VLOOKUP", 0}, 112: {"LOWER", 1}, 113: {"UPPER", 1}, 115: {"LEFT", 0}, 116: {"RIGHT", 0}, 118: {"TRIM", 1},
	120: {"SUBSTITUTE", 0}, 124: {"FIND", 0}, 126: {"ISERR", 1}, 127: {"ISTEXT", 1}, 128: {"ISNUMBER", 1}, 129: {"ISBLANK", 1},
	148: {"INDIRECT", 0}, 169: {"COUNTA", 0}, 183: {"PRODUCT", 0}, 197: {"TRUNC", 0}, 212: {"ROUNDUP", 2}, 213: {"ROUNDDOWN", 2},
	216: {"RANK", 0}, 221: {"TODAY", 0}, 227: {"MEDIAN", 0}, 228: {"SUMPRODUCT", 0}, 336: {"CONCATENATE", 0}, 337: {"POWER", 2},
	344: {"SUBTOTAL", 0}, 345: {"SUMIF", 0}, 346: {"COUNTIF", 2}, 347: {"COUNTBLANK", 1}, 359: {"HYPERLINK", 0},
}

// decompiler turns a formula's tokens into its text.
type decompiler struct {
	*book
	at     formula.Ref
	stack  []string
	failed bool
}

// formulaText returns "" for a formula with a token that it does not know.
func (b *book) formulaText(tokens compound.Bytes, at formula.Ref) string {
	d := decompiler{book: b, at: at}
	for len(tokens) > 0 && !d.failed {
		token := tokens.U8(0)
		if token >= 0x20 { // the high bits say how an operand is used
			token = token&0x1F | 0x20
		}
		length := d.step(token, tokens[1:])
		d.failed, tokens = d.failed || length >= len(tokens), tokens.From(1+length)
	}
	if d.failed || len(d.stack) != 1 {
		return ""
	}
	return d.stack[0]
}

// combine replaces the last operands by one.
func (d *decompiler) combine(count int, before, between, after string) {
	rest := len(d.stack) - count
	if d.failed = d.failed || rest < 0; !d.failed {
		d.stack = append(d.stack[:rest], before+strings.Join(d.stack[rest:], between)+after)
		d.failed = len(d.stack[rest]) > maxFormulaLen
	}
}

func (d *decompiler) push(operand string) { d.combine(0, operand, "", "") }

func (d *decompiler) call(id, arguments int) {
	d.failed = functions[id].name == ""
	d.combine(arguments, functions[id].name+"(", ",", ")")
}

// step applies one token, and returns the length of its data.
func (d *decompiler) step(token int, data compound.Bytes) int {
	if token >= tokenAdd && token <= tokenRange {
		d.combine(2, "", operators[token-tokenAdd], "")
		return 0
	}
	switch token {
	case tokenUplus:
		d.combine(1, "+", "", "")
	case tokenUminus:
		d.combine(1, "-", "", "")
	case tokenPercent:
		d.combine(1, "", "", "%")
	case tokenParen:
		d.combine(1, "(", "", ")")
	case tokenMissArg:
		d.push("")
	case tokenAttr:
		const hasJumps, isSum = 0x04, 0x10
		if data.U8(0)&hasJumps != 0 {
			return 5 + 2*data.U16(1)
		} else if data.U8(0)&isSum != 0 {
			d.combine(1, "SUM(", "", ")")
		}
		return 3
	case tokenFunc:
		d.call(data.U16(0), functions[data.U16(0)].arguments)
		return 2
	case tokenFuncVar:
		d.call(data.U16(1), data.U8(0)&0x7F)
		return 3
	case tokenMemArea:
		return 6
	case tokenMemFunc:
		return 2
	default:
		return d.operand(token, data)
	}
	return 0
}

func (d *decompiler) operand(token int, data compound.Bytes) int {
	switch {
	case token == tokenStr:
		r := record{data: data}
		d.push(`"` + strings.ReplaceAll(d.text(&r, 1), `"`, `""`) + `"`)
		return len(data) - len(r.data)
	case token == tokenErr || token == tokenBool:
		d.push(boolOrError(data.U8(0), token == tokenErr).String())
		return 1
	case token == tokenInt:
		d.push(strconv.Itoa(data.U16(0)))
		return 2
	case token == tokenNum:
		d.push(number(math.Float64frombits(data.U64(0))).String())
		return 8
	case token == tokenRef || token == tokenRefN || token == tokenArea || token == tokenAreaN:
		text, length := d.area(data, token == tokenArea || token == tokenAreaN, token >= tokenRefN)
		d.push(text)
		return length
	case d.unicode && (token == tokenRef3d || token == tokenArea3d):
		text, length := d.area(data.From(2), token == tokenArea3d, false)
		d.push(d.sheetName(data.U16(0)) + "!" + text)
		return 2 + length
	case d.unicode && token == tokenName && data.I32(0) >= 1 && data.I32(0) <= len(d.names) && len(d.names[data.I32(0)-1]) > 1:
		d.push(d.names[data.I32(0)-1])
		return 4
	}
	d.failed = true
	return 0
}

// area writes a cell or a range. In a shared formula, relative places are distances from the formula's cell.
func (d *decompiler) area(data compound.Bytes, isRange, isShared bool) (text string, length int) {
	corners, columnBytes, rows := make([]string, 1, 2), 1, 1<<14
	if isRange {
		corners = corners[:2]
	}
	if d.unicode {
		columnBytes, rows = 2, 1<<16
	}
	for i := range corners {
		row, column := data.U16(2*i), data.Slice(2*len(corners)+columnBytes*i, columnBytes).U16(0)
		flags, columnSign, rowSign := column, "$", "$"
		if !d.unicode {
			flags = row
		}
		if flags&0x4000 != 0 {
			if columnSign = ""; isShared {
				column += d.at.Column - 1
			}
		}
		if flags&0x8000 != 0 {
			if rowSign = ""; isShared {
				row += d.at.Row - 1
			}
		}
		corners[i] = columnSign + formula.ColumnName(column%256+1) + rowSign + strconv.Itoa(row%rows+1)
	}
	return strings.Join(corners, ":"), len(corners) * (2 + columnBytes)
}

// sheetName fails for another workbook's sheet, and for several sheets.
func (d *decompiler) sheetName(index int) string {
	entry := d.sheetRanges.Slice(6*index, 6)
	owner, first := entry.U16(0), entry.U16(2)
	if len(entry) < 6 || owner >= len(d.isOwnBook) || !d.isOwnBook[owner] || first != entry.U16(4) || first >= len(d.tabs) {
		d.failed = true
		return ""
	}
	name := d.tabs[first].name
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return "'" + strings.ReplaceAll(name, "'", "''") + "'"
	}
	return name
}
