package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/ops"
	"skillgate/internal/ops/logging"
	"skillgate/internal/setup/install"
	"skillgate/internal/text/plaintext"
)

const maxListedRunes = 300

type skillInstallCommand struct {
	Source string   `arg:"" help:"A folder, a zip or tar archive, or a git URL."`
	Only   []string `placeholder:"NAME" help:"Only this skill of a source that has many. May be repeated."`
	Ref    string   `help:"A branch or tag of the git repository."`
	Yes    bool     `short:"y" help:"Do not ask."`
}

func (c skillInstallCommand) Run(ctx context.Context, path configFlag) error {
	settings, err := path.load()
	if err != nil {
		return err
	}
	logging.Level.Set(slog.LevelError) // the notes on other skills are beside the point
	catalog, err := app.Catalog(settings)
	if err != nil {
		return err
	}
	return installer(ctx, settings, c.Yes).Install(ctx, install.Source{Location: c.Source, Ref: c.Ref}, c.Only, catalog)
}

type skillUpdateCommand struct {
	Names []string `arg:"" optional:"" name:"name" help:"The skills to update (default: all that were installed)."`
	Yes   bool     `short:"y" help:"Do not ask. A skill with local changes is left alone."`
	Force bool     `help:"Overwrite local changes."`
}

func (c skillUpdateCommand) Run(ctx context.Context, path configFlag) error {
	settings, err := path.load()
	if err != nil {
		return err
	}
	return installer(ctx, settings, c.Yes).Update(ctx, c.Names, c.Force)
}

type skillRemoveCommand struct {
	Name string `arg:"" help:"The skill's id."`
	Yes  bool   `short:"y" help:"Do not ask, even if the skill has local changes or was not installed from a source."`
}

func (c skillRemoveCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(o ops.Operator) error {
		if err := installer(ctx, o.Config, c.Yes).Remove(c.Name); err != nil {
			return err
		}
		// Or another skill that later takes the id would be active at once.
		return o.Store.ForgetSkill(ctx, c.Name)
	})
}

func installer(ctx context.Context, settings *config.Config, yes bool) install.Installer {
	return install.Installer{
		Folder: install.Folder(settings.Skills.Dir), Yes: yes, Out: os.Stdout, Show: printPlan,
		Confirm: func(question string) bool { return confirm(ctx, question) },
	}
}

func printPlan(plan *install.Plan) {
	line := func(label string, words ...string) {
		if len(words) > 0 {
			fmt.Printf("  %-9s %s\n", label+":", printable(strings.Join(words, ", ")))
		}
	}
	fmt.Println("From", printable(plan.Skills[0].Record.String()))
	needsShell := false
	for _, skill := range plan.Skills {
		fmt.Printf("%s: %s\n", skill.ID, printable(plaintext.Clip(skill.Summary, maxListedRunes)))
		line("groups", skill.Groups...)
		line("tools", skill.Tools...)
		line("programs", skill.Programs...)
		if len(skill.Hosts) > 0 {
			line("hosts", strings.Join(skill.Hosts, ", ")+" (fetched without asking, with whatever the model puts in the address)")
		}
		if len(skill.Scripts) > 0 {
			line("scripts", plaintext.Clip(strings.Join(skill.Scripts, ", "), maxListedRunes))
		}
		if len(skill.Groups)+len(skill.Tools)+len(skill.Programs) == 0 {
			fmt.Println("  asks for no tools")
		}
		needsShell = needsShell || len(skill.Programs) > 0
	}
	if needsShell {
		fmt.Println("A skill with programs opens the shell, if that is enabled, for those who may use it.")
	}
}

// confirm takes anything but yes, also the end of the input, for no.
func confirm(ctx context.Context, question string) bool {
	fmt.Print(question, " [y/N] ")
	answered := make(chan string, 1)
	go func() {
		var answer string
		_, _ = fmt.Scanln(&answer)
		answered <- strings.ToLower(answer)
	}()
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
