// Package feature describes what one folder adds to the bot. The list of them is in app/features.go,
// and another program adds its own with app.WithFeature.
package feature

import (
	"context"
	"net"
	"net/http"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/ops/check"
	"skillgate/internal/store"
)

// Feature is all that one folder adds to the bot. Every field but Name may be left out.
type Feature struct {
	Name string
	// Jobs are what it does in child processes. Only the built-in features can have any.
	Jobs []child.Servable
	// Data is what it keeps in the store, for export, erasure and `store copy`. Its tables come from the store's migrations.
	Data store.Data
	// Check returns what doctor finds on this machine, and the probes that contact a service.
	Check func(ctx context.Context, setup Setup) ([]check.Finding, []check.Probe)
	// Open makes its parts. It must contact nothing and load nothing heavy, since every command calls it.
	Open func(host *Host) (Parts, error)
}

// Parts are what a feature brings to an open bot. Any may be left out.
type Parts struct {
	// Groups are its tools, with their skills.
	Groups []capabilities.Group
	// GroupsOff names groups that it has but has switched off. The access section may still name them.
	GroupsOff []string
	// Configure is called at the start and at each reload, with all features' Groups. It returns the groups that the config describes.
	Configure func(c *config.Config, fixed []capabilities.Group) ([]capabilities.Group, error)

	Commands []bots.Command
	// Filter sees each message before it is stored. It may change it, or drop it by returning false.
	Filter func(*bots.Inbound) (wanted bool)

	// Background takes the group messages that start no turn. Only one feature may have it.
	Background bots.Background

	// Origins are the kinds of turn that it begins.
	Origins bots.Origins
	// Pinnings lists the callers to whom the config gives fixed skills. The gate refuses a config that gives one a skill it may not
	// have.
	Pinnings func(c *config.Config) []capabilities.Pinning
	// ChatGone is called when a chat can no longer be reached. It must be safe to repeat.
	ChatGone func(ctx context.Context, session agent.SessionID) error
	// CheckPlatforms may refuse a config that names a platform which does not exist. Only a process that runs turns knows them all.
	CheckPlatforms func(c *config.Config, exists func(agent.Platform) bool) error
	// Reloaded is called with each config that a reload has accepted whole.
	Reloaded func(c *config.Config)

	// Platforms are chat platforms that `skillgate serve` answers on, beside the config's.
	Platforms []Platform
	// Reviews wait for an admin's decision.
	Reviews []Reviews

	// Routes are served at http.listen, by the patterns of http.ServeMux.
	Routes map[string]http.Handler
	// Listeners have addresses of their own.
	Listeners []Listener

	// QueueDue is called twice a second, to put what has become due into its session's inbox.
	QueueDue func(ctx context.Context) error
	// Work runs for as long as turns do, in `skillgate serve` and `skillgate chat`. It returns when ctx ends.
	Work func(ctx context.Context)
	// Upkeep runs in `skillgate serve` alone. It returns when ctx ends.
	Upkeep func(ctx context.Context)
	// Health reports on the feature's background work, for the console. It contacts no service.
	Health func(ctx context.Context, language string) []check.Finding
	// Troubles say what of it has stopped working, for the overview. Unlike Health it must be quick at any size.
	Troubles func(ctx context.Context, language string) []string
	Close    func()
}

// Listener is an HTTP server. Key is the config's key for its Address.
type Listener struct {
	Key, Address string
	Handler      http.Handler
	// OrAnyPort takes a free port if Address is in use.
	OrAnyPort bool
	// Started, if set, is told the address once it is listened on.
	Started func(ctx context.Context, address net.Addr) error
}

// Platform is a chat platform. Roster is asked again at each reload.
type Platform struct {
	Adapter bots.Adapter
	Roster  func(c *config.Config) bots.Roster
}

// Host is what the core offers to a feature.
type Host struct {
	// Config is the one that the process started with.
	Config *config.Config
	// Store is nil while doctor opens a feature only to see its tools.
	Store   *store.Store
	Sandbox *sandbox.Sandbox
	Gate    *capabilities.Gate
	Meter   Meter
	// Runtime returns nil unless this process serves chats.
	Runtime func() *bots.Runtime
	// Node describes this process, while it serves chats.
	Node func() store.Node
	// ModelOf returns the model that answers in a session. The common one has no address of its own.
	ModelOf func(ctx context.Context, session agent.SessionID) (config.Model, error)
	// Health and Troubles gather those of all features.
	Health   func(ctx context.Context, language string) []check.Finding
	Troubles func(ctx context.Context, language string) []string
	// Reviews returns those of all features, once they are open.
	Reviews func() []Reviews
	// Probes returns the probes of all features for a config.
	Probes func(ctx context.Context, c *config.Config) []check.Probe
}

// Meter holds a feature's requests to a model's provider to the budgets.
type Meter interface {
	// Check returns a *agent.BudgetError if the caller has reached a cap. The zero Caller is held only to the totals.
	Check(ctx context.Context, caller agent.Caller) error
	// Spend prices a reply and counts it in usage, also after ctx has ended.
	Spend(ctx context.Context, caller agent.Caller, reply agent.Reply) error
}

// Files returns a session's files, with the caller's rights. Changes go through the trash.
func (h *Host) Files(caller agent.Caller) *sandbox.Root { return h.Sandbox.ForCaller(caller) }

// Setup is what doctor shows a feature.
type Setup struct {
	Config  *config.Config
	Catalog skills.Catalog
	// Groups are the features' fixed groups.
	Groups []capabilities.Group
}
