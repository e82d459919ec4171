package query

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"modernc.org/sqlite"
)

// registerCase replaces LIKE, lower and upper. SQLite's own know A to Z only, so 'москва%' would miss Москва.
func registerCase() error {
	mapping := func(change func(string) string) func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		return func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			if args[0] == nil {
				return args[0], nil
			}
			return change(asText(args[0])), nil
		}
	}
	// A statement seldom has more patterns than this, unless it takes them from a column.
	const maxPatterns = 1000
	patterns := map[string]*regexp.Regexp{}
	like := func(_ *sqlite.FunctionContext, args []driver.Value) (result driver.Value, err error) {
		if args[0] == nil || args[1] == nil {
			return result, nil
		}
		pattern := asText(args[0])
		if patterns[pattern] == nil {
			if len(patterns) == maxPatterns {
				clear(patterns)
			}
			compiled, err := regexp.Compile("(?is)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(pattern)) + "$")
			if err != nil {
				return nil, errors.New("a pattern of LIKE is too long, or is not text")
			}
			patterns[strings.Clone(pattern)] = compiled
		}
		return patterns[pattern].MatchString(asText(args[1])), nil
	}
	return errors.Join(
		sqlite.RegisterDeterministicScalarFunction("lower", 1, mapping(strings.ToLower)),
		sqlite.RegisterDeterministicScalarFunction("upper", 1, mapping(strings.ToUpper)),
		sqlite.RegisterDeterministicScalarFunction("like", 2, like))
}

func asText(value driver.Value) string {
	switch value := value.(type) {
	case []byte:
		return string(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
