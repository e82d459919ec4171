package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/internal/eval"
	"skillgate/internal/ops"
	"skillgate/internal/ops/logging"
)

const (
	maxEvalRepeat   = 1000
	defaultEvalCost = 5.0
)

type evalCommand struct {
	Files     []string `arg:"" optional:"" name:"file" help:"YAML files of cases (default: the built-in cases)."`
	Model     []string `sep:"none" placeholder:"NAME" help:"A name under models, or a model at llm's address. Repeat it to compare."`
	Case      []string `sep:"none" placeholder:"GLOB" help:"Only the cases of this name, such as 'office-*'. May be repeated."`
	Repeat    int      `default:"1" placeholder:"N" help:"Play each case N times, and give rates."`
	MaxTokens int64    `default:"5000000" placeholder:"N" help:"Stop after this many tokens; 0 is no cap (default: ${default})."`
	MaxCost   *float64 `placeholder:"AMOUNT" help:"Stop at this cost; 0 is no cap (default: 5, where prices are known)."`
	List      bool     `help:"Print the names of the cases, and play none."`
	listing
}

func (c evalCommand) Run(ctx context.Context, configPath configFlag) error {
	if c.Repeat < 1 || c.Repeat > maxEvalRepeat {
		return fmt.Errorf("--repeat must be from 1 to %d", maxEvalRepeat)
	}
	maxCost := *cmp.Or(c.MaxCost, new(defaultEvalCost))
	if c.MaxTokens < 0 || !(maxCost >= 0 && maxCost <= 1e9) {
		return errors.New("--max-tokens and --max-cost must be amounts from 0 up")
	}
	cases, err := c.cases()
	if err != nil {
		return err
	}
	if c.List {
		var names []string
		for _, one := range cases {
			names = append(names, one.Name)
		}
		return printList(c.listing, names, []string{"CASE"}, func(name string) []string { return []string{name} })
	}
	loaded, err := configPath.load()
	if err != nil {
		return err
	}
	if loaded.Log.SlogLevel() > slog.LevelDebug { // each failure is in the report
		logging.Level.Set(slog.LevelError + 1)
	}
	suite := eval.Suite{
		Config: loaded, Run: app.RunScratchBot, Cases: cases, Repeat: c.Repeat, MaxTokens: c.MaxTokens,
		MaxCost: agent.MoneyOf(maxCost), NeedsCost: c.MaxCost != nil && maxCost > 0,
		Starting: func(number, total int, model, name string) {
			fmt.Fprintln(os.Stderr, printable(fmt.Sprintf("[%d/%d] %s, with %s", number, total, name, model)))
		},
	}
	if len(c.Model) == 0 {
		c.Model = []string{""}
	}
	for _, name := range c.Model {
		model, err := eval.ChooseModel(loaded, name)
		if err != nil {
			return err
		}
		suite.Models = append(suite.Models, model)
	}
	if !c.JSON {
		suite.Finished = func(result eval.Result) { c.printResult(result, loaded.Budget.Currency) }
	}
	report := suite.Play(ctx)
	if c.JSON {
		err = printJSON(report)
	} else {
		err = printEvalTotals(report)
	}
	if report.Stopped != "" {
		return errors.Join(err, errors.New("not all cases were played: "+report.Stopped))
	}
	if err == nil && !report.Passed {
		return errReported
	}
	return err
}

func (c evalCommand) cases() (cases []eval.Case, err error) {
	if len(c.Files) == 0 {
		cases, err = eval.BuiltIn()
	} else {
		cases, err = eval.Load(c.Files...)
	}
	if err != nil || len(c.Case) == 0 {
		return cases, err
	}
	matches := func(glob, name string) bool {
		matched, _ := path.Match(glob, name) // a bad glob matches nothing, which is reported
		return matched || glob == name
	}
	for _, glob := range c.Case {
		if !slices.ContainsFunc(cases, func(one eval.Case) bool { return matches(glob, one.Name) }) {
			return nil, fmt.Errorf("no case is named %s; --list prints the names", glob)
		}
	}
	return slices.DeleteFunc(cases, func(one eval.Case) bool {
		return !slices.ContainsFunc(c.Case, func(glob string) bool { return matches(glob, one.Name) })
	}), nil
}

func (c evalCommand) printResult(result eval.Result, currency string) {
	verdict, name := "FAIL", result.Name
	if result.Passed {
		verdict = "PASS"
	}
	if len(c.Model) > 1 {
		name += ", with " + result.Model
	}
	facts := []string{fmt.Sprint(result.ModelCalls, " model call(s)"), tokensInOut(result.Input, result.Output, result.Estimated), evalCost(result.Spending, currency)}
	if c.Repeat > 1 {
		facts = slices.Insert(facts, 0, passRate(result))
	}
	fmt.Println(printable(fmt.Sprintf("%s  %s: %s", verdict, name, strings.Join(facts, "; "))))
	for _, cause := range result.Causes {
		fmt.Println("      " + printable(cause))
	}
}

func printEvalTotals(report eval.Report) error {
	for _, skip := range report.Skipped {
		fmt.Println(printable("SKIP  " + skip.Name + ": " + skip.Reason))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nMODEL\tPASSED\tMODEL CALLS\tTOKENS IN\tTOKENS OUT\tCOST")
	for _, m := range report.Models {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\n", printable(m.Model), passRate(m), m.ModelCalls,
			tokenCount(m.Input, m.Estimated), tokenCount(m.Output, m.Estimated), evalCost(m.Spending, report.Currency))
	}
	return table.Flush()
}

func passRate(result eval.Result) string {
	return fmt.Sprintf("%d/%d (%.0f%%)", result.Passes, result.Runs, 100*result.Rate)
}

func evalCost(spent eval.Spending, currency string) string {
	if spent.Cost == nil {
		return "cost unknown"
	}
	return spent.Cost.Rounded() + " " + currency
}

type sessionsCaseCommand struct {
	sessionArgument
	Turn int64 `arg:"" optional:"" help:"The turn's number, as sessions show prints it (default: the latest)."`
}

func (c sessionsCaseCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(operator ops.Operator, session agent.SessionID) error {
		text, err := eval.SaveTurn(ctx, operator.Store, session, c.Turn, logging.Redact)
		if err == nil {
			_, err = os.Stdout.Write(text)
		}
		return err
	})
}
