package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/address"
	"skillgate/internal/confine/browser"
	"skillgate/internal/confine/links"
)

const (
	maxRedirects = 5
	maxURLBytes  = 8 << 10
)

type fetcher struct {
	options groupOptions
	guard   *address.Guard
	client  *http.Client
}

func newFetcher(options groupOptions) (*fetcher, error) {
	guard, err := address.NewGuard(options.AllowPrivate, options.Proxy)
	if err != nil {
		return nil, err
	}
	return &fetcher{options, guard, &http.Client{Transport: guard.Transport(), CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("more than %d redirects", maxRedirects)
		}
		return capabilities.MayRequest(next.Context(), next.URL.String())
	}}}, nil
}

type fetchArgs struct {
	URL        string `json:"url"`
	Offset     int    `json:"offset,omitempty" jsonschema:"a next_offset; keep the other arguments"`
	Full       bool   `json:"full,omitempty" jsonschema:"the whole page, not only its article"`
	Encoding   string `json:"encoding,omitempty" jsonschema:"only if a result asks for it"`
	Render     bool   `json:"render,omitempty" jsonschema:"run the page's scripts first; slower"`
	Screenshot bool   `json:"screenshot,omitempty" jsonschema:"render it, and add a picture of it"`
}

func (a fetchArgs) renders() bool {
	return a.Render || a.Screenshot
}

func (f *fetcher) effect(_ context.Context, caller agent.Caller, arguments json.RawMessage) capabilities.Effect {
	var args fetchArgs
	_ = capabilities.DecodeArguments(arguments, &args) // the call fails on what is wrong with them
	effect := capabilities.Effect{Kind: capabilities.Fetches, Address: args.URL, ShowsFragment: args.renders(), Yields: capabilities.OutsideLinks}
	if args.Offset > 0 {
		_, effect.Kept = f.keptPages(caller, args).get(args.URL)
	}
	return effect
}

// run always fetches a first part anew, so that it shows the page as it is now.
func (f *fetcher) run(ctx context.Context, caller agent.Caller, args fetchArgs) (part, error) {
	if args.Offset < 0 {
		return part{}, errors.New("offset must not be negative")
	}
	kept := f.keptPages(caller, args)
	p, wasKept := kept.get(args.URL)
	if wasKept && args.Offset > 0 {
		return p.part(args.Offset, caller.ResultLimit(maxResultBytes))
	}
	p, err := f.fetch(ctx, caller, args)
	if err != nil {
		return part{}, err
	}
	result, err := p.part(args.Offset, caller.ResultLimit(maxResultBytes))
	if f.options.Sandbox != nil && (result.NextOffset > 0 || wasKept) {
		kept.put(args.URL, p)
	}
	return result, err
}

func (f *fetcher) fetch(ctx context.Context, caller agent.Caller, args fetchArgs) (page, error) {
	if args.renders() {
		if p, err := f.render(ctx, caller, args); !errors.Is(err, browser.ErrNoPage) {
			return p, err
		}
	}
	timed, cancel := context.WithTimeout(ctx, f.options.Timeout)
	defer cancel()
	got, err := f.download(timed, args.URL)
	if err != nil {
		return page{}, err
	}
	var p page
	if got.isDocument() && f.options.Sandbox != nil {
		// It has its own time limit, which allows for compiling the PDF engine.
		p, err = f.readDocument(ctx, caller, got, args.Encoding)
	} else if p, err = f.read(timed, caller, got, args); errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the page arrived, but could not be read within %s (web.timeout)", f.options.Timeout)
	}
	p.URL = got.url.Redacted()
	return p, cmp.Or(err, checkNotSignIn(args.URL, got, p.Text))
}

// download is a response, not yet decoded.
type download struct {
	url         *url.URL // after redirects
	contentType string
	body        []byte
	rendered    bool
}

// newRequest checks an address, and drops from it what could carry data past the check of known addresses.
func newRequest(ctx context.Context, target string) (*http.Request, error) {
	if len(target) > maxURLBytes {
		return nil, fmt.Errorf("url is longer than %d bytes", maxURLBytes)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSpace(target), nil)
	if err != nil || request.URL.Hostname() == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("url must be a whole http or https address, like https://example.org/page")
	}
	links.Normalize(request.URL)
	request.Host = request.URL.Host
	return request, nil
}

func statusError(status int) error {
	return fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
}

func (f *fetcher) download(ctx context.Context, target string) (download, error) {
	request, err := newRequest(ctx, target)
	if err == nil {
		err = capabilities.MayRequest(ctx, target)
	}
	if err != nil {
		return download{}, err
	}
	request.Header.Set("User-Agent", "Mozilla/5.0 (compatible; Skillgate)")
	request.Header.Set("Accept", "text/html, text/*;q=0.9, */*;q=0.8")
	response, err := f.client.Do(request)
	if err != nil {
		return download{}, f.explain(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return download{}, statusError(response.StatusCode)
	}
	var body []byte
	if response.ContentLength <= f.options.MaxBytes {
		if body, err = io.ReadAll(io.LimitReader(response.Body, f.options.MaxBytes+1)); err != nil {
			return download{}, f.explain(err)
		}
	}
	if max(response.ContentLength, int64(len(body))) > f.options.MaxBytes {
		return download{}, fmt.Errorf("the page is larger than the limit of %d bytes (web.max_bytes)", f.options.MaxBytes)
	}
	return download{url: response.Request.URL, contentType: response.Header.Get("Content-Type"), body: body}, nil
}

// explain words a failure without the addresses of the operator's network.
func (f *fetcher) explain(err error) error {
	network, _ := errors.AsType[*net.OpError](err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, address.ErrNotPublic):
		return address.ErrNotPublic
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the page did not arrive within %s (web.timeout)", f.options.Timeout)
	case network != nil && f.options.Proxy != "":
		return errors.New("the connection through the proxy (web.proxy) failed")
	case unresolved:
		return errors.New("the host name could not be resolved: check its spelling")
	case network != nil:
		err = network.Err
	default:
		if whole, ok := errors.AsType[*url.Error](err); ok {
			err = whole.Err
		}
	}
	return fmt.Errorf("the fetch failed: %w", err)
}
