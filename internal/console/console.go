// Package console is the web console: pages that show an operator what the bot did and why, and
// what waits for them. It acts through internal/ops, and never writes the config.
package console

import (
	"context"
	"embed"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/bots/webchat"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/ops/check"
	"skillgate/internal/ops/logging"
	"skillgate/internal/store"
)

const (
	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
	maxFormBytes = 16 << 10
)

//go:embed static templates
var embedded embed.FS

// Console is an http.Handler. Who is signed in is kept in the store, so any node can serve any request.
type Console struct {
	store    *store.Store
	gate     *capabilities.Gate
	sandbox  *sandbox.Sandbox
	chat     *webchat.Adapter
	runtime  func() *bots.Runtime
	health   func(ctx context.Context, language string) []check.Finding
	troubles func(ctx context.Context, language string) []string
	probes   func(context.Context, *config.Config) []check.Probe
	node     func() store.Node
	reviews  func() []feature.Reviews
	config   atomic.Pointer[config.Config]
	zone     *time.Location
	// base is the path of console.public_url, and secure whether that is https.
	base   string
	secure bool

	handler   func() http.Handler
	languages map[string]func() *language
	reports   reportCache
	directory directory
}

// newConsole returns a console. It reads no template and no row until a page is asked for.
func newConsole(host *feature.Host) *Console {
	public, _ := url.Parse(host.Config.Console.PublicURL) // the config has checked it
	c := &Console{
		store: host.Store, gate: host.Gate, sandbox: host.Sandbox, runtime: host.Runtime, node: host.Node, probes: host.Probes, health: host.Health, troubles: host.Troubles, reviews: host.Reviews,
		chat: webchat.New(host.Store), zone: host.Config.Location(), base: public.Path, secure: public.Scheme == "https",
	}
	c.config.Store(host.Config)
	c.languages = c.newLanguages()
	logging.Hide(host.Config.Source.Secrets)

	protection := http.NewCrossOriginProtection()
	if public.Host != "" { // a proxy may pass on another Host
		_ = protection.AddTrustedOrigin(public.Scheme + "://" + public.Host) // a scheme and a host are an origin
	}
	c.handler = sync.OnceValue(func() http.Handler { return protection.Handler(c.routes()) })
	return c
}

func (c *Console) signOutFormerOperators(ctx context.Context) {
	keep := func(person string) bool { return mayOperate(c.operator(), person) }
	if err := (queries{c.store}).revokeTokens(ctx, keep); err != nil {
		slog.Warn("former operators' sign-ins were not deleted; they are refused all the same", "error", err)
	}
}

func (c *Console) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /static/{file}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=300")
		http.ServeFileFS(w, r, embedded, "static/"+r.PathValue("file"))
	})
	routes.Handle("GET "+signInPath, c.serve(signInPage))
	routes.Handle("POST "+signInPath, c.serve(signIn))
	for pattern, page := range signedInRoutes() {
		routes.Handle(pattern, c.serve(signedIn(page)))
	}
	return routes
}

// signedInRoutes are all pages and actions but those of signing in.
func signedInRoutes() map[string]handler {
	return map[string]handler{
		"GET /{$}":                      overviewPage,
		"GET /failures":                 failuresPage,
		"GET /chat":                     ownChatPage,
		"GET /chat/messages":            ownMessages,
		"GET /chat/tools":               ownTools,
		"GET /chat/file":                ownFile,
		"POST /chat/send":               inOwnChat(sendInChat),
		"POST /chat/press":              inOwnChat(pressInChat),
		"POST /chat/stop":               inOwnChat(stopInChat),
		"GET /chats":                    chatsPage,
		"GET /chats/{session}":          chatPage,
		"GET /chats/{session}/files":    filesPage,
		"GET /chats/{session}/file":     downloadFile,
		"GET /chats/{session}/case":     downloadCase,
		"GET /chats/{session}/export":   exportChat,
		"POST /chats/{session}/stop":    stopTurn,
		"GET /waiting":                  waitingPage,
		"POST /approvals/{id}/allow":    decide(agent.Approved),
		"POST /approvals/{id}/deny":     decide(agent.Denied),
		"POST /reviews/{name}/{id}":     decideReview,
		"GET /reviews/{name}/{id}/file": downloadReviewedFile,
		"POST /pairings/{code}/allow":   admit,
		"POST /pairings/{code}/deny":    turnAway,
		"POST /pairings/{code}/block":   blockRequest,
		"POST /pairings/{code}/remove":  removePairing,
		"GET /admissions":               admissionsPage,
		"POST /outbox/{id}/retry":       retryMessage,
		"POST /outbox/{id}/drop":        dropMessage,
		"GET /skills":                   skillsPage,
		"GET /skills/access":            accessPage,
		"POST /test/models":             testModels,
		"POST /test/servers/{name}":     testServer,
		"GET /people":                   peoplePage,
		"GET /people/{person}":          personPage,
		"GET /people/{person}/export":   exportPerson,
		"GET /people/{person}/erase":    confirmErasure,
		"POST /people/{person}/erase":   erasePerson,
		"GET /usage":                    usagePage,
		"GET /usage.csv":                usageCSV,
		"GET /audit":                    auditPage,
		"GET /audit.csv":                auditCSV,
		"POST /signout":                 signOut,
		"/":                             func(v *visit) error { return v.notFound() },
	}
}

// ServeHTTP takes paths with and without that of console.public_url, since proxies differ in whether they strip it.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	switch {
	case c.base != "" && r.URL.Path == c.base:
		http.Redirect(w, r, c.base+"/", http.StatusSeeOther)
	case c.base != "" && strings.HasPrefix(r.URL.Path, c.base+"/"):
		http.StripPrefix(c.base, c.handler()).ServeHTTP(w, r)
	default:
		c.handler().ServeHTTP(w, r)
	}
}

// link returns the address of a page. query is pairs of a name and a value, of which those with no value are left out.
func (c *Console) link(path string, query ...string) string {
	values := url.Values{}
	for i := 0; i+1 < len(query); i += 2 {
		if query[i+1] != "" {
			values.Set(query[i], query[i+1])
		}
	}
	return strings.TrimSuffix(c.base+path+"?"+values.Encode(), "?")
}

func chatPath(session agent.SessionID) string { return "/chats/" + url.PathEscape(string(session)) }

func personPath(person string) string { return "/people/" + url.PathEscape(person) }
