package capabilities_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/store"
)

type countArgs struct {
	Text string `json:"text" jsonschema:"the text to count the words of"`
}

type countResult struct {
	Words int `json:"words"`
}

func countWords(_ context.Context, _ agent.Caller, args countArgs) (countResult, error) {
	return countResult{Words: len(strings.Fields(args.Text))}, nil
}

// A group is typed functions and a skill. The gate keeps it closed until that is activated.
func ExampleGroup() {
	words := capabilities.Group{
		Name:  "cap_words",
		Skill: capabilities.Skill{ID: "cap_words", Summary: "Count words", Document: "Use words_count; do not guess."},
		Tools: []capabilities.Tool{capabilities.Define("words_count", "Count the words of a text.", countWords).SafeToRepeat()},
	}

	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	db := must(store.Open(ctx, store.Options{Dir: dir}))
	defer db.Close()
	gate := capabilities.NewGate(dir, db)
	must(gate.Configure(capabilities.Options{Groups: []capabilities.Group{words}}))

	caller := agent.Caller{Session: "tg::42", Speaker: agent.Speaker{ID: "42"}}
	call := agent.ToolCall{Name: "words_count", Arguments: `{"text":"closed until opened"}`}
	fmt.Println(string(must(gate.Admit(ctx, caller, call)).Refusal))

	fmt.Println("activation error:", gate.Activate(ctx, caller, "cap_words"))
	fmt.Println(string(must(gate.Admit(ctx, caller, call)).Run(ctx)))
	// Output:
	// {"ok":false,"error":"words_count was not called: activate the skill cap_words first"}
	// activation error: <nil>
	// {"ok":true,"words":3}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
