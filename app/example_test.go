package app_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/capabilities"
	"skillgate/config"
)

// Open needs no model and no platform. Here it shows that a group stays closed until a chat activates its skill.
func ExampleOpen() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "skillgate.yaml")
	check(os.WriteFile(path, []byte("data_dir: ./data"), 0o600))

	ping := capabilities.Define("ping", "Do nothing.", func(context.Context, agent.Caller, struct{}) (struct{}, error) { return struct{}{}, nil })
	a := must(app.Open(ctx, must(config.Load(path)), app.WithGroup(capabilities.Group{
		Name: "cap_ping", Skill: capabilities.Skill{ID: "cap_ping", Summary: "Ping", Document: "Use ping."}, Tools: []capabilities.Tool{ping},
	})))
	defer a.Close()

	operator := must(a.OperatorIn(ctx, "cli::example"))
	show := func() {
		for _, tool := range must(a.Gate().Explain(ctx, operator)) {
			if tool.Name == "ping" {
				fmt.Println(tool.Visible, tool.Why)
			}
		}
	}
	show()
	check(a.Gate().Activate(ctx, operator, "cap_ping"))
	show()
	// Output:
	// false activate the skill cap_ping first
	// true opened by the skill cap_ping
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
