package agent_test

import (
	"fmt"

	"skillgate/agent"
)

func ExampleNewSessionID() {
	session := agent.NewSessionID("web", "lobby", "7")
	fmt.Println(session, session.Platform())
	// Output: web::lobby::7 web
}

func ExampleFailedResult() {
	result := agent.FailedResult("there is no such ticket")
	fmt.Println(string(result), agent.Succeeded(result))
	// Output: {"ok":false,"error":"there is no such ticket"} false
}
