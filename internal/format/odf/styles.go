package odf

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/flow"
	"skillgate/internal/format/ooxml"
)

// The families of the styles that state none.
const (
	listFamily, numberFamily, pageFamily, fontFamily = "list", "number", "page", "font"
	outlineStyle                                     = "outline style"
)

type styleKey struct{ family, name string }

// styles are a file's styles, of all kinds.
type styles map[styleKey]*ooxml.Node

func (s styles) add(parent *ooxml.Node) {
	for _, node := range children(parent) {
		switch name := node.Attr("name"); {
		case node.Name == "styles" || node.Name == "automatic-styles" || node.Name == "font-face-decls":
			s.add(node)
		case node.Name == "font-face":
			s[styleKey{fontFamily, name}] = node
		case node.Name == "master-styles":
			for _, page := range node.All("master-page") {
				s[styleKey{pageFamily, page.Attr("name")}] = page
			}
		case node.Name == "style":
			s[styleKey{node.Attr("family"), name}] = node
		case node.Name == "list-style":
			s[styleKey{listFamily, name}] = node
		case node.Name == "outline-style":
			s[styleKey{listFamily, outlineStyle}] = node
		case strings.HasSuffix(node.Name, "-style") && name != "":
			s[styleKey{numberFamily, name}] = node
		}
	}
}

// property returns an attribute of a style or of its nearest parent that has it.
// It is looked for in the child that group names, or else in the style itself.
func (s styles) property(family, name, group, attribute string) string {
	for depth := 0; name != "" && depth < maxDepth; depth++ {
		style := s[styleKey{family, name}]
		holder := style
		if group != "" {
			holder = style.Child(group)
		}
		if value := holder.Attr(attribute); value != "" {
			return value
		}
		name = style.Attr("parent-style-name")
	}
	return ""
}

// applied returns a text's style with a named one on top.
func (s styles) applied(style flow.Style, family, name string) flow.Style {
	of := func(attribute string) string { return s.property(family, name, "text-properties", attribute) }
	if position, _, _ := strings.Cut(of("text-position"), " "); position != "" {
		percent, _ := strconv.ParseFloat(strings.TrimSuffix(position, "%"), 64) // a word is 0
		style.Raised, style.Lowered = position == "super" || percent > 0, position == "sub" || percent < 0
	}
	if line := cmp.Or(of("text-line-through-style"), of("text-line-through-type")); line != "" {
		style.Struck = line != "none"
	}
	// A font's name is its own within the file, such as Symbol2.
	font := of("font-name")
	font = cmp.Or(strings.Trim(s[styleKey{fontFamily, font}].Attr("font-family"), `'"`), font)
	style.Font, style.Hidden = cmp.Or(font, style.Font), style.Hidden || of("display") == "none"
	return style
}

// cellFormat words a cell style's number format as Excel does, as far as it changes what a number means. shown is the cell's text.
func (s styles) cellFormat(cellStyle, shown string) cells.Format {
	format := s[styleKey{numberFamily, s.property("table-cell", cellStyle, "", "data-style-name")}]
	code := formatCode(format, shown)
	// A format with sections maps first to that of positive numbers.
	if positive := s[styleKey{numberFamily, format.Child("map").Attr("apply-style-name")}]; positive != nil {
		code = formatCode(positive, shown) + ";" + code
		if !strings.Contains(code, `"`) { // an id's zeros count only by themselves
			code, _, _ = strings.Cut(code, ";")
		}
	}
	bold := s.property("table-cell", cellStyle, "text-properties", "font-weight") == "bold"
	return cells.Format{Code: code, Bold: bold, Struck: s.applied(flow.Style{}, "table-cell", cellStyle).Struck}
}

func formatCode(format *ooxml.Node, shown string) string {
	const mostDigits = 30
	if format.Child("hours") != nil || format.Child("minutes") != nil {
		return map[bool]string{false: clockCode, true: durationCode}[format.Attr("truncate-on-overflow") == "false"]
	}
	var code strings.Builder
	for _, part := range children(format) {
		switch text := ownText(part); part.Name {
		case "number", "scientific-number", "fraction":
			if part.Attr("grouping") == "true" {
				code.WriteString("#,##")
			}
			code.WriteString(strings.Repeat("0", min(max(part.Int("min-integer-digits"), 1), mostDigits)))
			if part.Int("decimal-places") > 0 || part.Attr("decimal-places") == "" || part.Name != "number" {
				code.WriteString(".0#")
			}
			if part.Attr("display-factor") != "" {
				code.WriteString(",")
			}
		case "text", "currency-symbol":
			if text == "" && part.Name != "text" { // it is that of the writer's locale
				text = cmp.Or(strings.FieldsFunc(shown, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.Is(unicode.Sc, r) })...)
			}
			code.WriteString(`"` + strings.ReplaceAll(text, `"`, "") + `"`)
		}
	}
	return code.String()
}

// counters are the last numbers of a list's levels.
type counters [10]int

// next counts an item at a depth, from 0, and returns its marker: "-" or a number.
func (c *counters) next(style *ooxml.Node, depth, start int) string {
	var levels [len(c)]*ooxml.Node
	for _, level := range children(style) {
		if number := level.Int("level"); number >= 1 && number <= len(levels) {
			levels[number-1] = level
		}
	}
	depth = min(depth, len(c)-1)
	level := levels[depth]
	if c[depth] == 0 {
		start = cmp.Or(start, level.Int("start-value"))
	}
	c[depth] = cmp.Or(start, c[depth]+1)
	clear(c[depth+1:])
	if level.Attr("num-format") == "" {
		return "-"
	}
	var numbers []string
	for i := max(depth+1-max(level.Int("display-levels"), 1), 0); i <= depth; i++ {
		numbers = append(numbers, flow.Spell(max(c[i], 1), numberFormats[levels[i].Attr("num-format")]))
	}
	return level.Attr("num-prefix") + strings.Join(numbers, ".") + level.Attr("num-suffix")
}

var numberFormats = map[string]string{"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "一, 二, 三, ...": "chineseCounting"}
