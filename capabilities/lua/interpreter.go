package lua

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	glua "github.com/yuin/gopher-lua"

	"skillgate/internal/confine/child"
)

const (
	maxCallDepth  = 5000
	maxStackSlots = 4 << 20
	slotBytes     = 16
	longestSleep  = 365 * 24 * time.Hour
)

// interpret runs the script, in the child, with nothing of the host in reach.
func interpret(script program, parent parentLink) error {
	// A whole-number key below this fills an array up to it. None so long fits in memory.
	glua.MaxArrayIndex = int(script.MemoryBytes / slotBytes)
	state := glua.NewState(glua.Options{
		SkipOpenLibs:  true,
		CallStackSize: maxCallDepth, MinimizeStackMemory: true,
		RegistrySize: 1024, RegistryMaxSize: maxStackSlots, RegistryGrowStep: 1 << 16,
	})
	openStandardLibraries(state)
	mendLibraries(state)
	openJSON(state)
	state.Register("print", printValues)
	state.Register("sleep", sleep)
	state.SetGlobal("files", state.SetFuncs(state.NewTable(), map[string]glua.LGFunction{
		"read": parent.readFile, "write": parent.writeFile, "list": parent.listFiles,
	}))
	args, err := decodeJSON(state, script.ArgsJSON)
	if err != nil {
		return err
	}
	state.SetGlobal("args", args)

	chunk, err := compile(script)
	if err != nil {
		return errors.New("script error: " + strings.TrimSpace(err.Error()))
	}
	state.Push(state.NewFunctionFromProto(chunk))
	err = state.PCall(0, 0, nil)
	if failure, ok := errors.AsType[*glua.ApiError](err); ok {
		return errors.New("script error: " + strings.TrimSpace(describe(failure.Object)))
	}
	return err
}

// describe words what a script passed to error, which may be a table.
func describe(value glua.LValue) string {
	if _, isTable := value.(*glua.LTable); isTable {
		if text, err := encodeJSON(value); err == nil {
			return text
		}
	}
	return value.String()
}

// openStandardLibraries keeps only what is named here, so that nothing slips in
// with a new version of the interpreter.
func openStandardLibraries(state *glua.LState) {
	for _, open := range []glua.LGFunction{glua.OpenBase, glua.OpenTable, glua.OpenString, glua.OpenMath, glua.OpenCoroutine, glua.OpenOs} {
		state.Push(state.NewFunction(open))
		state.Call(0, 0)
	}
	keepOnly(state.GetGlobal("os").(*glua.LTable), "clock", "date", "difftime", "time")
	keepOnly(state.G.Global, "_G", "_VERSION", "assert", "error", "getmetatable", "ipairs", "next", "pairs", "pcall",
		"rawequal", "rawget", "rawset", "select", "setmetatable", "tonumber", "tostring", "type", "unpack", "xpcall",
		"coroutine", "math", "os", "string", "table")
}

func keepOnly(table *glua.LTable, names ...string) {
	table.ForEach(func(key, _ glua.LValue) {
		if !slices.Contains(names, key.String()) {
			table.RawSet(key, glua.LNil)
		}
	})
}

func printValues(state *glua.LState) int {
	values := make([]string, state.GetTop())
	for i := range values {
		values[i] = state.ToStringMeta(state.Get(i + 1)).String()
	}
	if _, err := os.Stdout.WriteString(strings.Join(values, "\t") + "\n"); err != nil {
		os.Exit(1) // the parent is gone
	}
	return 0
}

func sleep(state *glua.LState) int {
	nanoseconds := float64(state.CheckNumber(1)) * float64(time.Millisecond)
	time.Sleep(time.Duration(min(nanoseconds, float64(longestSleep))))
	return 0
}

func (p parentLink) readFile(state *glua.LState) int {
	answer := p.ask(state, request{Op: opRead, Path: state.CheckString(1), Offset: state.OptInt64(2, 0), Count: state.OptInt64(3, 0)})
	state.Push(glua.LString(answer.Data))
	return 1
}

func (p parentLink) writeFile(state *glua.LState) int {
	p.ask(state, request{Op: opWrite, Path: state.CheckString(1), Data: state.CheckString(2)})
	state.Push(glua.LTrue)
	return 1
}

func (p parentLink) listFiles(state *glua.LState) int {
	names := state.NewTable()
	for _, name := range p.ask(state, request{Op: opList, Path: state.OptString(1, ".")}).Names {
		names.Append(glua.LString(name))
	}
	state.Push(names)
	return 1
}

// ask sends a file operation to the parent process. If it fails, the script gets the error.
func (p parentLink) ask(state *glua.LState, r request) reply {
	if len(r.Data) > maxTransferBytes || len(r.Path) > maxTransferBytes {
		state.RaiseError("too large: a script writes at most %d bytes to a file", maxTransferBytes)
	}
	answer := child.Ask[reply](p.Parent, r)
	if answer.Error != "" {
		state.RaiseError("%s", answer.Error)
	}
	return answer
}
