package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/logging"
	"skillgate/internal/ops"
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
	folder := install.Folder(settings.Skills.Dir)
	plan, err := folder.Fetch(ctx, install.Source{Location: c.Source, Ref: c.Ref}, c.Only)
	if err != nil {
		return err
	}
	defer plan.Discard()
	for _, skill := range plan.Skills {
		if _, taken := catalog.Find(skill.ID); taken || folder.Has(skill.ID) {
			return fmt.Errorf("there already is a skill %q: use `skillgate skill update` or `remove`, or choose others with --only", skill.ID)
		}
	}
	printPlan(plan)
	if !c.Yes && !confirm(ctx, fmt.Sprintf("Install %d skill(s)?", len(plan.Skills))) {
		return errors.New("nothing was installed: answer y, or pass --yes")
	}
	if err := plan.Install(); err != nil {
		return err
	}
	for _, skill := range plan.Skills {
		fmt.Println("Installed", skill.ID)
	}
	return nil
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
	if len(c.Names) == 0 {
		c.Names = install.Folder(settings.Skills.Dir).Installed()
	}
	if len(c.Names) == 0 {
		fmt.Println("No skill came from `skillgate skill install`.")
	}
	var failures []error
	for _, id := range c.Names {
		failures = append(failures, c.update(ctx, settings, id))
	}
	return errors.Join(failures...)
}

func (c skillUpdateCommand) update(ctx context.Context, settings *config.Config, id string) error {
	folder := install.Folder(settings.Skills.Dir)
	record, err := folder.Record(id)
	if err != nil {
		return err
	}
	plan, err := folder.FetchAgain(ctx, id, record)
	if err != nil {
		return err
	}
	defer plan.Discard()
	changed := !folder.Untouched(id)
	if plan.Skills[0].Record.Digest == record.Digest && (!changed || !c.Force) {
		fmt.Println(id, "is up to date")
		return nil
	}
	printPlan(plan)
	if changed && !c.Force {
		if c.Yes || !confirm(ctx, id+" has local changes. Overwrite them?") {
			return fmt.Errorf("%s was not updated, as it has local changes: pass --force to overwrite them", id)
		}
	} else if !c.Yes && !confirm(ctx, "Update "+id+"?") {
		return fmt.Errorf("%s was not updated: answer y, or pass --yes", id)
	}
	if err := plan.Replace(); err != nil {
		return err
	}
	fmt.Println("Updated", id)
	return nil
}

type skillRemoveCommand struct {
	Name string `arg:"" help:"The skill's id."`
	Yes  bool   `short:"y" help:"Do not ask, even if the skill has local changes or was not installed from a source."`
}

func (c skillRemoveCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(o ops.Operator) error {
		folder := install.Folder(o.Config.Skills.Dir)
		if !folder.HasSkill(c.Name) {
			return fmt.Errorf("the skills folder has no folder %q with a SKILL.md: see `skillgate skill list`", c.Name)
		}
		if !c.Yes && !folder.Untouched(c.Name) && !confirm(ctx, c.Name+" holds work that cannot be installed again. Delete it?") {
			return errors.New("nothing was removed: answer y, or pass --yes")
		}
		if err := folder.Remove(c.Name); err != nil {
			return err
		}
		fmt.Println("Removed", c.Name)
		// Or another skill that later takes the id would be active at once.
		return o.Store.ForgetSkill(ctx, c.Name)
	})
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
