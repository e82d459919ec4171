package mcp

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillgate/internal/remote"
)

// hideSecrets replaces, in an error's text, what the server's env, headers and
// url hold, and the keys among its args, with the name of that setting.
func (s serverSettings) hideSecrets(text string) string {
	found := s.resultSecrets()
	for name, value := range s.Env {
		found.Add("env."+name, value)
	}
	for name, value := range s.Headers {
		found.Add("headers."+name, value)
	}
	return found.HideWithURL("url", s.URL, text)
}

// hideArgs does the same for the command's arguments, which may carry keys too.
func (s serverSettings) hideArgs(text string) string {
	found := remote.Secrets{}
	for i, arg := range s.Args {
		if strings.HasPrefix(arg, "--") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		found.Add(fmt.Sprint("args.", i), arg)
	}
	return found.Hide(text)
}

// resultSecrets are the values to mask in a successful result. They are fewer than in an error,
// because a result is of no use without the folder, the host or the word "production" that a setting holds.
func (s serverSettings) resultSecrets() remote.Secrets {
	found := remote.Secrets{}
	for name, value := range s.Env {
		found.AddIfSecret("env."+name, name, value)
	}
	for name, value := range s.Headers {
		found.AddIfSecret("headers."+name, name, value)
	}
	if s.OAuth != nil {
		found.Add("oauth.client_secret", s.OAuth.ClientSecret)
	}
	found.AddFromURL("url", s.URL)
	for i, arg := range s.Args {
		setting := fmt.Sprint("args.", i)
		found.AddFromURL(setting, arg)
		if flag, value, joined := strings.Cut(arg, "="); joined {
			found.AddFromFlag(setting, flag, value)
		}
		if i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.Contains(s.Args[i-1], "=") && !strings.HasPrefix(arg, "-") {
			found.AddFromFlag(setting, s.Args[i-1], arg)
		}
	}
	return found
}

// hideSecrets is Server.hideSecrets, and masks the tokens too.
func (s *source) hideSecrets(text string) string {
	return s.server.hideSecrets(s.tokens.addTo(remote.Secrets{}).Hide(text))
}

// resultMask masks the secrets in what a server says when all is well.
func (s *source) resultMask() func(string) string {
	return s.tokens.addTo(s.server.resultSecrets()).Replacer().Replace
}

// recentTokens are the last few that went to a server, which might repeat them in an answer.
type recentTokens struct {
	mu     sync.Mutex
	tokens []string
}

func (r *recentTokens) note(token string) {
	const kept = 8
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.tokens, token) {
		r.tokens = append(r.tokens[max(len(r.tokens)-kept+1, 0):], token)
	}
}

func (r *recentTokens) addTo(found remote.Secrets) remote.Secrets {
	r.mu.Lock()
	defer r.mu.Unlock()
	found.Add("oauth token", r.tokens...)
	return found
}
