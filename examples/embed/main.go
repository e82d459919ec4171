// Command embed runs Skillgate inside another program, with one more tool group,
// one more chat command and one more platform. Each line that is typed is a message.
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
)

func main() {
	app.RunChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, "", os.Stdin, os.Stdout) // "" is ./skillgate.yaml, or else the environment
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, configFile string, in io.Reader, out io.Writer, more ...app.Option) error {
	settings, err := config.Load(configFile)
	if err != nil {
		return err
	}
	return app.Run(ctx, settings, append(more,
		app.WithGroup(words),
		app.WithFeature(jotter),
		app.WithPlatform(lines{in, out}, bots.Roster{Allow: []string{"me"}}))...)
}

// words is a tool group. The gate keeps it closed until a chat activates its skill.
var words = capabilities.Group{
	Name:  "cap_words",
	Skill: capabilities.Skill{ID: "cap_words", Summary: "Count words", Document: "Use words_count; do not guess."},
	Tools: []capabilities.Tool{
		capabilities.Define("words_count", "Count the words of a text.", countWords).OnlyReads().SafeToRepeat(),
	},
}

type countArgs struct {
	Text string `json:"text" jsonschema:"the text to count the words of"`
}

type countResult struct {
	Words int `json:"words"`
}

func countWords(_ context.Context, _ agent.Caller, args countArgs) (countResult, error) {
	return countResult{Words: len(strings.Fields(args.Text))}, nil
}

// jotter is a feature: the chat command /jot, which saves its words among the session's files.
var jotter = feature.Feature{Name: "jotter", Open: func(host *feature.Host) (feature.Parts, error) {
	jot := func(_ context.Context, in bots.Received, words []string) (bots.Reply, error) {
		if _, err := host.Files(in.Caller()).Write("jot.txt", strings.NewReader(strings.Join(words, " "))); err != nil {
			return in.Reply("Not saved: " + err.Error()), nil
		}
		return in.Reply("Saved as jot.txt."), nil
	}
	return feature.Parts{Commands: []bots.Command{{Name: "jot", Help: bots.Phrase{En: "Save a line", Zh: "保存一行文字"}, Run: jot}}}, nil
}}

// lines is a platform with one chat and one person. Skillgate adds admission,
// storage, chat commands and retries.
type lines struct {
	in  io.Reader
	out io.Writer
}

func (lines) Platform() agent.Platform { return "lines" }

func (l lines) Listen(ctx context.Context, receiver bots.Receiver) error {
	receiver.Health(nil, 0)
	failed := make(chan error, 1)
	go func() {
		for scanner := bufio.NewScanner(l.in); scanner.Scan(); {
			// A real platform is acknowledged only once Accept has returned nil.
			if err := receiver.Accept(ctx, bots.Inbound{
				ID: rand.Text(), From: agent.Speaker{ID: "me"}, At: bots.Address{Chat: "desk", Private: true},
				Text: scanner.Text(), Addressed: true,
			}); err != nil {
				failed <- err
				return
			}
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// Send has no length limit to keep, so every message is one part.
func (l lines) Send(_ context.Context, message bots.Outbound, _ string) (next string, err error) {
	_, err = fmt.Fprintln(l.out, message.Markdown)
	return "", err
}
