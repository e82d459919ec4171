package lua

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
	glua "github.com/yuin/gopher-lua"
)

// A mend stands in for a library function that gives other results than Lua 5.1's.
type mend func(state *glua.LState, original glua.LGFunction) int

func mendLibraries(state *glua.LState) {
	for library, mends := range map[string]map[string]mend{
		"_G":    {"pcall": protectedCall, "xpcall": handledCall, "tonumber": toNumber},
		"math":  {"log": logarithm},
		"os":    {"date": date},
		"table": {"remove": removeItem, "sort": sortItems},
		"string": {
			"byte": byteCodes, "find": search, "match": search, "gmatch": matches, "gsub": substitute,
			"format": format, "lower": shiftLetters('A', 'a'), "upper": shiftLetters('a', 'A'),
		},
	} {
		table := state.GetGlobal(library).(*glua.LTable)
		for name, mended := range mends {
			original := table.RawGetString(name).(*glua.LFunction).GFunction
			table.RawSetString(name, state.NewFunction(func(state *glua.LState) int { return mended(state, original) }))
		}
	}
	mendCoercion(state)
	state.SetField(state.GetGlobal("math"), "huge", glua.LNumber(math.Inf(1)))
	state.SetField(state.GetGlobal("table"), "unpack", state.GetGlobal("unpack"))
}

func give(state *glua.LState, values ...glua.LValue) int {
	for _, value := range values {
		state.Push(value)
	}
	return len(values)
}

// protectedCall calls on a stack of its own. An error parts every closure on its
// stack from the locals that it shares, also those of the callers that go on.
func protectedCall(state *glua.LState, _ glua.LGFunction) int {
	state.CheckAny(1)
	arguments := state.GetTop() - 1
	thread, _ := state.NewThread()
	state.XMoveTo(thread, arguments+1)
	running := state.G.CurrentThread
	err := thread.PCall(arguments, glua.MultRet, nil)
	state.G.CurrentThread = running
	if failure, ok := errors.AsType[*glua.ApiError](err); ok {
		return give(state, glua.LFalse, failure.Object)
	}
	state.Push(glua.LTrue)
	thread.XMoveTo(state, thread.GetTop())
	return state.GetTop()
}

func handledCall(state *glua.LState, _ glua.LGFunction) int {
	handler := state.CheckFunction(2)
	state.Remove(2)
	if protectedCall(state, nil); state.Get(1) == glua.LFalse {
		state.Insert(handler, 2)
		state.Call(1, 1)
	}
	return state.GetTop()
}

// logarithm heeds a base, as later versions of Lua do, rather than ignore it.
func logarithm(state *glua.LState, original glua.LGFunction) int {
	if state.Get(2) == glua.LNil {
		return original(state)
	}
	number, base := float64(state.CheckNumber(1)), float64(state.CheckNumber(2))
	if base == 10 {
		return give(state, glua.LNumber(math.Log10(number)))
	}
	return give(state, glua.LNumber(math.Log2(number)/math.Log2(base)))
}

func date(state *glua.LState, original glua.LGFunction) int {
	layout, inUTC := strings.CutPrefix(state.OptString(1, "%c"), "!")
	at := time.Unix(state.OptInt64(2, time.Now().Unix()), 0)
	if inUTC {
		at = at.UTC()
	}
	if layout != "*t" {
		return give(state, glua.LString(strftime.Format(layout, at)))
	}
	state.SetTop(1)
	state.Push(glua.LNumber(at.Unix()))
	original(state)
	state.SetField(state.Get(-1), "yday", glua.LNumber(at.YearDay()))
	state.SetField(state.Get(-1), "isdst", glua.LBool(at.IsDST()))
	return 1
}

// removeItem and sortItems leave out the slots that t[#t] = nil has emptied.
func removeItem(state *glua.LState, original glua.LGFunction) int {
	if state.GetTop() == 1 {
		state.Push(glua.LNumber(state.CheckTable(1).Len()))
	}
	return original(state)
}

func sortItems(state *glua.LState, original glua.LGFunction) int {
	table := state.CheckTable(1)
	length := table.Len()
	items := state.CreateTable(length, 0)
	for i := 1; i <= length; i++ {
		items.RawSetInt(i, table.RawGetInt(i))
	}
	state.Replace(1, items)
	if state.Get(2) == glua.LNil {
		state.SetTop(1)
	}
	original(state)
	for i := 1; i <= length; i++ {
		table.RawSetInt(i, items.RawGetInt(i))
	}
	return 0
}
