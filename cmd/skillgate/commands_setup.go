package main

// setupCommands are those that a new operator meets first.
type setupCommands struct {
	Init   initCommand   `cmd:"" help:"Ask a few questions, and write a config and a .env."`
	Doctor doctorCommand `cmd:"" help:"Check the config, folders, store, bots, model, MCP servers and skills."`
	Chat   chatCommand   `cmd:"" help:"Talk to the agent in the terminal. It needs no bot."`
}
