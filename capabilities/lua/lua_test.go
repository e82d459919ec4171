package lua

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestMain(m *testing.M) {
	child.Main(scriptJob)
	os.Exit(m.Run())
}

// node stands for one process: a runner behind the real gate, called for one session.
type node struct {
	*testing.T
	*runner
	gate   *capabilities.Gate
	caller agent.Caller
}

func newNode(t *testing.T, s *store.Store, adjust ...func(*runnerOptions)) node {
	dir := t.TempDir()
	box, err := sandbox.New(sandbox.Options{Dir: dir + "/{session}"})
	require.NoError(t, err)
	gate := capabilities.NewGate(dir+"/skills", s)
	options := runnerOptions{
		Sandbox: box, Store: s, MayUse: gate.MayUse,
		MemoryMB: 64, Timeout: time.Minute, JobTimeout: time.Minute, MaxJobsPerSession: 2, MaxJobs: 3,
	}
	for _, change := range adjust {
		change(&options)
	}
	n := node{T: t, runner: newRunner(options), gate: gate}
	files := capabilities.Group{Name: filesGroup, Skill: capabilities.Skill{ID: filesGroup}}
	_, err = gate.Configure(capabilities.Options{Groups: []capabilities.Group{n.Group(), files}})
	require.NoError(t, err)
	t.Cleanup(n.exit)
	return n.in("tg::1")
}

func (n node) in(session agent.SessionID) node {
	n.caller = agent.Caller{Session: session}
	require.NoError(n, n.gate.Activate(n.Context(), n.caller, "cap_lua_run"))
	return n
}

func (n node) exit() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	n.runner.run(ctx)
}

type result struct {
	OK    bool
	Error string
	jobView
	jobList
	scriptList
	stopResult
}

// call runs a tool in a turn that ends with the call.
func (n node) call(tool string, args any) (r result) {
	turn, end := context.WithCancel(n.Context())
	defer end()
	encoded, _ := json.Marshal(args)
	admitted, err := n.gate.Admit(turn, n.caller, agent.ToolCall{Name: tool, Arguments: string(encoded)})
	require.NoError(n, err)
	require.NotNil(n, admitted.Run, string(admitted.Refusal))
	require.NoError(n, json.Unmarshal(admitted.Run(turn).JSON, &r))
	return r
}

func (n node) script(source string) runArgs {
	require.Empty(n, n.call("lua_write_script", writeArgs{"s.lua", source}).Error)
	return runArgs{Path: "s.lua"}
}

func (n node) run(source string) result {
	return n.call("lua_run_script", n.script(source))
}

func TestAScriptSeesItsArgumentsJSONAndTheTime(t *testing.T) {
	zone, err := time.LoadLocation("Asia/Shanghai")
	require.NoError(t, err)
	n := newNode(t, storetest.Open(t), func(o *runnerOptions) { o.Location = zone })
	call := n.script("\uFEFFsleep(1)\r\nprint(args.a + args.list[2], args.name, nil)\r\nprint(os.date('%H:%M', 0))")
	call.Args = json.RawMessage(`{"a":1.5,"list":[1,2],"name":"中"}`)
	assert.Equal(t, "3.5\t中\tnil\n08:00\n", n.call("lua_run_script", call).Output)

	for source, want := range map[string]string{
		`print(next(args))`: "nil",
		`print(tonumber("1e3"), tonumber("12\r"), tonumber("0x10"), tonumber("11", 2), tonumber("nan"))`: "1000\t12\t16\t3\tnil",
		`print(json.encode(json.decode('{"a":[1,null,true],"b":{},"c":[],"d":"<\\n"}')))`:                `{"a":[1,null,true],"b":{},"c":[],"d":"<\n"}`,
		`print(json.encode({[1] = 1, x = 2, [0.5] = 1234567890123}))`:                                    `{"0.5":1234567890123,"1":1,"x":2}`,
		`print(coroutine.wrap(function() coroutine.yield(("a"):rep(2)) end)())`:                          "aa",
		`local t = {} for i = 1, 1e5 do t[i] = "x" end print(#table.concat(t, ","))`:                     "199999",
		`local function f(n) return n > 0 and 1 + f(n - 1) or 0 end print(f(3000))`:                      "3000",
	} {
		r := n.run(source)
		assert.Equal(t, want+"\n", r.Output, r.Error)
	}
}

func TestAScriptsErrorNamesItsCauseAndKeepsTheOutput(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	r := n.run("print('before')\nerror('boom')")
	assert.Equal(t, result{Error: "script error: s.lua:2: boom", jobView: jobView{Output: "before\n"}}, r)
	for source, want := range map[string]string{
		"\nx = = 1":                               "s.lua line:2",
		"error({code = 7})":                       `{"code":7}`,
		"local t = {} t.t = t json.encode(t)":     "holds itself",
		"json.encode({print})":                    "a function has no JSON form",
		"json.decode('{')":                        "json.decode: unexpected end",
		"local function f() return 1+f() end f()": "stack overflow",
	} {
		assert.Contains(t, n.run(source).Error, want)
	}
}

func TestAScriptSeesNothingOfTheHost(t *testing.T) {
	r := newNode(t, storetest.Open(t)).run(`
		for _, space in ipairs({_G, os}) do
			local names = {}
			for name in pairs(space) do names[#names + 1] = name end
			table.sort(names)
			print(table.concat(names, " "))
		end`)
	assert.Equal(t, "_G _VERSION args assert coroutine error files getmetatable ipairs json math next os pairs pcall print "+
		"rawequal rawget rawset select setmetatable sleep string table tonumber tostring type unpack xpcall\nclock date difftime time\n", r.Output)
}

func TestAScriptReachesFilesOnlyWhileCapFilesIsOpen(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	const source = `files.write("d/a.bin", "\255\0abc") print(#files.read("d/a.bin"), files.read("d/a.bin", 2, 2), files.list()[1])`
	assert.Contains(t, n.run(source).Error, "needs the skill cap_files")
	require.NoError(t, n.gate.Activate(t.Context(), n.caller, filesGroup))
	assert.Equal(t, "5\tab\td/\n", n.run(source).Output)

	n.caller.Operator = true
	assert.Contains(t, n.run(`files.read("../tg+2/a")`).Error, "path outside sandbox")
	assert.Contains(t, n.run(`files.write("@skills/a.md", "")`).Error, "@skills is reserved")
	assert.Contains(t, n.run(`files.write("a", ("x"):rep(2^24 + 1))`).Error, "too large")
}

func TestScriptsAreLuaFilesOfTheirOwnSession(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	n.script("")
	n.call("lua_write_script", writeArgs{Path: "a/b/c.lua"})
	assert.Equal(t, []string{"a/b/c.lua", "s.lua"}, n.call("lua_list_scripts", struct{}{}).Scripts)
	for path, want := range map[string]string{"notes.txt": "must end in .lua", "../s.lua": "path outside sandbox", "@skills/s.lua": "reserved"} {
		assert.Contains(t, n.call("lua_write_script", writeArgs{Path: path}).Error, want)
		assert.Contains(t, n.call("lua_run_script", runArgs{Path: path}).Error, want)
	}
	assert.Contains(t, n.call("lua_write_script", writeArgs{"s.lua", strings.Repeat(" ", maxScriptBytes+1)}).Error, "too large")
	other := n.in("tg::2")
	assert.Empty(t, other.call("lua_list_scripts", struct{}{}).Scripts)
	assert.Contains(t, other.call("lua_run_script", runArgs{Path: "s.lua"}).Error, "not found")
}
