package config_test

import (
	"fmt"
	"log"

	"skillgate/config"
)

// Keys that the file leaves out get their defaults.
func ExampleLoad() {
	c, err := config.Load("testdata/example.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.LLM.Model, c.LLM.MaxTools, c.Location())
	// Output: some-model 128 Asia/Shanghai
}
