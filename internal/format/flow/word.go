package flow

import (
	"strconv"
	"strings"
)

// Field is what the instruction of one of Word's fields adds to the field's stored result.
type Field struct {
	Link string
	// Unread names what the field shows, if its result does not hold that.
	Unread string
	// Text is shown in Font by a field that stores no result.
	Text, Font string
}

// ParseField reads an instruction such as HYPERLINK "https://example.org".
func ParseField(instruction string) Field {
	words, quoted := append(strings.Fields(instruction), "", ""), append(strings.Split(instruction, `"`), "")
	switch strings.ToUpper(words[0]) {
	case "HYPERLINK":
		if strings.HasPrefix(words[1], `"`) || words[1] == `\h` {
			return Field{Link: quoted[1]}
		} else if !strings.HasPrefix(words[1], `\`) {
			return Field{Link: words[1]}
		}
	case "EQ":
		// Japanese and Chinese text with its reading above it is written \o\ad(\s\up 9(reading),text).
		if _, parts, found := strings.Cut(instruction, `(\s\up`); found && strings.Contains(instruction, "hps") {
			_, parts, _ = strings.Cut(parts, "(")
			if reading, text, found := strings.Cut(parts, ")"); found {
				return Field{Text: strings.Trim(text, ",;) ") + "(" + reading + ")"}
			}
		}
		return Field{Unread: "Equation field"}
	case "EMBED", "CONTROL":
		return Field{Unread: "Embedded object " + words[1]}
	case "MACROBUTTON":
		return Field{Text: strings.TrimSpace(strings.Join(words[2:], " "))}
	case "SYMBOL":
		if code, err := strconv.ParseInt(words[1], 0, 32); err == nil {
			return Field{Text: string(rune(code)), Font: quoted[1]}
		}
	}
	return Field{}
}

// Spell writes a list's number in one of Word's formats. It falls back on digits.
func Spell(number int, format string) string {
	switch {
	case number < 1 || number > 99:
	case strings.HasPrefix(format, "upper"):
		return strings.ToUpper(Spell(number, strings.Replace(format, "upper", "lower", 1)))
	case format == "lowerLetter":
		return strings.Repeat(string(rune('a'+(number-1)%26)), (number+25)/26)
	case format == "lowerRoman":
		return strings.Split(",x,xx,xxx,xl,l,lx,lxx,lxxx,xc", ",")[number/10] + strings.Split(",i,ii,iii,iv,v,vi,vii,viii,ix", ",")[number%10]
	case strings.Contains(format, "Counting"):
		return strings.Split(",十,二十,三十,四十,五十,六十,七十,八十,九十", ",")[number/10] + strings.Split(",一,二,三,四,五,六,七,八,九", ",")[number%10]
	}
	return strconv.Itoa(number)
}
