package lua

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/storetest"
)

func TestOrdinaryScriptsGiveTheResultsOfLua(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	for _, c := range [][2]string{
		{`local a, b = 48, 18 while b ~= 0 do a, b = b, a % b end print(a)`, "6"},
		{`print((function() local x, y = 0, 1 for i = 1, 10 do x, y = y, x + y end return x end)())`, "55"},
		{`local t, i = {}, 1 i, t[i], t.x = i + 1, ("ab"):find("b") print(i, t[1], t[2], t.x)`, "2 2 nil 2"},
		{`local a, b, c = 1, 2, 3 a, b, c = b, a print(a, b, c)`, "2 1 nil"},
		{`local n = 0 local function add() n = n + 1 end pcall(error) add() print(n)`, "1"},
		{`local n = 0 local function add() n = n + 1 end xpcall(function() pcall(add) error() end, add) print(n)`, "2"},
		{`print(pcall(function(...) return ... end, 1, nil, 3))`, "true 1 nil 3"},
		{`print(xpcall(function() error("e", 0) end, function(e) return e .. "!" end))`, "false e!"},
		{`local t = {3, 1, 2} t[#t] = nil table.sort(t, nil) print(table.remove(t), #t, t[1])`, "3 1 1"},
		{`print("010" + 0, 1 - "010", "010" * "010", "010" / 4, "-010" % 3, "010" ^ 2, -"010", 0010, 0x10, " 0x10\r" + 0)`, "10 -9 100 2.5 2 100 -10 10 16 16"},
		{`print(math.floor("010"), math.max("017", 16), ("%d %.1f"):format("010", "010"), tonumber("010"), tonumber("010", 2))`, "10 17 10 10.0 10 2"},
		{`for _, s in ipairs{"1_0", "0b1", "0o7", "nan", "inf", ""} do assert(not pcall(function() return s + 0 end) and not tonumber(s), s) end print("ok")`, "ok"},
		{`print("a" + setmetatable({}, {__add = function(a) return a .. "!" end}), (pcall(function() return "1" + {} end)))`, "a! false"},
		{`local t = {} t[20300131] = 1 print(next(t))`, "20300131 1"},
		{`print(math.huge == 1/0, math.log(8, 2), math.log(1), table.unpack({1}))`, "true 3 0 1"},
		{`print(os.date("%a %j %T %x %V", 86400 * 40), os.date("!*t", 86400 * 40).yday)`, "Tue 041 00:00:00 02/10/70 07 41"},
		{`print(("%d %.2f %g %3s|%x%c %d%%"):format("12", "3.14159", 0.1 + 0.2, 1, 255, 65, 5, 6))`, "12 3.14 0.3   1|ffA 5%"},
		{`print((pcall(string.format, "%d", nil)), (pcall(string.format, "%s")), (pcall(string.format, "5%")))`, "false false false"},
		{`print(("中a"):sub(1, 1):upper():byte(1, -1), ("aZ"):upper(), ("aZ"):lower(), ("abc"):byte())`, "228 AZ az 97"},
		{`print(("a-b_c.d"):match("[%w-_]+"), tostring(("a"):match("x")), ("%f"):find("%f", 1, true))`, "a-b_c nil 1 2"},
		{`local word = ("a=1 b=2"):gmatch("(%w)=(%w)") print(word(), word())`, "a b 2"},
		{`print(("abc"):gsub("b", 5), ("ab"):gsub("(a)(b)", "%2%1%0%%"), ("ab"):gsub("", "-"))`, "a5c baab% -a-b- 3"},
		{`print(("a b"):gsub("%w", {a = 1}), ("aa"):gsub("a", string.upper, 1), ("aa"):gsub("a", "b", 0))`, "1 b Aa aa 0"},
		{`print(pcall(string.find, "a", "%f[%a]"))`, "false  the frontier pattern %f is not supported"},
	} {
		r := n.run(c[0])
		assert.Equal(t, c[1]+"\n", strings.ReplaceAll(r.Output, "\t", " "), "%s: %s", c[0], r.Error)
	}
	assert.Contains(t, n.run("local a, t\n\na, t.x = 1, 2").Error, "s.lua:3:")
}

func TestArgumentsSentAsJSONTextAreDecoded(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	call := n.script(`print(args.a or args)`)
	for args, want := range map[string]string{`{"a":1}`: "1\n", "plain": "plain\n"} {
		call.Args = args
		assert.Equal(t, want, n.call("lua_run_script", call).Output)
	}
}
