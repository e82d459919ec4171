package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"
)

// listing is the flag of every command that lists something.
type listing struct {
	JSON bool `name:"json" help:"Print JSON."`
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printList prints items as a JSON array, or as a table with a row for each.
func printList[T any](how listing, items []T, heading []string, row func(T) []string) error {
	if how.JSON {
		return printJSON(append([]T{}, items...))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(heading, "\t"))
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = strings.Map(spaceForControl, cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// spaceForControl keeps users' text from moving the operator's cursor.
func spaceForControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
