package config

// minAccountsKey is the length of the shortest accounts.key.
const minAccountsKey = 16

// Accounts is the accounts section.
type Accounts struct {
	Key string `key:"key" rule:"line" is:"secret" doc:"Random text that encrypts the tokens of connected accounts; at least 16 characters. Left out, on SQLite: the file store/accounts.key in data_dir, made on first use."`
}

// UsesAccounts reports whether anything is configured that people or admins sign in to.
func (c *Config) UsesAccounts() bool {
	for _, server := range c.MCP {
		if server.OAuth.NeedsAccount() {
			return true
		}
	}
	for _, api := range c.APIs {
		if api.OAuth.NeedsAccount() {
			return true
		}
	}
	return c.Feishu.UsesWorkspace() && c.Feishu.Workspace == "person"
}

func (c *Config) checkAccounts(f *findings) {
	f.add(c.Accounts.Key != "" && len(c.Accounts.Key) < minAccountsKey, "accounts.key", "must have at least 16 characters; make one with `openssl rand -hex 32`")
	f.add(c.Accounts.Key == "" && c.Store.PostgresURL != "" && c.UsesAccounts(), "accounts.key",
		"is needed with store.postgres_url, so that all nodes share it; after a `store copy`, use the text of store/accounts.key in data_dir")
	f.add(c.HTTP.PublicURL != "" && c.HTTP.Listen == "", "http.public_url", "needs http.listen")
}
