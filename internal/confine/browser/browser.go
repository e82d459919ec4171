// Package browser renders one page in Chromium, in a jail that ends with the call.
// The profile lies in the jail's memory, and the page's only way out is the caller's proxy.
package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/confine/jail"
)

const (
	memoryMB = 2048
	tmpMB    = 512
	// overhead is the time that starting, reading the page and taking its picture may add to a request's Patience.
	overhead = 40 * time.Second
	slotWait = time.Minute
)

// flags give the browser's own profile no proxy, and so no network: only the page's context has one.
// Chromium's sandbox needs user namespaces, which the jail withholds, so the jail stands in for it.
const flags = `--headless --no-sandbox --no-zygote --disable-gpu --disable-quic --no-first-run --no-startup-window --disable-breakpad ` +
	`--disable-background-networking --disable-component-update --disable-sync --disable-extensions --disable-domain-reliability --no-pings ` +
	`--disable-features=AutofillServerCommunication,OptimizationHints,Translate,MediaRouter,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable ` +
	`--mute-audio --hide-scrollbars --user-data-dir=/tmp/profile --remote-debugging-pipe ` +
	`--ignore-certificate-errors` // the proxy ends the page's TLS, and verifies the real host's itself

// Browser is the installed Chromium. It is safe for concurrent use.
type Browser struct {
	program string
	jail    *jail.OnDemand
	slots   *child.Slots
}

// Find starts nothing. private holds what the browser must not see. Its error says why pages cannot be rendered here.
func Find(private []string) (*Browser, error) {
	// The distributions' launchers read files in /etc that the jail lacks.
	program, err := jail.Find("chromium", "/usr/lib/chromium/chromium", "/usr/lib64/chromium-browser/chromium-browser", "/usr/local/bin/chromium")
	if err != nil {
		return nil, err
	}
	atOnce := max(2, runtime.GOMAXPROCS(0)/2)
	options := func() jail.Options {
		return jail.Options{Private: private, MemoryMB: memoryMB, TmpMB: tmpMB, MaxProcesses: 1024}
	}
	return &Browser{program, jail.NewOnDemand(options), child.NewSlots(atOnce, atOnce/2)}, nil
}

// Version runs the browser in its jail, for doctor.
func (b *Browser) Version(ctx context.Context) (string, error) {
	var output strings.Builder
	code, err := b.jail.Run(ctx, jail.Command{Script: b.program + " --version", Output: &output})
	if err == nil && code != 0 {
		err = fmt.Errorf("chromium does not start in the sandbox: %s", output.String())
	}
	return strings.TrimSpace(output.String()), err
}

// Request names a page.
type Request struct {
	URL        string
	Screenshot bool
	For        child.Person
	// Proxy serves the page's requests until its listener is closed.
	Proxy func(net.Listener)
	// Patience is how long the page may load. What it shows then is taken.
	Patience time.Duration
	// MaxBytes bounds the HTML.
	MaxBytes int64
}

// Render returns once all of the browser's processes are gone. Its errors are fit for a model.
func (b *Browser) Render(ctx context.Context, request Request) (page Page, err error) {
	waiting, stopWaiting := context.WithTimeoutCause(ctx, slotWait, errors.New("too many pages are being rendered: try again"))
	defer stopWaiting()
	release, err := b.slots.Wait(waiting, request.For)
	if err != nil {
		return page, err
	}
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, request.Patience+overhead, errors.New("the page keeps the browser too busy to be read"))
	defer cancel()
	errDone := errors.New("the browser has done its work")
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	// The first connection to the proxy's port, which the shell makes before Chromium starts, is the pipe that controls it.
	host, port, _ := net.SplitHostPort(jail.ProxyAddress)
	code, ended := b.jail.Run(ctx, jail.Command{
		Script: fmt.Sprintf("exec %s %s 3<>/dev/tcp/%s/%s 4>&3", b.program, flags, host, port), MaxFileBytes: tmpMB << 20, Output: io.Discard,
		Proxy: func(listener net.Listener) {
			pipe, failed := listener.Accept()
			if failed != nil {
				return
			}
			go func() {
				defer pipe.Close()
				shown, failed := visit(newSession(pipe, request.MaxBytes), request)
				if !errors.Is(failed, errGone) { // the jail knows the cause of that
					stop(outcome{errDone, shown, failed})
				}
			}()
			request.Proxy(listener)
		},
	})
	if done, ok := errors.AsType[outcome](ended); ok {
		return done.page, done.failure
	}
	switch {
	case errors.Is(ended, jail.ErrMemory), errors.Is(ended, jail.ErrProcesses):
		return page, fmt.Errorf("the browser was stopped, since %w", ended)
	case ctx.Err() != nil:
		return page, context.Cause(ctx)
	}
	slog.Warn("the browser did not run", "exit_code", code, "error", ended)
	return page, errors.New("the browser did not run; the operator can see why with `skillgate doctor`")
}

// outcome is the cause with which a finished visit ends its jail.
type outcome struct {
	error
	page    Page
	failure error
}
