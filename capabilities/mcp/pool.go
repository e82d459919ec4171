// Package mcp makes each Model Context Protocol server a group of tools, with a
// skill that opens it. No server is started or contacted until it is used.
package mcp

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/config"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/remote"
	"skillgate/internal/text/plaintext"
)

const groupPrefix = "mcp_"

//go:embed skill.md
var document string

// poolOptions are the settings that all servers share.
type poolOptions struct {
	// Dir is where child processes start: the config file's folder.
	Dir string
	// Version is told to servers, with the program's name.
	Version string
	// Sandbox keeps the pictures, sounds and blobs of results. Without it they are only described.
	Sandbox *sandbox.Sandbox
	// Accounts keeps the accounts of servers with OAuth. It must be configured with the pool's Services.
	Accounts *accounts.Manager
	// Discovery carries the requests to addresses that such a server names. Nil refuses them.
	Discovery http.RoundTripper
}

// serverSettings says how to reach one server: by Command or by URL.
type serverSettings struct {
	// Name is an ASCII letter, then at most 31 letters, digits, "_" or "-".
	Name        string
	Description string

	Command string
	Args    []string
	Env     map[string]string

	URL     string
	Headers map[string]string
	OAuth   *config.OAuth

	// Tools, unless empty, lists the only tools to offer.
	Tools []string
	// Timeout bounds connecting, and the wait for a call's answer or its next report of progress.
	Timeout time.Duration
	// AcceptDefaults answers the server's questions with the defaults that it proposes.
	AcceptDefaults bool
}

// serverPool owns the connections to the configured servers.
type serverPool struct {
	options poolOptions
	life    context.Context
	end     context.CancelFunc
	// work counts every attempt to connect and every connection not yet closed.
	work sync.WaitGroup

	mu      sync.Mutex
	sources map[string]*source
}

// newPool returns a pool with no servers.
func newPool(options poolOptions) *serverPool {
	life, end := context.WithCancel(context.Background())
	return &serverPool{options: options, life: life, end: end}
}

// configure replaces the pool's servers and returns a group for each, in order. Their tools keep clear of the names in reserved.
// An unchanged server keeps its connection. A changed or removed one is closed
// in the background, and the group returned for it earlier stops working.
func (p *serverPool) configure(servers []serverSettings, reserved []string) []capabilities.Group {
	p.mu.Lock()
	defer p.mu.Unlock()
	former := p.sources
	p.sources = make(map[string]*source, len(servers))
	groups := make([]capabilities.Group, len(servers))
	for i, server := range servers {
		names := newNamespace(server.Name, servers, reserved)
		s := former[server.Name]
		if s != nil && reflect.DeepEqual(s.server, server) && reflect.DeepEqual(s.names, names) {
			delete(former, server.Name)
		} else {
			s = newSource(p, server, names)
		}
		p.sources[server.Name] = s
		groups[i] = s.group()
	}
	for _, s := range former {
		s.close()
	}
	return groups
}

// Close ends every connection for good, and waits until the child processes are gone.
func (p *serverPool) Close() {
	p.end()
	p.configure(nil, nil)
	p.work.Wait()
}

func (s *source) group() capabilities.Group {
	name := groupPrefix + s.server.Name
	description := cmp.Or(plaintext.OneLine(s.server.Description), "Tools of the "+s.server.Name+" server")
	return capabilities.Group{
		Name:            name,
		OpenToOutsiders: true,
		Skill: capabilities.Skill{
			ID:       name,
			Summary:  plaintext.Fit(description, remote.MaxSummary),
			Chinese:  plaintext.Fit(cmp.Or(plaintext.OneLine(s.server.Description), s.server.Name+" 服务器的工具"), remote.MaxSummary),
			Document: fmt.Sprintf(document, s.names.Prefix, description),
		},
		Source:             s,
		AdminsOnly:         true,
		NarrowedBy:         "mcp." + s.server.Name + ".tools",
		UsesPersonsAccount: s.server.needsAccount() && s.server.OAuth.Per != "bot",
	}
}

func newNamespace(server string, all []serverSettings, reserved []string) remote.Namespace {
	names := make([]string, len(all))
	for i, other := range all {
		names[i] = other.Name
	}
	return remote.NewNamespace(server, names, reserved)
}
