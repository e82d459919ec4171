package api

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/capabilities/accounts/oauth"
	"skillgate/config"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/openapi"
	"skillgate/internal/remote"
	"skillgate/internal/text/plaintext"
)

const (
	groupPrefix = "api_"
	// cooldown is how long a failure to read the spec is remembered.
	cooldown = 15 * time.Second
)

//go:embed skill.md
var document string

// source is one API as the gate sees it.
type source struct {
	name     string
	settings config.API
	base     *url.URL
	names    remote.Namespace
	sandbox  *sandbox.Sandbox

	// protected is set with oauth, and client with its client_credentials grant.
	protected oauth.Server
	client    *oauth.ClientCredential

	loading singleflight.Group
	loaded  atomic.Pointer[loadedSpec]
}

// loadedSpec is the outcome of reading the spec.
type loadedSpec struct {
	tools []capabilities.Tool
	err   error
	at    time.Time
}

// newSource contacts nothing. guarded carries the requests to addresses that the API names for signing in.
func newSource(name string, settings config.API, box *sandbox.Sandbox, signIns *accounts.Manager, guarded http.RoundTripper) *source {
	base, _ := url.Parse(settings.BaseURL) // the config has checked it
	s := &source{name: name, settings: settings, base: base, names: remote.NewNamespace(name, nil, nil), sandbox: box}
	if settings.OAuth != nil {
		s.protected = oauth.Server{
			Name: oauth.ServiceName(name, groupPrefix), Group: groupPrefix + name, Key: s.key("oauth"), URL: settings.BaseURL, Settings: *settings.OAuth,
			Accounts: signIns, Guarded: guarded, Timeout: settings.Timeout, Hide: s.hideInError,
		}
		if !settings.OAuth.NeedsAccount() {
			s.client = s.protected.NewClientCredential()
		}
	}
	return s
}

func (s *source) key(setting string) string { return "apis." + s.name + "." + setting }

func (s *source) group() capabilities.Group {
	name := groupPrefix + s.name
	description := cmp.Or(plaintext.OneLine(s.settings.Description), "Operations of the "+s.name+" API")
	return capabilities.Group{
		Name: name,
		Skill: capabilities.Skill{
			ID: name, Summary: plaintext.Fit(description, remote.MaxSummary), Document: fmt.Sprintf(document, s.names.Prefix, description),
			Chinese: plaintext.Fit(cmp.Or(plaintext.OneLine(s.settings.Description), s.name+" API 的操作"), remote.MaxSummary),
		},
		Source:             s,
		NarrowedBy:         s.key("operations"),
		OpenToOutsiders:    true,
		AdminsOnly:         true,
		UsesPersonsAccount: s.settings.OAuth.NeedsAccount() && s.settings.OAuth.Per != "bot",
	}
}

// Owns implements capabilities.Source.
func (s *source) Owns(tool string) bool { return s.names.Owns(tool) }

// List implements capabilities.Source. All who have an account get the same tools.
func (s *source) List(ctx context.Context, caller agent.Caller) (capabilities.Listing, error) {
	if s.settings.OAuth.NeedsAccount() {
		if _, err := s.token(ctx, caller, ""); oauth.NeedsSignIn(err) {
			return capabilities.Listing{}, s.protected.SignInAfter(err, caller)
		}
	}
	tools, err := s.loadedTools(ctx)
	return capabilities.Listing{Tools: tools}, err
}

// loadedTools reads the spec on first use. That work belongs to no caller, so one who gives up does not spoil it for the others.
func (s *source) loadedTools(ctx context.Context) ([]capabilities.Tool, error) {
	if last := s.loaded.Load(); last == nil || last.err != nil && time.Since(last.at) > cooldown {
		select {
		case <-s.loading.DoChan("", func() (any, error) { s.loaded.Store(s.load(context.WithoutCancel(ctx))); return nil, nil }):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	last := s.loaded.Load()
	return last.tools, last.err
}

func (s *source) load(ctx context.Context) *loadedSpec {
	spec, err := s.readSpec(ctx)
	if err != nil {
		slog.Warn("an API's spec cannot be read", "api", s.name, "error", err)
		return &loadedSpec{err: fmt.Errorf("the spec of the API %s cannot be read (`skillgate doctor` and the operator's log say why)", s.name), at: time.Now()}
	}
	for _, problem := range spec.Problems {
		slog.Warn("a part of an API's spec is not offered", "api", s.name, "problem", problem)
	}
	return &loadedSpec{tools: s.tools(spec)}
}

// readSpec words its error for the operator.
func (s *source) readSpec(ctx context.Context) (spec openapi.Spec, err error) {
	text, err := s.specText(ctx)
	if err == nil {
		spec, err = openapi.Job.Run(ctx, openapi.Request{Text: text, Only: s.settings.Operations}, child.Call{For: child.Person(groupPrefix + s.name)})
	}
	if err != nil && s.specIsRemote() {
		err = errors.New(s.secrets().HideWithURL("spec", s.settings.Spec, err.Error()))
	}
	return spec, err
}

func (s *source) specIsRemote() bool { return strings.Contains(s.settings.Spec, "://") }

func (s *source) specText(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Timeout)
	defer cancel()
	content, err := s.openSpec(ctx)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, openapi.MaxBytes+1))
	if len(text) > openapi.MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", openapi.MaxBytes>>20)
	}
	return text, err
}

// openSpec sends the API's headers only if the spec lies at the API's own host.
func (s *source) openSpec(ctx context.Context) (io.ReadCloser, error) {
	if !s.specIsRemote() {
		return os.Open(s.settings.Spec)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.settings.Spec, nil)
	if err != nil {
		return nil, err
	}
	if remote.SameOrigin(request.URL, s.base) {
		s.addHeaders(request)
	}
	response, err := (&http.Client{CheckRedirect: remote.StayOnHost}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("its server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.Body, nil
}

func (s *source) addHeaders(request *http.Request) {
	for name, value := range s.settings.Headers {
		request.Header.Set(name, value)
	}
}

// secrets are the settings' values that are masked in every answer.
func (s *source) secrets() remote.Secrets {
	found := remote.Secrets{}
	for name, value := range s.settings.Headers {
		found.AddIfSecret("headers."+name, name, value)
	}
	if s.settings.OAuth != nil {
		found.Add("oauth.client_secret", s.settings.OAuth.ClientSecret)
	}
	found.AddFromURL("base_url", s.settings.BaseURL)
	return found
}

// hideInError also masks the address, and every header whatever it looks like.
func (s *source) hideInError(text string) string {
	found := s.secrets()
	for name, value := range s.settings.Headers {
		found.Add("headers."+name, value)
	}
	return found.HideWithURL("base_url", s.settings.BaseURL, text)
}
