package formula

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func textFunctions() map[string]function {
	return map[string]function{
		"UPPER":       mapping(strings.ToUpper),
		"LOWER":       mapping(strings.ToLower),
		"PROPER":      mapping(capitalised),
		"TRIM":        mapping(trimmed),
		"CLEAN":       mapping(printable),
		"LEN":         giving("v", func(c *call) Value { return whole(len(c.letters(0))) }),
		"LEFT":        giving("v|v", func(c *call) Value { return excerpt(c.letters(0), 1, c.wholeOr(1, 1)) }),
		"MID":         giving("vvv", func(c *call) Value { return excerpt(c.letters(0), c.whole(1), c.whole(2)) }),
		"RIGHT":       giving("v|v", right),
		"EXACT":       giving("vv", func(c *call) Value { return boolean(c.text(0) == c.text(1)) }),
		"CONCATENATE": giving("v*v", func(c *call) Value { return c.join(c.args, "", true) }),
		"CONCAT":      giving("r*r", func(c *call) Value { return c.join(c.args, "", true) }),
		"TEXTJOIN":    giving("ssr*r", func(c *call) Value { return c.join(c.args[2:], c.text(0), c.flag(1)) }),
		"FIND":        giving("vv|v", func(c *call) Value { return c.search(false) }),
		"SEARCH":      giving("vv|v", func(c *call) Value { return c.search(true) }),
		"SUBSTITUTE":  giving("vvv|v", substitute),
		"REPLACE":     giving("vvvv", replace),
		"REPT":        giving("vv", repeat),
		"TEXTBEFORE":  giving("vs", func(c *call) Value { before, _ := c.cut(); return text(before) }),
		"TEXTAFTER":   giving("vs", func(c *call) Value { _, after := c.cut(); return text(after) }),
		"VALUE":       giving("v", func(c *call) Value { return c.strict().arg(0).asNumber() }),
		"CHAR":        giving("v", character),
		"CODE":        giving("v", code),
		"TEXT":        giving("vv", display),
	}
}

func mapping(change func(string) string) function {
	return giving("v", func(c *call) Value { return text(change(c.text(0))) })
}

// letters returns a text's characters. Versions of Excel count an emoji as one or as two, so that gives Unknown.
func (c *call) letters(i int) []rune {
	letters := []rune(c.text(i))
	if slices.ContainsFunc(letters, func(r rune) bool { return r > 0xFFFF }) {
		c.check(unknown)
	}
	return letters
}

func capitalised(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		follows := inWord
		if inWord = unicode.IsLetter(r); follows {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

func trimmed(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == ' ' }), " ")
}

func printable(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r < ' ' }), "")
}

func excerpt(letters []rune, start, count int) Value {
	if start < 1 || count < 0 {
		return badValue
	}
	letters = letters[min(start-1, len(letters)):]
	return text(string(letters[:min(count, len(letters))]))
}

func right(c *call) Value {
	letters, count := c.letters(0), c.wholeOr(1, 1)
	return excerpt(letters, max(len(letters)-count, 0)+1, count)
}

func (c *call) join(args []operand, separator string, skipEmpty bool) Value {
	var parts []string
	length := 0
	for _, arg := range args {
		for _, v := range c.list(arg, !skipEmpty) {
			if part := c.check(v.asText()).Text; part != "" || !skipEmpty {
				parts, length = append(parts, part), length+len(part)+len(separator)
			}
		}
	}
	if length > maxText {
		return unknown
	}
	return text(strings.Join(parts, separator))
}

// search is FIND or, with any letter case and wildcards, SEARCH.
func (c *call) search(loosely bool) Value {
	wanted, letters, start := c.text(0), c.letters(1), c.wholeOr(2, 1)
	if start < 1 || start > len(letters)+1 {
		return badValue
	} else if wanted == "" && start > len(letters) {
		return unknown
	}
	rest := string(letters[start-1:])
	var pattern *regexp.Regexp
	if loosely {
		pattern, wanted, rest = wildcards(wanted, false), strings.ToLower(wanted), strings.ToLower(rest)
	}
	at := strings.Index(rest, wanted)
	if pattern != nil {
		at = append(pattern.FindStringIndex(rest), notFound)[0]
	}
	if at == notFound {
		return badValue
	}
	return whole(start + utf8.RuneCountInString(rest[:at]))
}

func substitute(c *call) Value {
	s, old, replacement, which := c.text(0), c.text(1), c.text(2), c.wholeOr(3, 1)
	switch count := strings.Count(s, old); {
	case which < 1:
		return badValue
	case old == "" || which > count:
		return text(s)
	case count*len(replacement) > maxText:
		return unknown
	case len(c.args) == 3:
		return text(strings.ReplaceAll(s, old, replacement))
	}
	parts := strings.SplitN(s, old, which+1)
	return text(strings.Join(parts[:which], old) + replacement + parts[which])
}

func replace(c *call) Value {
	letters, start, count, replacement := c.letters(0), c.whole(1), c.whole(2), c.text(3)
	if start < 1 || count < 0 {
		return badValue
	}
	return text(excerpt(letters, 1, start-1).Text + replacement + excerpt(letters, start+count, len(letters)).Text)
}

func repeat(c *call) Value {
	s, count := c.text(0), c.whole(1)
	if c.number(1) < 0 {
		return badValue
	} else if count*len(s) > maxText {
		return unknown
	}
	return text(strings.Repeat(s, count))
}

func (c *call) cut() (before, after string) {
	before, after, found := strings.Cut(c.text(0), c.text(1))
	if !found {
		c.check(notAvailable)
	}
	return before, after
}

// character and code know only ASCII, since the rest depends on the reader's system.
func character(c *call) Value {
	if n := c.whole(0); n > 0 && n < utf8.RuneSelf {
		return text(string(rune(n)))
	}
	return unknown
}

func code(c *call) Value {
	if s := c.text(0); s == "" {
		return badValue
	} else if s[0] < utf8.RuneSelf {
		return whole(int(s[0]))
	}
	return unknown
}
