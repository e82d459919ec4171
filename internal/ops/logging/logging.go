// Package logging sets up the process's log, and keeps secrets out of it.
package logging

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"skillgate/config"
)

var (
	// Level is the least level that is written.
	Level slog.LevelVar
	// started is false in a program that keeps its own logger.
	started atomic.Bool
	// secrets, longest first, are the last line of defence: each package keeps its own out of its errors.
	secrets atomic.Pointer[[]string]
)

// Start logs to standard error, and only warnings until serve sets the configured level.
func Start(c *config.Config) {
	Hide(c.Source.Secrets)
	Level.Set(max(slog.LevelWarn, c.Log.SlogLevel()))
	options := &slog.HandlerOptions{Level: &Level, ReplaceAttr: redactAttribute}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if c.Log.Format == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
	started.Store(true)
}

// Redirect sends a log that Start began to w, as text.
func Redirect(w io.Writer) {
	if started.Load() {
		slog.SetDefault(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: &Level, ReplaceAttr: redactAttribute})))
	}
}

// Warnings logs the warnings and passes err on.
func Warnings(warnings []string, err error) error {
	for _, warning := range warnings {
		slog.Warn(warning)
	}
	return err
}

// Hide names secrets for Redact. It only adds: after a reload, a running turn still uses the former ones.
func Hide(values []string) {
	var all []string
	for _, value := range values {
		all = append(all, value, inJSON(value, true), inJSON(value, false))
	}
	if former := secrets.Load(); former != nil {
		all = append(all, *former...)
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	secrets.Store(new(slices.Compact(all)))
}

// inJSON is a text as it stands in a JSON string, such as a tool's result.
func inJSON(text string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(quoted.String()[1:], "\"\n")
}

// Redact replaces every known secret in a text.
func Redact(text string) string {
	if all := secrets.Load(); all != nil {
		for _, secret := range *all {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}

func redactAttribute(_ []string, attribute slog.Attr) slog.Attr {
	switch value := attribute.Value; value.Kind() {
	case slog.KindString:
		attribute.Value = slog.StringValue(Redact(value.String()))
	case slog.KindAny:
		attribute.Value = slog.StringValue(Redact(fmt.Sprint(value.Any())))
	}
	return attribute
}
