package bots_test

import (
	"context"
	"fmt"

	"skillgate/bots"
)

// A chat command is answered at once, without the model. A feature brings it in its Parts.
func ExampleCommand() {
	pong := bots.Phrase{En: "Here, %s.", Zh: "在，%s。"}
	commands := bots.Commands{{
		Name: "ping", Help: bots.Phrase{En: "See whether the bot is up", Zh: "检查机器人是否在线"},
		Run: func(_ context.Context, in bots.Received, _ []string) (bots.Reply, error) {
			return in.Say(pong, in.Person()), nil
		},
	}}
	menu := commands.Menu("zh")
	fmt.Println(commands.Check(), commands.Has("/ping"), menu[len(menu)-1].Description)
	// Output: <nil> true 检查机器人是否在线
}
