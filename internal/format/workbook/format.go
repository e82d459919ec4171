package workbook

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"skillgate/internal/format/ooxml"
	"skillgate/internal/text/lazyregexp"
)

// numberStyle is what a style says of the numbers that have it.
type numberStyle struct {
	format Format
	unit   string
	struck bool
	bold   bool
	indent uint8
}

func readStyles(styles *ooxml.Node) (read []numberStyle) {
	codes := map[int]string{}
	for _, node := range styles.Child("numFmts").All("numFmt") {
		codes[node.Int("numFmtId")] = node.Attr("formatCode")
	}
	nameSharedSigns(codes)
	fonts := styles.Child("fonts").All("font")
	for _, style := range styles.Child("cellXfs").All("xf") {
		id, font := style.Int("numFmtId"), style.Int("fontId")
		one := numberStyle{format: builtInFormat(id), indent: uint8(style.Child("alignment").Int("indent"))}
		if font >= 0 && font < len(fonts) {
			one.struck, one.bold = isStruck(fonts[font]), isOn(fonts[font].Child("b"))
		}
		if code, custom := codes[id]; custom {
			if one.format = formatOfCode(code); one.format == Decimal || one.format == General {
				one.unit = unitOfCode(code)
			}
		} else if id >= 5 && id <= 8 || id == 42 || id == 44 { // a file in another currency spells these out
			one.unit = "$"
		}
		read = append(read, one)
	}
	return read
}

func isStruck(font *ooxml.Node) bool { return isOn(font.Child("strike")) }

func isOn(setting *ooxml.Node) bool {
	return setting != nil && (setting.Attr("val") == "" || setting.Flag("val"))
}

// sharedSigns names the currencies that share a sign, by how a format code gives the sign and its country.
var sharedSigns = map[string]string{
	"[$$-409]": "USD", "[$$-1009]": "CAD", "[$$-C0C]": "CAD", "[$$-C09]": "AUD", "[$$-1409]": "NZD", "[$$-1004]": "SGD", "[$$-4809]": "SGD",
	"[$$-3C09]": "HKD", "[$$-404]": "TWD", "[$$-80A]": "MXN", "[$$-2C0A]": "ARS", "[$$-340A]": "CLP", "[$$-240A]": "COP",
	"[$¥-804]": "CNY", "[$¥-411]": "JPY", "[$kr-41D]": "SEK", "[$kr-414]": "NOK", "[$kr-406]": "DKK",
}

// nameSharedSigns puts a currency's code in the place of its sign, where the formats use that sign for several.
func nameSharedSigns(codes map[int]string) {
	var used []string
	for mark := range sharedSigns {
		if slices.ContainsFunc(slices.Collect(maps.Values(codes)), func(code string) bool { return strings.Contains(code, mark) }) {
			used = append(used, mark)
		}
	}
	for _, mark := range used {
		sign, _, _ := strings.Cut(mark, "-")
		if slices.ContainsFunc(used, func(other string) bool {
			return strings.HasPrefix(other, sign) && sharedSigns[other] != sharedSigns[mark]
		}) {
			for id, code := range codes {
				codes[id] = strings.ReplaceAll(code, mark, "[$"+sharedSigns[mark]+"]")
			}
		}
	}
}

// builtInFormat knows the ids of ECMA-376 part 1, 18.8.30. Those from 27 on are read as in Chinese.
func builtInFormat(id int) Format {
	switch {
	case id == 0:
		return General
	case id == 9 || id == 10:
		return Percent
	case id == 22:
		return DateTime
	case id == 46:
		return Duration
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id == 45, id == 47, id == 55, id == 56:
		return Time
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return Date
	case id == 49:
		return Verbatim
	}
	return Decimal
}

// literalPattern matches what a format code shows as it is, and its colours and locales.
var literalPattern = lazyregexp.New(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|g/通用格式`)

// idPattern matches a format that makes an id of a number: 00000, 000-0000 or "INV-"0000.
var idPattern = lazyregexp.New(`^("[\pL-]*"|\\[\pL-]|[0-])*00$`)

func formatOfCode(code string) Format {
	bare, _, _ := strings.Cut(literalPattern().ReplaceAllString(strings.ToLower(code), ""), ";")
	day, clock := strings.ContainsAny(bare, "yd"), strings.ContainsAny(bare, "hs")
	switch {
	case day && clock:
		return DateTime
	case strings.Contains(bare, "["):
		return Duration
	case clock:
		return Time
	case day || strings.Contains(bare, "m"):
		return Date
	case strings.Contains(bare, "%"):
		return Percent
	case bare == "":
		return General
	case bare == "@":
		return Verbatim
	case idPattern().MatchString(code) && code[0] != '-':
		return Format(code)
	}
	return Decimal
}

// unitPattern matches what may name a unit in a format code: [$€-407], "kg", \€ or a bare $. It also matches padding and colours, to pass them over.
var unitPattern = lazyregexp.New(`\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]|(\p{Sc}|[元円‰])`)

// unitOfCode returns the currency or the unit that a format shows beside a number.
func unitOfCode(code string) string {
	sections := strings.Split(code, ";")
	unit := unitOfSection(sections[0])
	if len(sections) > 1 {
		// Words that change with the sign, such as "Dr" and "Cr", are no unit.
		if other := unitOfSection(sections[1]); other != "" && other != unit {
			return strings.Map(func(r rune) rune {
				if unicode.Is(unicode.Sc, r) {
					return r
				}
				return -1
			}, unit)
		}
	}
	return unit
}

func unitOfSection(code string) string {
	if !strings.ContainsAny(unitPattern().ReplaceAllString(code, ""), "0#?G") { // words stand for the number, as in "Yes";;"No"
		return ""
	}
	var shown strings.Builder
	for _, groups := range unitPattern().FindAllStringSubmatch(code, -1) {
		shown.WriteString(strings.Join(groups[1:], ""))
	}
	isCurrency := func(r rune) bool { return unicode.Is(unicode.Sc, r) }
	isUnit := func(r rune) bool {
		return isCurrency(r) || unicode.IsLetter(r) || strings.ContainsRune("²³%‰°", r)
	}
	// The "K" of a format that shows thousands, and the 万 of one that moves the point, are no unit of the stored number.
	if digits := strings.TrimSpace(unitPattern().ReplaceAllString(code, "")); strings.HasSuffix(digits, ",") || strings.Contains(digits, "!") || strings.HasPrefix(shown.String(), ".") {
		isUnit = isCurrency
	}
	// A sign that is only shown has not been divided for, so its 12 is not the 0.12 of 12%.
	return strings.ReplaceAll(strings.TrimFunc(shown.String(), func(r rune) bool { return !isUnit(r) }), "%", "percent")
}
