package formula

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type tokenKind int

// The kinds of token, in the order of the groups of tokenPattern.
const (
	spaceToken tokenKind = iota
	textToken
	errorToken
	sheetToken
	functionToken
	rangeToken // whole columns or rows
	numberToken
	tableToken
	nameToken
	symbolToken
	cellToken
)

type token struct {
	kind tokenKind
	text string
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	const name = `[\pL_\\$][\pL\pN_.$\\]*`
	return regexp.MustCompile(`^(?:(\s+)|("(?:[^"]|"")*")|(#N/A|#[A-Z/0_]+[!?]?)|('(?:[^']|'')+'!|(?:\[\d+\])?(?:[\pL\pN_.]+:)?[\pL\pN_.]*!)|(` + name + `\()` +
		`|(\$?[A-Za-z]{1,3}:\$?[A-Za-z]{1,3}\b|\$?\d+:\$?\d+)|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)` +
		`|((?:` + name + `)?\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]'])*\])*\])|(` + name + `)|(<=|>=|<>|(?s:.)))`)
})

// lex never fails: the tokens' texts add up to the formula.
func lex(formula string) (tokens []token) {
	for formula != "" {
		next := firstToken(formula)
		tokens, formula = append(tokens, next), formula[len(next.text):]
	}
	return tokens
}

func firstToken(formula string) token {
	// Most tokens are symbols and cells, which are found without the slow pattern.
	end := strings.IndexAny(formula, "(),+-*/^&=:")
	if end == 0 {
		return token{symbolToken, formula[:1]}
	} else if end < 0 {
		end = len(formula)
	}
	if _, isCell := ParseRef(formula[:end]); isCell && !strings.HasPrefix(formula[end:], "(") {
		return token{cellToken, formula[:end]}
	}
	groups := tokenPattern().FindStringSubmatch(formula)
	next := token{tokenKind(slices.Index(groups[1:], groups[0])), groups[0]}
	if _, isCell := ParseRef(next.text); isCell && next.kind == nameToken {
		next.kind = cellToken
	}
	return next
}

// Mover returns a function that gives the formula as it reads when copied by some rows and columns.
func Mover(formula string) func(by Ref) string {
	tokens := lex(formula)
	return func(by Ref) string {
		var moved strings.Builder
		for _, t := range tokens {
			if t.kind == cellToken || t.kind == rangeToken {
				ends := strings.Split(t.text, ":")
				for i, end := range ends {
					if a, ok := parseAnchor(end); ok {
						ends[i] = a.shifted(by)
					}
				}
				t.text = strings.Join(ends, ":")
			}
			moved.WriteString(t.text)
		}
		return moved.String()
	}
}

// laterFunctions came after Excel 2007, and are stored with a prefix.
const laterFunctions = " CONCAT DAYS IFNA IFS ISOWEEKNUM MAXIFS MINIFS MODE.SNGL NUMBERVALUE PERCENTILE.EXC PERCENTILE.INC QUARTILE.EXC QUARTILE.INC " +
	"RANK.AVG RANK.EQ STDEV.P STDEV.S SWITCH TEXTAFTER TEXTBEFORE TEXTJOIN VAR.P VAR.S XLOOKUP XMATCH XOR CEILING.MATH FLOOR.MATH " +
	"UNIQUE UNICHAR UNICODE FORECAST.LINEAR ISFORMULA SEQUENCE SORTBY TEXTSPLIT NORM.DIST NORM.INV NORM.S.DIST NORM.S.INV "

// Stored turns a formula as a person types it into the form that a file holds.
// It refuses one that would make Excel ask to repair the file.
func Stored(typed string) (string, error) {
	var stored strings.Builder
	for _, t := range lex(strings.TrimPrefix(strings.TrimSpace(typed), "=")) {
		if t.kind == functionToken || t.kind == cellToken || t.kind == rangeToken {
			t.text = strings.ToUpper(t.text)
		}
		if t.text == "LET(" || t.text == "LAMBDA(" {
			return "", errors.New("LET and LAMBDA cannot be written here: spell the formula out")
		}
		if name := strings.TrimPrefix(t.text, "_XLFN."); t.kind == functionToken && strings.Contains(laterFunctions, " "+strings.TrimSuffix(name, "(")+" ") {
			t.text = "_xlfn." + name
		} else if name = strings.TrimPrefix(name, "_XLWS."); t.kind == functionToken && (name == "FILTER(" || name == "SORT(") {
			t.text = "_xlfn._xlws." + name
		} else if t.kind == tableToken {
			t.text = storedColumns(t.text)
		}
		stored.WriteString(t.text)
	}
	expr, err := Parse(stored.String())
	if err != nil {
		return "", err
	}
	return stored.String(), expr.checkArguments()
}
