package capabilities_test

import (
	"context"
	"fmt"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
)

// A tool is one struct and one function. Its schema comes from the struct.
func ExampleDefine() {
	type args struct {
		Text  string `json:"text" jsonschema:"the text to repeat"`
		Times int    `json:"times,omitempty"`
	}
	type result struct {
		Text string `json:"text"`
	}
	tool := capabilities.Define("repeat", "Repeat a text.", func(_ context.Context, _ agent.Caller, a args) (result, error) {
		return result{strings.Repeat(a.Text, max(a.Times, 2))}, nil
	}).OnlyReads().SafeToRepeat()
	fmt.Println(tool.Name, tool.Schema.Required, tool.Schema.Properties["text"].Description)
	// Output: repeat [text] the text to repeat
}
