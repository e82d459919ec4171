package formula

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The words that a typed number, date or time may hold.
var (
	monthStarts    = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")
	wordsInNumbers = strings.Fields("e a p am pm 年 月 日 时 分 秒")
)

func conditionalFunctions() map[string]function {
	return map[string]function{
		"SUMIF": overMatches(sum), "AVERAGEIF": overMatches(mean),
		"SUMIFS": overAllMatches(sum), "AVERAGEIFS": overAllMatches(mean), //nolint:misspell // a function's name
		"MINIFS": overAllMatches(least), "MAXIFS": overAllMatches(greatest),
		"COUNTIF":    giving("rv", countMatches),
		"COUNTIFS":   giving("rv*rv", countMatches),
		"COUNTBLANK": giving("r", func(c *call) Value { c.args = append(c.args, operand{value: text("")}); return countMatches(c) }),
	}
}

// resized gives a reference the size of another, as SUMIF does to the range that it adds up.
func resized(o operand, size Ref) operand {
	if o.area == nil {
		return o
	}
	return o.part(Ref{}, size)
}

func overMatches(statistic func([]float64) Value) function {
	return giving("rv|r", func(c *call) Value {
		target := c.block(0)
		if c.given(2) {
			target = resized(c.block(2), target.size())
		}
		numbers, _ := c.matches(target, c.args[:2])
		return statistic(numbers)
	})
}

func overAllMatches(statistic func([]float64) Value) function {
	return giving("rrv*rv", func(c *call) Value {
		numbers, _ := c.matches(c.block(0), c.args[1:])
		return statistic(numbers)
	})
}

func countMatches(c *call) Value {
	_, count := c.matches(operand{array: &Array{Size: c.block(0).size()}}, c.args)
	return whole(count)
}

// matches counts the places that meet all conditions, each a range and a criterion, and returns the target's numbers there.
func (c *call) matches(target operand, conditions []operand) (numbers []float64, count int) {
	values := c.values(target)
	stored := values.Stored
	var ranges []*Array
	var criteria []criterion
	for i := 0; i < len(conditions); i += 2 {
		if c.check(conditions[i].value); conditions[i].area == nil || conditions[i+1].value.Kind == Unknown || target.isValue() {
			c.check(unknown)
			return nil, 0
		} else if conditions[i].size() != values.Size {
			c.check(badValue)
			return nil, 0
		}
		a := c.values(conditions[i])
		ranges, criteria, stored = append(ranges, a), append(criteria, newCriterion(conditions[i+1].value)), stored.atLeast(a.Stored)
	}
	visit := func(row, column, times int) {
		certain := true
		for i, a := range ranges {
			met, known := criteria[i].meets(a.at(row, column))
			if certain = certain && known; known && !met {
				return
			}
		}
		if count += times; !certain {
			c.check(unknown)
		} else if v := c.check(values.at(row, column)); v.Kind == Number {
			numbers = append(numbers, v.Number)
		}
	}
	for i := range stored.count() {
		visit(i/stored.Column, i%stored.Column, 1)
	}
	if rest := values.Size.count() - stored.count(); rest > 0 {
		visit(values.Size.Row-1, values.Size.Column-1, rest)
	}
	return numbers, count
}

// criterion is one such as 5, "North", "N*" or ">=10".
type criterion struct {
	// operator is empty for a plain value.
	operator string
	wanted   Value
	pattern  *regexp.Regexp
}

func newCriterion(given Value) (c criterion) {
	if c.wanted = given; given.Kind == Empty {
		c.wanted = number(0)
	}
	if given.Kind != Text {
		return c
	}
	for _, operator := range []string{"<=", ">=", "<>", "<", ">", "="} {
		if rest, found := strings.CutPrefix(given.Text, operator); found {
			c.operator, c.wanted.Text = operator, rest
			break
		}
	}
	switch n, word := c.wanted.asNumber(), strings.ToUpper(c.wanted.Text); {
	case n.Kind == Number:
		c.wanted = n
	case word == "TRUE" || word == "FALSE":
		c.wanted = boolean(word == "TRUE")
	case mayBeFigure(word) || strings.HasPrefix(word, "#"):
		c.wanted.Kind = Unknown
	default:
		c.pattern = wildcards(c.wanted.Text, true)
	}
	return c
}

// mayBeFigure reports whether some locale may read a text as a number, a date or a time.
func mayBeFigure(text string) bool {
	if !strings.ContainsFunc(text, unicode.IsDigit) || strings.ContainsAny(text, "*?") {
		return false
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		isMonth := len(word) >= 3 && slices.Contains(monthStarts, word[:3])
		if !isMonth && (!slices.Contains(wordsInNumbers, word) || strings.HasPrefix(strings.ToLower(text), word)) {
			return false
		}
	}
	return true
}

// meets reports whether a value meets the criterion, and whether that can be told.
func (c criterion) meets(v Value) (met, known bool) {
	switch {
	case v.Kind == Unknown:
		return false, false
	case c.operator == "" || c.operator == "=":
		return c.equals(v)
	case c.operator == "<>" && c.wanted.Kind == Number && v.Kind == Text:
		return true, true // here alone, "5" is not 5
	case c.operator == "<>":
		met, known = c.equals(v)
		return !met, known
	case c.wanted.Kind == Unknown || c.wanted.Kind == Text && c.wanted.Text == "":
		return false, false
	case v.Kind != c.wanted.Kind:
		return false, true
	}
	outcome := compare(c.operator, v, c.wanted)
	return outcome.Number != 0, outcome.Kind == Bool
}

func (c criterion) equals(v Value) (met, known bool) {
	switch {
	case c.wanted.Kind == Unknown:
		same := v.Kind == Text && strings.EqualFold(v.Text, c.wanted.Text)
		return same, same || v.Kind == Empty || v.Kind == Text && !mayBeFigure(v.Text)
	case c.wanted.Kind == Text && c.wanted.Text == "":
		return v.Kind == Empty || c.operator == "" && v.Kind == Text && v.Text == "", true
	case c.wanted.Kind == Number && v.Kind == Text:
		n := v.asNumber()
		return equal(n, c.wanted), n.Kind != Unknown || !mayBeFigure(v.Text)
	case c.pattern != nil:
		return v.Kind == Text && c.pattern.MatchString(v.Text), true
	}
	return equal(v, c.wanted), true
}

// wildcards returns the pattern of a text with *, ? or ~, which is to match another entirely or in part. Other texts give nil.
func wildcards(text string, entirely bool) *regexp.Regexp {
	if !strings.ContainsAny(text, "*?~") {
		return nil
	}
	var pattern strings.Builder
	escaped := false
	for _, r := range text {
		switch {
		case !escaped && r == '*':
			pattern.WriteString(".*")
		case !escaped && r == '?':
			pattern.WriteString(".")
		case escaped || r != '~':
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = !escaped && r == '~'
	}
	if entirely {
		return regexp.MustCompile("(?is)^" + pattern.String() + "$")
	}
	return regexp.MustCompile("(?is)" + pattern.String())
}
