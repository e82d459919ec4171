package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"skillgate/internal/ops"
	"skillgate/internal/store"
)

type peopleCommand struct {
	Export peopleExportCommand `cmd:"" help:"Print all that is kept of a person, as JSON."`
	Delete peopleDeleteCommand `cmd:"" help:"Erase a person in every chat. It says what will go, and asks first."`
}

type personArgument struct {
	ID string `arg:"" help:"The person, such as tg:43 or feishu:ou_abc."`
}

func (a personArgument) with(ctx context.Context, path configFlag, work func(ops.Operator, store.Person) error) error {
	person, err := ops.ParsePerson(a.ID)
	if err != nil {
		return err
	}
	return path.withStore(ctx, func(operator ops.Operator) error {
		if err := operator.UseFolders(ctx); err != nil {
			return err
		}
		return work(operator, person)
	})
}

type peopleExportCommand struct{ personArgument }

func (c peopleExportCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(operator ops.Operator, person store.Person) error {
		export, err := operator.ExportPerson(ctx, person)
		if err != nil {
			return err
		}
		return printJSON(export)
	})
}

type peopleDeleteCommand struct {
	personArgument
	Yes bool `short:"y" help:"Do not ask."`
}

func (c peopleDeleteCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(operator ops.Operator, person store.Person) error {
		plan, err := operator.PlanPersonErasure(ctx, person)
		if err != nil {
			return err
		} else if plan.Empty() {
			return ops.UnknownPerson(person)
		}
		printErasurePlan(person, plan)
		if !c.Yes && !confirmed(ctx, "Erase all this, for good? [y/N] ") {
			return errors.New("nothing was erased: answer y, or add --yes")
		}
		if err := operator.DeletePerson(ctx, person, "console"); err != nil {
			return fmt.Errorf("%s is not wholly erased; run this again: %w", person, err)
		}
		fmt.Printf("Erased %s. Files that were made from theirs in a group stay. If the config names them under allow or admins, they can still write.\n", person)
		return nil
	})
}

func printErasurePlan(person store.Person, plan ops.ErasurePlan) {
	who := person.String()
	if plan.Name != "" {
		who += fmt.Sprintf(" (%q)", plan.Name)
	}
	fmt.Printf("This erases %s:\n", who)
	for _, session := range plan.PrivateChats {
		fmt.Printf("  the private chat %s, with its history and files\n", session)
	}
	for _, count := range slices.Concat([]store.Count{
		{N: plan.GroupTurns, Unit: "turn(s) in groups, and the summaries that drew on them"},
		{N: plan.Talk, Unit: "kept group message(s)"},
		{N: plan.Attachments, Unit: "attachment(s) and identical copies"},
	}, plan.Counts, []store.Count{{N: plan.Pairings, Unit: "pairing(s)"}}) {
		if count.N > 0 {
			fmt.Printf("  %d %s\n", count.N, count.Unit)
		}
	}
	fmt.Println("  their words in the search index, the inbox and the outbox, and where the bot's answers and results quote them")
	fmt.Println("Usage totals and audit rows stay, without the person. So do other people's own words, and files that were made in groups.")
}

// confirmed reads one line. No input, or an interrupt, is a no.
func confirmed(ctx context.Context, question string) bool {
	fmt.Print(question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the input may end without a line break
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-ctx.Done():
		return false
	}
}
