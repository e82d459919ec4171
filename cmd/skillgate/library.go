package main

import (
	"context"
	"fmt"
	"strconv"

	"skillgate/app"
	"skillgate/internal/ops"
)

type libraryCommand struct {
	Status libraryStatusCommand `cmd:"" help:"Read what has changed in each library, and name the files that could not be read."`
}

type libraryStatusCommand struct{ listing }

func (c libraryStatusCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		statuses, err := app.Libraries(ctx, operator.Config, operator.Store)
		if err != nil {
			return err
		}
		err = printList(c.listing, statuses, []string{"LIBRARY", "FILES", "PASSAGES", "WAITING", "UNEMBEDDED", "UNREAD"}, func(s app.LibraryStatus) []string {
			return []string{s.Name, strconv.Itoa(s.Files), strconv.Itoa(s.Passages), strconv.Itoa(s.Waiting), strconv.Itoa(s.Unembedded), strconv.Itoa(len(s.Unread))}
		})
		if err != nil || c.JSON {
			return err
		}
		for _, status := range statuses {
			if status.Problem != "" {
				fmt.Printf("%s: %s\n", status.Name, status.Problem)
			}
			for _, file := range status.Unread {
				fmt.Printf("%s: %s: %s\n", status.Name, printable(file.Path), printable(file.Problem))
			}
		}
		return nil
	})
}
