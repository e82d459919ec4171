package query

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"skillgate/internal/text/lazyregexp"
)

var errNotSelect = errors.New("sql is read-only, and must be one SELECT statement: use office_write_sheet to change a workbook")

// tokenPattern matches SQLite's comments, its four kinds of quotes, a word, or any other character.
var tokenPattern = lazyregexp.New(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|\x60(?:[^\x60]|\x60\x60)*\x60|\[[^\]]*\]|[\w$\x{80}-\x{10FFFF}]+|\S`)

// statement is one SELECT, with what it may refer to.
type statement struct {
	text string
	// names holds its words and quoted texts, in lower case.
	names map[string]bool
	// uses says what it does with the values of each name, and texts which 'texts' it compares them with.
	uses  map[string]use
	texts map[string][]string
	// sought holds the names that stand where equal values may be looked for.
	sought map[string]bool
	// hasStar says that it may select all of a table's columns.
	hasStar bool
	// computes says that it does more than list rows.
	computes bool
}

// use is a set of things that are done with a column.
type use uint8

const (
	summed     use = 1 << iota // added up, or computed with
	multiplied                 // a factor beside another name
	ranked                     // averaged, compared or sorted
	converted                  // cast, and then added up or ranked
	tested                     // taken for true or false
	dated                      // handed to a function of dates as it is
	clocked                    // handed to one that gives its day or its hour
)

func parseStatement(sql string) (statement, error) {
	s := statement{text: sql, names: map[string]bool{}, uses: map[string]use{}, texts: map[string][]string{}, sought: map[string]bool{}}
	var tokens []string
	previous, subject, divisions := "", "", []int(nil)
	for _, place := range tokenPattern().FindAllStringIndex(sql, -1) {
		token := strings.ToLower(sql[place[0]:place[1]])
		switch {
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"):
			continue
		case previous == "" && !slices.Contains([]string{"select", "with", "values"}, token), previous == ";" && token != ";":
			return s, errNotSelect
		case token == ";" && previous != ";":
			s.text = sql[:place[0]]
		case token == "*" && slices.Contains([]string{"select", "distinct", ",", "."}, previous):
			s.hasStar, previous = true, token
			continue
		default:
			s.names[unquoted(token)] = true
		}
		if token[0] == '\'' {
			s.texts[subject] = append(s.texts[subject], unquoted(sql[place[0]:place[1]]))
		} else if isCall := token == "date" && strings.HasPrefix(strings.TrimSpace(sql[place[1]:]), "("); !isCall && !slices.Contains(comparing, token) {
			subject = unquoted(token)
		}
		if token == "/" {
			divisions = append(divisions, place[0])
		}
		s.computes = s.computes || token == "(" || token == "order"
		tokens, previous = append(tokens, token), token
	}
	if previous == "" {
		return s, errNotSelect
	}
	s.text = withFractions(s.text, divisions)
	s.findUses(tokens)
	return s, nil
}

// asReal goes before each "/", since SQLite would make 7 / 2 be 3.
const asReal = "*1e0"

func withFractions(sql string, divisions []int) string {
	var text strings.Builder
	from := 0
	for _, at := range divisions {
		text.WriteString(sql[from:at] + asReal)
		from = at
	}
	return text.String() + sql[from:]
}

var (
	// transparent are the functions that pass a value on to the one around them, and the words that a bare bracket may follow.
	transparent = strings.Fields("( + - * / coalesce ifnull nullif iif round abs then else")
	arithmetic  = strings.Fields("+ - * /")
	// matching are the words beside which a name is only tested for a value.
	matching = strings.Fields("= ! is in like glob not when")
	// comparing are the words that may stand between a name and the texts that it is compared with.
	comparing = strings.Fields("= ! < > ( ) , is in like not between and when")
	// picking are the functions that return a date or a text as they got it.
	picking = strings.Fields("min max date")
	// adding are the functions that add their values up.
	adding = strings.Fields("sum total avg")
	// clocking are the functions that give a date's day or hour, and dating all that take a date.
	clocking = strings.Fields("date time datetime strftime")
	dating   = append(strings.Fields("julianday unixepoch"), clocking...)
	// merging are the words that may compare a column which the statement only selects.
	merging = strings.Fields("distinct group natural union intersect except")
	// A condition stands between one of conditionStarts and one of conditionEnds.
	conditionStarts = strings.Fields("where and or not having")
	conditionEnds   = append(strings.Fields("and or then ) group order limit ;"), "")
	// ranking are the functions that need values of one kind.
	ranking = strings.Fields("avg min max median date strftime julianday")
)

// findUses notes what is done with each name, by the tokens beside it and the function around it.
func (s *statement) findUses(tokens []string) {
	tokens = slices.Concat([]string{"", "", ""}, tokens, []string{"", ""})
	functions, sorting := []string{""}, false
	var renamings, extremes [][2]string
	for i := 3; i < len(tokens)-2; i++ {
		token, before, after, function := tokens[i], tokens[i-1], tokens[i+1], functions[len(functions)-1]
		at := i - 1 // of before
		if before == "." {
			at, before = i-3, tokens[i-3]
		}
		unequal := after+tokens[i+2] == "<>" || tokens[i-2]+before == "<>"
		if isName(token) || strings.HasPrefix(token, "[") {
			if isTested(before, tokens[i+1:]) && tokens[i-3] != "between" {
				s.uses[unquoted(token)] |= tested
			}
			if (before == "(" || before == ",") && (after == ")" || after == ",") {
				callIsArgument := (before == "," || slices.Contains([]string{"(", ","}, tokens[at-2])) && (after == "," || slices.Contains([]string{")", ",", "over", "filter"}, tokens[i+2]))
				s.uses[unquoted(token)] |= useAsDate(functions, callIsArgument)
			}
			isListed := len(functions) == 1 && slices.Contains([]string{"select", "by", ","}, before) &&
				(sorting || (after == "," || after == "from") && !s.mentionsAny(merging...))
			isExtreme := (function == "min" || function == "max") && before == "(" && after == ")" && !isEquated(tokens[at-2], tokens[i+2:])
			if isBounded := slices.Contains([]string{"<", ">"}, after) && !unequal; !isListed && !isExtreme && !isBounded {
				s.sought[unquoted(token)] = true
			} else if alias := slices.IndexFunc(tokens[i+2:], func(word string) bool { return word != "as" }); isExtreme && isName(tokens[i+2+alias]) {
				extremes = append(extremes, [2]string{unquoted(token), tokens[i+2+alias]})
			}
		}
		switch {
		case token == "(" && slices.Contains(transparent, before):
			functions = append(functions, function)
		case token == "(":
			functions = append(functions, before)
		case token == ")":
			functions, sorting = functions[:max(len(functions)-1, 1)], false
		case token == "order":
			sorting = true
		case token[0] == '\'' || after == "(" || after == "." || unequal || slices.Contains(matching, after):
		case slices.Contains([]string{"<", ">", "between"}, after) || before == "<" || before == ">":
			s.uses[unquoted(token)] |= ranked
		case slices.Contains(matching, before):
		default:
			name := unquoted(token)
			if slices.Contains([]string{"select", "distinct", ","}, before) && after != "," && after != "" {
				if after == "as" {
					after = cmp.Or(tokens[i+2], after)
				}
				renamings = append(renamings, [2]string{name, unquoted(after)})
			}
			if before == "*" && isName(tokens[at-1]) || after == "*" && isName(tokens[i+2]) {
				s.uses[name] |= multiplied
				continue
			}
			if before == "(" && after == ")" && slices.Contains(picking, tokens[at-1]) { // max(Day) - min(Day) subtracts texts
				before, after = tokens[at-2], tokens[i+2]
			}
			if slices.Contains(adding, function) || slices.Contains(arithmetic, before) || slices.Contains(arithmetic, after) {
				s.uses[name] |= summed
			}
			if sorting || slices.Contains(ranking, function) {
				s.uses[name] |= ranked
			}
			if outer := functions[max(len(functions)-2, 0)]; function == "cast" && (slices.Contains(adding, outer) || slices.Contains(ranking, outer)) {
				s.uses[name] |= converted
			}
		}
	}
	// An extreme may be compared under its new name.
	for _, names := range extremes {
		for i := 3; i < len(tokens)-2; i++ {
			if tokens[i] == names[1] && isEquated(tokens[i-1], tokens[i+1:]) {
				s.sought[names[0]] = true
			}
		}
	}
	// What is done with a column's new name is done with the column.
	for _, names := range renamings {
		if old, alias := names[0], names[1]; !slices.Contains([]string{")", "from", "|"}, alias) {
			s.uses[old] |= s.uses[alias]
			if len(s.texts[old]) == 0 {
				s.texts[old] = s.texts[alias]
			}
		}
	}
}

// useAsDate says how the functions around an argument, innermost last, take it for a date. min and max pass it on as it is,
// if their call is a whole argument.
func useAsDate(functions []string, callIsArgument bool) use {
	function := functions[len(functions)-1]
	if callIsArgument && (function == "min" || function == "max") {
		function = functions[max(len(functions)-2, 0)]
	}
	switch {
	case slices.Contains(clocking, function):
		return dated | clocked
	case slices.Contains(dating, function):
		return dated
	}
	return 0
}

// isEquated reports whether a value is tested for equality, or stands on the right of any comparison, as in min(id) < max(id).
// At least two tokens follow it.
func isEquated(before string, following []string) bool {
	return slices.Contains([]string{"=", "<", ">"}, before) || slices.Contains(matching, following[0]) || following[0]+following[1] == "<>"
}

// isTested reports whether a name is a condition by itself, or is compared with a truth value. At least two tokens follow it.
func isTested(before string, following []string) bool {
	if following[0] == "=" || following[0] == "is" {
		return slices.Contains([]string{"true", "false", "0", "1"}, following[1])
	}
	return slices.Contains(conditionStarts, before) && slices.Contains(conditionEnds, following[0])
}

// isName tells a word or a quoted name from a number or a sign.
func isName(token string) bool { return token != "" && (token[0] >= 'A' || token[0] == '"') }

func unquoted(token string) string {
	quote := token[:1]
	if len(token) < 2 || !strings.ContainsAny(quote, "'\"`[") {
		return token
	}
	if quote == "[" {
		return token[1 : len(token)-1]
	}
	return strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
}

func (s statement) mentions(name string) bool { return s.names[strings.ToLower(name)] }

func (s statement) mentionsAny(names ...string) bool { return slices.ContainsFunc(names, s.mentions) }

// tellsApart reports whether it may look for equal values in a column, and does not compute with them.
func (s statement) tellsApart(column string) bool {
	switch name := strings.ToLower(column); {
	case s.uses[name]&(summed|multiplied) != 0:
		return false
	case s.sought[name]:
		return s.mentionsAny(merging...) || s.mentionsAny("partition", "join", "=", "in", "like", "glob")
	}
	return s.hasStar && s.mentionsAny("distinct", "natural", "intersect", "except")
}

// mayRead reports whether it names a source, or one of several tables in it.
func (s statement) mayRead(source string) bool {
	for name := range s.names {
		if strings.HasPrefix(name, strings.ToLower(source)+partInfix) {
			return true
		}
	}
	return s.mentions(source)
}
