package config

import "time"

// MCPServer is one entry of the mcp section. It has either a Command or a URL.
type MCPServer struct {
	Description    string            `key:"description" doc:"The skill's summary, by which the model chooses it."`
	Type           string            `key:"type" enum:"stdio|http|streamable-http|streamableHttp|streamable_http|sse" doc:"Optional, as in a server's own README. It must agree with command or url; sse is not supported."`
	Command        string            `key:"command" rule:"command" doc:"Program that speaks MCP on its standard input and output."`
	Args           []string          `key:"args" doc:"The program's arguments, as a list."`
	Env            map[string]string `key:"env" names:"variable" is:"secret" doc:"The program's environment, besides PATH and HOME."`
	URL            string            `key:"url" rule:"url" is:"secret" doc:"Address of a streamable HTTP server."`
	Headers        map[string]string `key:"headers" names:"header" rule:"line" is:"secret" doc:"HTTP headers for that address."`
	Tools          []string          `key:"tools" rule:"word" doc:"The only tools to offer, by the server's names. Empty offers all."`
	Timeout        time.Duration     `key:"timeout" default:"60s" min:"1ms" doc:"Longest wait for a call's answer or its next report of progress."`
	OAuth          *OAuth            `key:"oauth" doc:"Signing in to a server that is reached by url."`
	AcceptDefaults bool              `key:"accept_defaults" default:"false" doc:"Answer the server's questions with the defaults that it proposes. Nobody is asked."`
}

func (s MCPServer) check(f *findings, key string) {
	f.add(s.Type == "sse", key+".type", "the older HTTP+SSE transport is not supported; use the server's streamable HTTP address, which often ends in /mcp, with type http")
	f.add(s.Type == "stdio" && s.Command == "", key+".type", "stdio goes with command")
	f.add(s.Type != "" && s.Type != "stdio" && s.URL == "", key+".type", s.Type+" goes with url")
	f.add(s.OAuth != nil && s.URL == "", key+".oauth", "goes with url")
	s.OAuth.check(f, key+".oauth", s.Headers)
}
