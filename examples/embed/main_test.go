package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillgate/agent"
	"skillgate/app"
)

func TestMain(m *testing.M) {
	app.RunChild()
	m.Run()
}

// counter is a model that opens the skill if it must, counts, and answers with the result.
type counter struct{}

func (counter) Complete(_ context.Context, request agent.Request, _ func(string)) (reply agent.Reply, _ error) {
	last := request.Messages[len(request.Messages)-1]
	switch {
	case !slices.ContainsFunc(request.Tools, func(tool agent.ToolSpec) bool { return tool.Name == "words_count" }):
		reply.Calls = []agent.ToolCall{{Name: "activate_skill", Arguments: `{"skill_id":"cap_words"}`}}
	case !strings.Contains(last.Text, `"words"`):
		reply.Calls = []agent.ToolCall{{Name: "words_count", Arguments: `{"text":"closed until opened"}`}}
	default:
		reply.Text = last.Text
	}
	return reply, nil
}

func TestALineIsAnsweredWithTheAddedTool(t *testing.T) {
	configFile := filepath.Join(t.TempDir(), "skillgate.yaml")
	if err := os.WriteFile(configFile, []byte("access: {cap_words: {who: everyone}}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	answers, out := io.Pipe()
	go func() {
		out.CloseWithError(run(ctx, configFile, strings.NewReader("How many words?\n"), out, app.WithModel(counter{})))
	}()

	answer, err := bufio.NewReader(answers).ReadString('\n')
	if want := `{"ok":true,"words":3}` + "\n"; answer != want {
		t.Errorf("the answer is %q (%v), not %q", answer, err, want)
	}
	stop()
	if _, err := io.ReadAll(answers); err != nil {
		t.Error("the bot did not stop cleanly:", err)
	}
}

func TestTheAddedCommandWritesInTheSessionsFiles(t *testing.T) {
	configFile := filepath.Join(t.TempDir(), "skillgate.yaml")
	if err := os.WriteFile(configFile, []byte("files: {dir: files}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	answers, out := io.Pipe()
	go func() {
		out.CloseWithError(run(ctx, configFile, strings.NewReader("/jot buy milk\n"), out, app.WithModel(counter{})))
	}()

	answer, err := bufio.NewReader(answers).ReadString('\n')
	saved, _ := os.ReadFile(filepath.Join(filepath.Dir(configFile), "files", "jot.txt"))
	if string(saved) != "buy milk" {
		t.Errorf("the file holds %q, after the answer %q (%v)", saved, answer, err)
	}
	stop()
	if _, err := io.ReadAll(answers); err != nil {
		t.Error("the bot did not stop cleanly:", err)
	}
}
