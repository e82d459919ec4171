package config

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// API is one entry of the apis section.
type API struct {
	Description string            `key:"description" doc:"The skill's summary, by which the model chooses it."`
	Spec        string            `key:"spec" rule:"path_or_url" doc:"File or address of its OpenAPI 3 or Swagger 2 description, in JSON or YAML."`
	BaseURL     string            `key:"base_url" rule:"url" doc:"Where every request goes. It may be private. Without a path, it gets the one that the spec names."`
	Headers     map[string]string `key:"headers" names:"header" rule:"line" is:"secret" doc:"HTTP headers for that address."`
	Operations  []string          `key:"operations" rule:"line" doc:"The only operations to offer: ids, tags or globs of them. Empty offers all."`
	Timeout     time.Duration     `key:"timeout" default:"60s" min:"1ms" doc:"Longest wait for a call's answer, and for the spec."`
	OAuth       *OAuth            `key:"oauth" doc:"Signing in to the API."`
}

func (c *Config) checkAPIs(f *findings) {
	for _, name := range slices.Sorted(maps.Keys(c.APIs)) {
		api, key := c.APIs[name], "apis."+name
		f.add(api.Spec == "", key, "needs a spec: the file or address of its OpenAPI description")
		f.add(api.BaseURL == "", key, "needs a base_url, since the addresses in a spec are never used")
		for _, pattern := range api.Operations {
			_, err := path.Match(pattern, "")
			f.add(err != nil, key+".operations", fmt.Sprintf("%q is not a valid glob", pattern))
		}
		api.OAuth.check(f, key+".oauth", api.Headers)
		const clash = "its tools' names would clash with those of %s.%s; rename one of them"
		for _, other := range slices.Sorted(maps.Keys(c.APIs)) {
			f.add(strings.HasPrefix(name, other+"_"), key, fmt.Sprintf(clash, "apis", other))
		}
		for _, other := range slices.Sorted(maps.Keys(c.MCP)) {
			f.add(strings.HasPrefix(name+"_", other+"_") || strings.HasPrefix(other, name+"_"), key, fmt.Sprintf(clash, "mcp", other))
		}
	}
}

// CheckAPINames refuses an API whose tools' names would begin as one of the built-in tools does.
func (c *Config) CheckAPINames(builtIn []string) error {
	f := findings{source: c.Source}
	for _, name := range slices.Sorted(maps.Keys(c.APIs)) {
		if i := slices.IndexFunc(builtIn, func(tool string) bool { return strings.HasPrefix(tool, name+"_") }); i >= 0 {
			f.add(true, "apis."+name, "its tools' names would clash with the built-in "+builtIn[i]+"; give it another name")
		}
	}
	return f.err()
}
