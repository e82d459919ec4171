package mcp

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/remote"
	"skillgate/internal/testkit/fake/fakemcp"
)

func TestAServerIsAnAdminsGroupThatStartsOnFirstUse(t *testing.T) {
	child := fakemcp.NewChild(t, 120)
	server := onStdio(child)
	server.Description = "Look up\n and file tickets"
	pool := openPool(t, poolOptions{})
	group := pool.configure([]serverSettings{server}, nil)[0]

	assert.Equal(t, "mcp_s", group.Name)
	assert.Equal(t, "mcp_s", group.Skill.ID)
	assert.Equal(t, "Look up and file tickets", group.Skill.Summary)
	assert.True(t, group.AdminsOnly)
	assert.True(t, group.Source.Owns("s_tool_001"))
	assert.False(t, group.Source.Owns("files_read"))
	pool.work.Wait()
	assert.Empty(t, child.Started(t))

	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			tools, err := listTools(t, group.Source)
			assert.NoError(t, err)
			assert.Len(t, tools, 123, "three pages")
		})
	}
	callers.Wait()
	assert.Equal(t, result{OK: true, Text: "tool_120: hi"}, call(t, group.Source, "s_tool_120", `{"text":"hi"}`))
	assert.Len(t, child.Started(t), 1)
}

func TestALongDescriptionIsCutInTheSummaryOnly(t *testing.T) {
	description := strings.Repeat("工单 ", 40) + "end"
	skill := attach(t, serverSettings{Name: "s", Description: description}).group().Skill
	assert.Equal(t, remote.MaxSummary, utf8.RuneCountInString(skill.Summary))
	assert.Contains(t, skill.Document, description)

	fits := strings.Repeat("单", remote.MaxSummary)
	assert.Equal(t, fits, attach(t, serverSettings{Name: "s", Description: fits}).group().Skill.Summary)
}

func TestAReloadClosesOnlyChangedAndRemovedServers(t *testing.T) {
	pool := openPool(t, poolOptions{})
	var children []fakemcp.Child
	var servers []serverSettings
	for _, name := range []string{"same", "changed", "removed"} {
		children = append(children, fakemcp.NewChild(t, 2))
		servers = append(servers, onStdio(children[len(children)-1]))
		servers[len(servers)-1].Name = name
	}
	before := pool.configure(servers, nil)
	for _, group := range before {
		toolsOf(t, group.Source)
	}

	servers[1].Tools = []string{"tool_002"}
	after := pool.configure(servers[:2], nil)
	assert.True(t, call(t, after[0].Source, "same_tool_001", `{"text":""}`).OK)
	assert.Len(t, children[0].Started(t), 1)
	assert.Len(t, toolsOf(t, after[1].Source), 1)
	for i := 1; i <= 2; i++ {
		pid := children[i].Started(t)[0]
		assert.Eventually(t, func() bool { return !running(pid) }, long, tick)
		_, err := listTools(t, before[i].Source)
		assert.ErrorIs(t, err, errClosed)
	}

	pool.Close()
	assert.False(t, running(children[0].Started(t)[0]))
	_, err := listTools(t, pool.configure(servers, nil)[0].Source)
	assert.ErrorIs(t, err, errClosed)
}

func TestAChildGetsOnlyPathHomeAndItsEnvInTheConfigFolder(t *testing.T) {
	t.Setenv("TELEGRAM_BOT_TOKEN", "the bot's own")
	t.Setenv("HOME", "/home/bot")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	server := onStdio(fakemcp.NewChild(t, 0))
	require.NoError(t, os.Symlink(server.Command, filepath.Join(dir, "server")))
	server.Command = "./server"

	want := []string{"PATH=" + os.Getenv("PATH"), "HOME=/home/bot", "dir=" + dir}
	for name, value := range server.Env {
		want = append(want, name+"="+value)
	}
	s := openPool(t, poolOptions{Dir: dir}).configure([]serverSettings{server}, nil)[0].Source
	assert.ElementsMatch(t, want, strings.Split(call(t, s, "s_surroundings", `{}`).Text, "\n"))
}

func TestWhatAChildStartedEndsWithIt(t *testing.T) {
	s := attach(t, onStdio(fakemcp.NewChild(t, 0)))
	helper, err := strconv.Atoi(call(t, s, "s_spawn", `{}`).Text)
	require.NoError(t, err)
	require.True(t, running(helper))
	s.pool.Close()
	assert.Eventually(t, func() bool { return !running(helper) }, long, tick)
}

func TestAChildThatIgnoresEverythingIsKilled(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	s := attach(t, serverSettings{Name: "s", Command: "sh", Args: []string{"-c", `trap "" TERM; echo $$ >"$0"; exec sleep 60`, pidFile}, Timeout: long})
	failed := make(chan error)
	go func() {
		_, err := listTools(t, s)
		failed <- err
	}()
	var pid int
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(pidFile)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	}, long, tick)
	s.pool.Close()
	assert.False(t, running(pid))
	assert.ErrorContains(t, <-failed, "unavailable")
}

func TestACrashFailsItsCallAndTheNextUseStartsAnew(t *testing.T) {
	child := fakemcp.NewChild(t, 1)
	s := attach(t, onStdio(child))
	_, err := try(t, s, "s_crash", `{}`)
	assert.ErrorContains(t, err, "may have taken effect")
	assert.Len(t, child.Started(t), 1)

	assert.True(t, call(t, s, "s_tool_001", `{"text":""}`).OK)
	assert.Len(t, child.Started(t), 2)
}

func TestAFailedStartIsExplainedInTheLogWithoutSecrets(t *testing.T) {
	log := captureLog(t)
	s := attach(t, serverSettings{
		Name: "s", Command: "sh", Timeout: long, Env: map[string]string{"TOKEN": "hunter2-token"},
		Args: []string{"-c", `printf 'log%s refused for %s, %s' in "$TOKEN" "$0" >&2; exit 7`, "--key=hunter3-key"},
	})
	_, err := listTools(t, s)
	require.EqualError(t, err, "the MCP server s is unavailable (the operator's log says why); try again later")
	for _, text := range []string{log.String(), errors.Unwrap(err).Error()} {
		assert.Contains(t, text, "exit status 7; stderr: login refused for [env.TOKEN], --key=[args.2]")
		assert.NotContains(t, text, "hunter")
	}
}

func TestAMissingProgramFailsOnlyItsOwnServer(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	groups := openPool(t, poolOptions{}).configure([]serverSettings{
		{Name: "dead", Command: missing, Timeout: long}, onHTTP(fakemcp.Start(t, fakemcp.Options{Tools: 1})),
	}, nil)
	_, err := listTools(t, groups[0].Source)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), missing)
	assert.ErrorContains(t, errors.Unwrap(err), missing)
	assert.True(t, call(t, groups[1].Source, "s_tool_001", `{"text":""}`).OK)
}

func TestTheEndOfStderrNeverHoldsHalfASecret(t *testing.T) {
	server := serverSettings{Env: map[string]string{"KEY": "QQQQQQQQQQQQ"}}
	for padding := maxStderr - 20; padding < maxStderr; padding++ {
		var stderr tail
		for _, piece := range []string{"key QQQQQQ", "QQQQQQ ", strings.Repeat("x", padding)} {
			_, err := stderr.Write([]byte(piece))
			require.NoError(t, err)
		}
		assert.LessOrEqual(t, len(stderr.kept), maxStderr)
		assert.NotContains(t, server.hideSecrets(string(stderr.kept)), "Q")
		assert.Contains(t, string(stderr.kept), "xxx")
	}
}

func TestAChildConnectsWhateverElseItPrintsAndHoweverItTakesANewerGreeting(t *testing.T) {
	// Each script is a launcher around the server. The last three look at the first request.
	const first = `read -r first; case "$first" in `
	const passOn = `;; esac; { printf '%s\n' "$first"; cat; } | "$0"`
	for name, script := range map[string]string{
		"a banner and a log":  `echo "Server v1 started"; echo '{"level":"info"}'; echo; printf 'ready... '; exec "$0"`,
		"exits on discover":   first + `*server/discover*) exit 1` + passOn,
		"silent on discover":  first + `*server/discover*) exec sleep 60` + passOn,
		"knows only discover": first + `*'"initialize"'*) echo '{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}'; exec cat >/dev/null` + passOn,
	} {
		t.Run(name, func(t *testing.T) {
			server := onStdio(fakemcp.NewChild(t, 1))
			server.Command, server.Args = "sh", []string{"-c", script, server.Command}
			assert.Equal(t, "tool_001: hi", call(t, attach(t, server), "s_tool_001", `{"text":"hi"}`).Text)
		})
	}
}
