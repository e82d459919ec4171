package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"skillgate/config"
)

var (
	logLevel slog.LevelVar
	// secrets, longest first, are the last line of defence: each package keeps its own out of its errors.
	secrets atomic.Pointer[[]string]
)

// startLogging logs to standard error, and only warnings until serve sets the configured level.
func startLogging(c *config.Config) {
	hideSecrets(c.Source.Secrets)
	logLevel.Set(max(slog.LevelWarn, c.Log.SlogLevel()))
	options := &slog.HandlerOptions{Level: &logLevel, ReplaceAttr: redactAttribute}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if c.Log.Format == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}

// logWarnings passes err on.
func logWarnings(warnings []string, err error) error {
	for _, warning := range warnings {
		slog.Warn(warning)
	}
	return err
}

// hideSecrets only adds: after a reload, a running turn still uses the former ones.
func hideSecrets(values []string) {
	all := slices.Clone(values)
	if former := secrets.Load(); former != nil {
		all = append(all, *former...)
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	secrets.Store(new(slices.Compact(all)))
}

func redact(text string) string {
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
		attribute.Value = slog.StringValue(redact(value.String()))
	case slog.KindAny:
		attribute.Value = slog.StringValue(redact(fmt.Sprint(value.Any())))
	}
	return attribute
}
