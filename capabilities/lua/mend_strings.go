package lua

import (
	"fmt"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/pm"

	"skillgate/internal/text/lazyregexp"
)

// byteCodes gives one code, not all, when no position is named.
func byteCodes(state *glua.LState, original glua.LGFunction) int {
	if state.GetTop() == 1 {
		state.Push(glua.LNumber(1))
	}
	return original(state)
}

// shiftLetters changes the case of ASCII letters, and keeps every other byte.
func shiftLetters(from, to byte) mend {
	return func(state *glua.LState, _ glua.LGFunction) int {
		text := []byte(state.CheckString(1))
		for i, letter := range text {
			if letter-from < 26 {
				text[i] = letter - from + to
			}
		}
		return give(state, glua.LString(text))
	}
}

var directive = lazyregexp.New(`%[-+ #0-9.]*.?`)

// format converts or refuses each argument, where the original prints Go's complaints.
func format(state *glua.LState, _ glua.LGFunction) int {
	n := 1
	return give(state, glua.LString(directive().ReplaceAllStringFunc(state.CheckString(1), func(spec string) string {
		if spec == "%%" {
			return "%"
		}
		n++
		flags, verb := spec[:len(spec)-1], spec[len(spec)-1]
		switch verb {
		case 'd', 'i', 'u':
			return fmt.Sprintf(flags+"d", int64(checkNumber(state, n)))
		case 'o', 'x', 'X':
			return fmt.Sprintf(spec, uint64(int64(checkNumber(state, n))))
		case 'c':
			return string([]byte{byte(checkNumber(state, n))})
		case 'e', 'E', 'f', 'g', 'G':
			if !strings.Contains(flags, ".") {
				flags += ".6"
			}
			return fmt.Sprintf(flags+string(verb), float64(checkNumber(state, n)))
		case 's', 'q':
			return fmt.Sprintf(spec, state.ToStringMeta(state.CheckAny(n)).String())
		}
		state.RaiseError("invalid option '%s' to 'format': write %%%% for a percent sign", spec)
		return ""
	})))
}

// checkPattern returns the second argument with the dash of a set like [%w-_]
// escaped, which the matcher takes for a range. It refuses %f, which that takes for f.
func checkPattern(state *glua.LState) string {
	pattern, inSet := state.CheckString(2), false
	for i := 0; i < len(pattern)-1; i++ {
		switch pattern[i] {
		case '[', ']':
			inSet = pattern[i] == '['
		case '%':
			if i++; pattern[i] == 'f' && !inSet {
				state.RaiseError("the frontier pattern %s is not supported", "%f")
			}
			if inSet && strings.HasPrefix(pattern[i+1:], "-") {
				pattern = pattern[:i+1] + "%" + pattern[i+1:]
			}
		}
	}
	return pattern
}

// search implements string.find and string.match. Without a match it returns one nil.
func search(state *glua.LState, original glua.LGFunction) int {
	if plain := state.ToBool(4); !plain {
		state.Replace(2, glua.LString(checkPattern(state)))
	}
	return max(original(state), 1)
}

func findAll(state *glua.LState, text string, limit int) []*pm.MatchData {
	found, err := pm.Find(checkPattern(state), []byte(text), 0, limit)
	if err != nil {
		state.RaiseError("%s", err)
	}
	return found
}

// captures returns what a match captured, or else all of it.
func captures(text string, match *pm.MatchData) (values []glua.LValue) {
	for i := min(2, match.CaptureLength()-2); i < match.CaptureLength(); i += 2 {
		if match.IsPosCapture(i) {
			values = append(values, glua.LNumber(match.Capture(i)))
		} else {
			values = append(values, glua.LString(text[match.Capture(i):match.Capture(i+1)]))
		}
	}
	return values
}

// matches returns an iterator that also works outside a for loop.
func matches(state *glua.LState, _ glua.LGFunction) int {
	text := state.CheckString(1)
	found := findAll(state, text, -1)
	return give(state, state.NewFunction(func(state *glua.LState) int {
		if len(found) == 0 {
			return give(state, glua.LNil)
		}
		match := found[0]
		found = found[1:]
		return give(state, captures(text, match)...)
	}))
}

// substitute copies the text once, where the original does so for every match.
func substitute(state *glua.LState, _ glua.LGFunction) int {
	text := state.CheckString(1)
	state.CheckTypes(3, glua.LTString, glua.LTNumber, glua.LTTable, glua.LTFunction)
	limit := state.OptInt(4, len(text)+1)
	found := findAll(state, text, limit)
	found = found[:max(min(len(found), limit), 0)]
	var result strings.Builder
	done := 0
	for _, match := range found {
		start, end := match.Capture(0), match.Capture(1)
		result.WriteString(text[done:start])
		result.WriteString(replacement(state, text[start:end], captures(text, match)))
		done = end
	}
	return give(state, glua.LString(result.String()+text[done:]), glua.LNumber(len(found)))
}

// replacement applies the third argument of gsub to one match.
func replacement(state *glua.LState, whole string, captured []glua.LValue) string {
	var value glua.LValue
	switch with := state.Get(3).(type) {
	case *glua.LTable:
		value = state.GetTable(with, captured[0])
	case *glua.LFunction:
		state.Push(with)
		state.Call(give(state, captured...), 1)
		value = state.Get(-1)
		state.Pop(1)
	default:
		return expand(state, with.String(), append([]glua.LValue{glua.LString(whole)}, captured...))
	}
	if glua.LVIsFalse(value) {
		return whole
	}
	if !glua.LVCanConvToString(value) {
		state.RaiseError("invalid replacement value (a %s)", value.Type())
	}
	return value.String()
}

// expand fills in %0 to %9.
func expand(state *glua.LState, template string, parts []glua.LValue) string {
	var text []byte
	for i := 0; i < len(template); i++ {
		if template[i] == '%' && i+1 < len(template) {
			i++
			if index := int(template[i] - '0'); index <= 9 {
				if index >= len(parts) {
					state.RaiseError("invalid capture index %%%d in the replacement", index)
				}
				text = append(text, parts[index].String()...)
				continue
			}
		}
		text = append(text, template[i])
	}
	return string(text)
}
