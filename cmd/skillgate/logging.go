package main

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"

	"skillgate/config"
)

var (
	logLevel slog.LevelVar
	// secrets is the last line of defence: each package keeps its own out of its errors.
	secrets atomic.Pointer[strings.Replacer]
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

func hideSecrets(values []string) {
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, "[secret]")
	}
	secrets.Store(strings.NewReplacer(pairs...))
}

func redact(text string) string {
	if replacer := secrets.Load(); replacer != nil {
		return replacer.Replace(text)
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
