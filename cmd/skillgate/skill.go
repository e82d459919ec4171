package main

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"skillgate/agent/skills"
	"skillgate/app"
	"skillgate/internal/ops/logging"
	"skillgate/internal/text/plaintext"
)

type skillCommand struct {
	List    skillListCommand    `cmd:"" help:"List the skills with their groups and notes, and the files that did not load."`
	Install skillInstallCommand `cmd:"" help:"Copy skills in from a folder, an archive or a git repository."`
	Update  skillUpdateCommand  `cmd:"" help:"Fetch installed skills again from their sources."`
	Remove  skillRemoveCommand  `cmd:"" help:"Delete a skill's folder."`
}

type skillListCommand struct{ listing }

func (c skillListCommand) Run(ctx context.Context, path configFlag) error {
	return path.with(ctx, func(a *app.App) error {
		logging.Level.Set(slog.LevelError) // the warnings would repeat the listing
		catalog := a.Gate().Catalog()
		if c.JSON {
			return printJSON(catalog)
		}
		err := printList(c.listing, catalog.Skills, []string{"SKILL", "ORIGIN", "GROUPS", "SUMMARY"}, func(s skills.Skill) []string {
			return []string{s.ID, string(s.Origin), strings.Join(s.Groups, ","), plaintext.Clip(s.Summary, cellRunes)}
		})
		for _, skill := range catalog.Skills {
			for _, note := range skill.Notes {
				fmt.Println(printable("note: " + skill.ID + ": " + note))
			}
		}
		for _, problem := range catalog.Problems {
			fmt.Println(printable("problem: " + problem.String()))
		}
		return err
	})
}
