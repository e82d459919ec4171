package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"skillgate/internal/text/lazyregexp"
)

// codePattern matches one piece of a number format: a quoted or escaped text, a part of a date, a run of digits, or any other character.
var codePattern = lazyregexp.New(`(?is)"[^"]*"|[\\_].|am/pm|y+|m+|d+|h+|s+|[#0][#0,]*(?:\.[#0]*)?|.`)

func display(c *call) Value {
	v, code := c.check(c.arg(0)), c.text(1)
	if v.Kind == Bool || v.Kind == Text && (strings.ContainsAny(code, "@;") || mayBeFigure(v.Text) && v.asNumber().Kind != Number) {
		return unknown
	} else if v.asNumber().failed() {
		return v
	}
	if strings.EqualFold(code, "General") && len(v.String()) <= len("12345678901") {
		return v.asNumber().asText()
	} else if shown, ok := Display(v.asNumber().Number, code, c.From1904()); ok {
		return text(shown)
	}
	return unknown
}

// Display writes a number in a format such as #,##0.00 or d mmm yyyy, in English. It is false for a format that it does not know.
func Display(n float64, code string, from1904 bool) (string, bool) {
	sections := [][]string{nil}
	for _, piece := range codePattern().FindAllString(code, -1) {
		if last := len(sections) - 1; piece == ";" {
			sections = append(sections, nil)
		} else {
			sections[last] = append(sections[last], piece)
		}
	}
	pieces := sections[0]
	if n < 0 && len(sections) > 1 {
		pieces, n = sections[1], -n
	} else if n == 0 && len(sections) > 2 {
		pieces = sections[2]
	}
	if !slices.ContainsFunc(pieces, isDatePiece) {
		return displayNumber(n, pieces)
	}
	at, ok := calendar{from1904}.time(n)
	if !ok {
		return "", false
	}
	return displayDate(at, pieces)
}

func isDatePiece(piece string) bool { return strings.ContainsAny(piece[:1], "ymdhsYMDHS") }

// literal returns what a piece shows, if that is the same for every number.
func literal(piece string) (string, bool) {
	switch r := []rune(piece)[0]; {
	case r == '"' && len(piece) > 1:
		return piece[1 : len(piece)-1], true
	case r == '\\':
		return piece[1:], true
	case r == '_':
		return " ", true
	default:
		return piece, strings.ContainsRune("$-+():%' ", r) || r > unicode.MaxASCII
	}
}

func displayNumber(n float64, pieces []string) (string, bool) {
	for _, piece := range pieces {
		if piece == "%" {
			n *= 100
		}
	}
	var shown strings.Builder
	sign, runs := "", 0
	for _, piece := range pieces {
		part, ok := literal(piece)
		if piece[0] == '#' || piece[0] == '0' {
			if part, ok = digits(math.Abs(n), piece); n < 0 && strings.ContainsAny(part, "123456789") {
				sign = "-"
			}
			runs++
		}
		if shown.WriteString(part); !ok {
			return "", false
		}
	}
	return sign + shown.String(), runs == 1 || runs == 0 && n >= 0
}

// digits writes a positive number by a run such as #,##0.00.
func digits(n float64, run string) (string, bool) {
	before, after, hasPoint := strings.Cut(run, ".")
	// A comma that groups no thousands is a decimal comma, or divides.
	if comma := strings.LastIndex(before, ","); comma >= 0 && comma != len(before)-len(",000") || strings.Contains(before, "0#") || strings.Contains(after, "#0") || n*math.Pow10(len(after)) >= 1e15 {
		return "", false
	}
	integer, fraction, _ := strings.Cut(strconv.FormatFloat(roundTo(n, len(after), math.Round), 'f', len(after), 64), ".")
	integer = strings.TrimLeft(integer, "0")
	integer = strings.Repeat("0", max(strings.Count(before, "0")-len(integer), 0)) + integer
	for at := len(integer) - 3; at > 0 && strings.Contains(before, ","); at -= 3 {
		integer = integer[:at] + "," + integer[at:]
	}
	if !hasPoint {
		return integer, true
	}
	kept := strings.Count(after, "0")
	return integer + "." + fraction[:kept] + strings.TrimRight(fraction[kept:], "0"), true
}

var dateLayouts = map[string]string{
	"yy": "06", "yyyy": "2006", "m": "1", "mm": "01", "mmm": "Jan", "mmmm": "January", "d": "2", "dd": "02", "ddd": "Mon", "dddd": "Monday",
	"s": "5", "ss": "05", "am/pm": "PM",
}

func displayDate(at time.Time, pieces []string) (string, bool) {
	hour := at.Hour()
	if slices.ContainsFunc(pieces, func(piece string) bool { return strings.EqualFold(piece, "am/pm") }) {
		hour = (hour+11)%12 + 1
	}
	var shown strings.Builder
	previous := ""
	for i, piece := range pieces {
		lower, next := strings.ToLower(piece), ""
		if n := slices.IndexFunc(pieces[i+1:], isDatePiece); n >= 0 {
			next = strings.ToLower(pieces[i+1+n][:1])
		}
		part, ok := literal(piece)
		switch {
		case lower == "h" || lower == "hh":
			part = fmt.Sprintf("%0*d", len(piece), hour)
		case (lower == "m" || lower == "mm") && (previous == "h" || next == "s"):
			part = fmt.Sprintf("%0*d", len(piece), at.Minute())
		case dateLayouts[lower] != "" && (at.Year() > 1900 || lower[0] == 's' || lower[0] == 'a'):
			part = at.Format(dateLayouts[lower])
		case !ok && strings.Trim(piece, "/.,") != "":
			return "", false
		}
		if shown.WriteString(part); isDatePiece(piece) {
			previous = lower[:1]
		}
	}
	return shown.String(), true
}
