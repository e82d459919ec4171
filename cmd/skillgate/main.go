// Command skillgate puts an OpenAI-compatible agent into Telegram and Feishu chats.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"skillgate/app"
	"skillgate/internal/ops/build"
	"skillgate/internal/ops/logging"
)

// version is set by the release build.
var version string

// errReported makes the exit status 1 after a command has said all there is to say.
var errReported = errors.New("failed")

type commandLine struct {
	Config  configFlag       `help:"The config file (default: ./skillgate.yaml if it exists, else the environment)." placeholder:"FILE"`
	Version kong.VersionFlag `help:"Print the version."`

	Serve    serveCommand    `cmd:"" help:"Answer in Telegram, Feishu and the web console's chat page."`
	Init     initCommand     `cmd:"" help:"Ask a few questions, and write a config and a .env."`
	Doctor   doctorCommand   `cmd:"" help:"Check the config, folders, store, bots, model, MCP servers and skills."`
	Console  consoleCommand  `cmd:"" help:"Get a link that signs you in to the web console."`
	Chat     chatCommand     `cmd:"" help:"Talk to the agent in the terminal. It needs no bot."`
	Eval     evalCommand     `cmd:"" help:"Play test cases against the model, in a scratch store."`
	Cap      capCommand      `cmd:"" help:"List and call tools."`
	Skill    skillCommand    `cmd:"" help:"List, install, update and remove skills."`
	Library  libraryCommand  `cmd:"" help:"Show how much of each library can be searched."`
	Sessions sessionsCommand `cmd:"" help:"List, show, export and delete sessions."`
	People   peopleCommand   `cmd:"" help:"Export or erase all that is kept of a person."`
	Audit    auditCommand    `cmd:"" help:"Print who did what, where and when."`
	Usage    usageCommand    `cmd:"" help:"Print the tokens spent, and their cost."`
	Pair     pairCommand     `cmd:"" help:"Admit people and groups by their codes."`
	Outbox   outboxCommand   `cmd:"" help:"List, retry and drop undelivered messages."`
	Store    storeCommand    `cmd:"" help:"Back up the SQLite store, or move it to PostgreSQL."`
}

func main() {
	app.RunChild()
	build.Release = version
	if err := run(); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "skillgate:", logging.Redact(err.Error()))
		}
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	os.Args = withGroupIDLast(os.Args)
	var line commandLine
	command := kong.Parse(&line, kong.Name("skillgate"), kong.ShortUsageOnError(),
		kong.Description("An agent for Telegram and Feishu whose tools are opened by skills."),
		kong.Vars{"version": "skillgate " + build.Version()})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(line.Config)
}
