package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"skillgate/bots"
	"skillgate/feature"
	"skillgate/internal/ops/metrics"
)

const (
	requestTimeout = 30 * time.Second
	readyTimeout   = 2 * time.Second
	drainTimeout   = 3 * time.Second
)

// serveHTTP adds health and metrics to the webhooks in public, and serves until ctx ends.
func (a *App) serveHTTP(ctx context.Context, group *errgroup.Group, public *http.ServeMux, runtime *bots.Runtime, counters *metrics.Metrics) error {
	addresses, private := a.config.HTTP, http.NewServeMux()
	if addresses.Listen == "" && addresses.MetricsListen == "" {
		return nil
	}
	for _, routes := range []*http.ServeMux{public, private} {
		routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
		routes.Handle("GET /readyz", a.readiness(runtime))
	}
	withMetrics := private
	if addresses.MetricsListen == "" {
		withMetrics = public
	}
	withMetrics.Handle("GET /metrics", counters.Handler(a.store, runtime.Readiness))
	return errors.Join(
		listen(ctx, group, feature.Listener{Key: "http.listen", Address: addresses.Listen, Handler: public}),
		listen(ctx, group, feature.Listener{Key: "http.metrics_listen", Address: addresses.MetricsListen, Handler: private}))
}

// readiness names what is not ready. Apart from a suspension's reason it leaves the cause to the log, as the route may be public.
func (a *App) readiness(runtime *bots.Runtime) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
		defer cancel()
		var unready []string
		if a.store.Ping(ctx) != nil {
			unready = append(unready, "store")
		}
		platforms := runtime.Readiness()
		for _, platform := range slices.Sorted(maps.Keys(platforms)) {
			if suspension, ok := errors.AsType[*bots.SuspendedError](platforms[platform]); ok {
				unready = append(unready, fmt.Sprintf("%s (%s)", platform, suspension.Reason))
			} else if platforms[platform] != nil {
				unready = append(unready, string(platform))
			}
		}
		if len(unready) > 0 {
			http.Error(w, "not ready: "+strings.Join(unready, ", "), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	}
}

func listen(ctx context.Context, group *errgroup.Group, l feature.Listener) error {
	if l.Address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", l.Address)
	if host, _, _ := net.SplitHostPort(l.Address); l.OrAnyPort && errors.Is(err, syscall.EADDRINUSE) {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", l.Key, err)
	}
	slog.Info("listening", "key", l.Key, "address", listener.Addr())
	if l.Started != nil {
		if err := l.Started(ctx, listener.Addr()); err != nil {
			return errors.Join(err, listener.Close())
		}
	}
	server := &http.Server{
		Handler: l.Handler, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: 4 * requestTimeout, MaxHeaderBytes: 32 << 10,
	}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("%s: %w", l.Key, err)
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		draining, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		_ = server.Shutdown(draining) // what is cut off was not acknowledged, and comes again
		return nil
	})
	return nil
}
