package accounts

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
)

const (
	// callbackPath is where a browser comes back to, under the public address.
	callbackPath = "/oauth/callback"
	// nowhere stands in for a public address. Nothing answers there, so the person copies it from the browser.
	nowhere = "http://127.0.0.1:8976"
	// flowTimeout bounds each call of a Flow.
	flowTimeout = 30 * time.Second
)

// Options is what a Manager is made of.
type Options struct {
	Store *store.Store
	// Key encrypts the tokens. If it is empty, KeyFile is used, and made when first needed.
	Key, KeyFile string
	// PublicURL is the address at which browsers reach this bot, or empty.
	PublicURL string
	// Allows reports whether the access rules name a person for a tool group. Nil allows all.
	Allows func(speaker agent.Speaker, group string) bool
}

// Manager keeps no account in memory, so any node and any process sees every change at once.
type Manager struct {
	options  Options
	store    Store
	sealer   sealer
	services atomic.Pointer[[]Service]

	mu sync.Mutex
	// offers holds the services by the feature that has them.
	offers map[string][]Service
}

// New returns a Manager with no services. It touches neither the store nor the key.
func New(options Options) *Manager {
	m := new(Manager)
	m.setUp(options)
	return m
}

func (m *Manager) setUp(options Options) {
	m.options, m.store, m.sealer = options, Store{options.Store}, sealer{key: options.Key, keyFile: options.KeyFile}
	m.offers = map[string][]Service{}
	m.Offer("", nil)
}

// Offer replaces the services that one feature has. All names must differ.
func (m *Manager) Offer(feature string, services []Service) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.offers[feature] = services
	var all []Service
	for _, name := range slices.Sorted(maps.Keys(m.offers)) {
		all = append(all, m.offers[name]...)
	}
	m.services.Store(&all)
}

func (m *Manager) inUse() bool { return len(*m.services.Load()) > 0 }

func (m *Manager) service(name string) (Service, bool) {
	all := *m.services.Load()
	if i := slices.IndexFunc(all, func(s Service) bool { return s.Name == name }); i >= 0 {
		return all[i], true
	}
	return Service{}, false
}

// usableBy lists the services that a person may use.
func (m *Manager) usableBy(caller agent.Caller) (usable []Service) {
	allows := func(group string) bool { return m.options.Allows(caller.Speaker, group) }
	for _, s := range *m.services.Load() {
		platform := caller.Session.Platform()
		onPlatform := s.Platform == "" || s.Platform == platform || platform == known.Terminal
		if onPlatform && (m.options.Allows == nil || platform == known.Terminal || s.Shared && caller.Speaker.Admin || slices.ContainsFunc(s.Groups, allows)) {
			usable = append(usable, s)
		}
	}
	return usable
}

func (m *Manager) redirectURL() string {
	if m.options.PublicURL == "" {
		return nowhere + callbackPath
	}
	return strings.TrimRight(m.options.PublicURL, "/") + callbackPath
}
