package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	childprocess "skillgate/internal/confine/child"
	"skillgate/internal/format/picture"
	"skillgate/internal/testkit/fake/fakemcp"
)

const (
	long  = 30 * time.Second
	short = 200 * time.Millisecond
	tick  = 5 * time.Millisecond
)

func TestMain(m *testing.M) {
	childprocess.Main(picture.Job)
	fakemcp.RunIfChild(func(server *sdk.Server) {
		addTool(server, "surroundings", func(context.Context) *sdk.CallToolResult {
			dir, _ := os.Getwd()
			return fakemcp.Text(strings.Join(append(os.Environ(), "dir="+dir), "\n"))
		})
		addTool(server, "crash", func(context.Context) *sdk.CallToolResult {
			os.Exit(3)
			return nil
		})
		addTool(server, "spawn", func(context.Context) *sdk.CallToolResult {
			signal.Ignore(syscall.SIGTERM)
			helper := exec.Command("sleep", "60")
			if err := helper.Start(); err != nil {
				return fakemcp.Text(err.Error())
			}
			return fakemcp.Text(strconv.Itoa(helper.Process.Pid))
		})
	})
	os.Exit(m.Run())
}

func addTool(server *sdk.Server, name string, run func(context.Context) *sdk.CallToolResult) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return run(ctx), nil })
}

func openPool(t *testing.T, options poolOptions) *serverPool {
	pool := newPool(options)
	t.Cleanup(pool.Close)
	return pool
}

func attach(t *testing.T, server serverSettings) *source {
	return openPool(t, poolOptions{}).configure([]serverSettings{server}, nil)[0].Source.(*source)
}

func onHTTP(server *fakemcp.Server) serverSettings {
	return serverSettings{Name: "s", URL: server.URL, Timeout: long}
}

func onStdio(child fakemcp.Child) serverSettings {
	return serverSettings{Name: "s", Command: child.Command, Env: child.Env, Timeout: long}
}

func toolsOf(t *testing.T, s capabilities.Source) map[string]capabilities.Tool {
	t.Helper()
	tools, err := listTools(t, s)
	require.NoError(t, err)
	byName := map[string]capabilities.Tool{}
	for _, tool := range tools {
		require.True(t, s.Owns(tool.Name), tool.Name)
		byName[tool.Name] = tool
	}
	require.Len(t, byName, len(tools))
	return byName
}

func try(t *testing.T, s capabilities.Source, name, arguments string) (string, error) {
	t.Helper()
	tools := toolsOf(t, s)
	require.Contains(t, tools, name)
	ran, err := tools[name].Run(t.Context(), agent.Caller{}, json.RawMessage(arguments))
	answer := ran.JSON
	return string(answer), err
}

func call(t *testing.T, s capabilities.Source, name, arguments string) (r result) {
	t.Helper()
	answer, err := try(t, s, name, arguments)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(answer), &r))
	return r
}

// running counts a zombie as ended: in a container, nobody may reap an orphan.
func running(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

type logBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.Lock()
	defer l.Unlock()
	return l.text.String()
}

func captureLog(t *testing.T) *logBuffer {
	log, former := new(logBuffer), slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() { slog.SetDefault(former) })
	return log
}

func listTools(t testing.TB, s capabilities.Source) ([]capabilities.Tool, error) {
	listing, err := s.List(t.Context(), agent.Caller{})
	return listing.Tools, err
}
