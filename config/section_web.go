package config

import "time"

// Web is the web section.
type Web struct {
	AllowPrivate []string      `key:"allow_private" rule:"host" doc:"Private IP addresses, CIDR ranges or host names that may be fetched."`
	TrustedHosts []string      `key:"trusted_hosts" rule:"destination" is:"reload" doc:"Hosts on which any address is fetched without asking, as host, host:port or *.domain."`
	Proxy        string        `key:"proxy" rule:"proxy" doc:"HTTP or SOCKS5 proxy for fetches."`
	Timeout      time.Duration `key:"timeout" default:"20s" min:"1ms" doc:"Longest search, or fetch with its parsing."`
	MaxBytes     int64         `key:"max_bytes" default:"5242880" min:"1" doc:"Most that is read of a page."`
	Search       WebSearch     `key:"search" doc:"The service behind web_search. Without a provider, that tool is not offered."`
}

// WebSearch is the web.search section.
type WebSearch struct {
	Provider string `key:"provider" enum:"searxng|brave|tavily|bocha" doc:"The search service."`
	APIKey   string `key:"api_key" rule:"word" is:"secret" doc:"The service's key. SearXNG needs none."`
	BaseURL  string `key:"base_url" rule:"base_url" doc:"Address of your SearXNG, or another one for the other services. It may be private."`
}
