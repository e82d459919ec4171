package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/browser"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/egress"
)

const noBrowser = "render is not available here: the operator would have to install Chromium, as docs/web.md says"

// scriptsAdvice is the way out of a page that looks empty.
func (f *fetcher) scriptsAdvice() string {
	if f.options.Browser == nil {
		return noBrowser
	}
	return "fetch it again with render: true"
}

// render reads a page after its scripts have run. For a file, the error is browser.ErrNoPage.
func (f *fetcher) render(ctx context.Context, caller agent.Caller, args fetchArgs) (page, error) {
	if f.options.Browser == nil {
		return page{}, errors.New(noBrowser)
	}
	request, err := newRequest(ctx, args.URL)
	if err != nil {
		return page{}, err
	}
	target := request.URL.String()
	if _, route, found := strings.Cut(strings.TrimSpace(args.URL), "#"); found {
		target += "#" + route
	}
	traffic := f.newTraffic(ctx)
	proxy, err := egress.New(egress.Options{Transport: traffic, Hosts: []string{"*"}, Audit: func(egress.Event) error { return nil }}) // traffic audits
	if err != nil {
		return page{}, err
	}
	shown, err := f.options.Browser.Render(ctx, browser.Request{
		URL: target, Screenshot: args.Screenshot, For: child.PersonOf(caller), Proxy: proxy.Serve, Patience: f.options.Timeout, MaxBytes: f.options.MaxBytes,
	})
	if err != nil || shown.Status >= http.StatusBadRequest {
		return page{}, traffic.whyNoPage(shown, err)
	}
	final, err := url.Parse(shown.URL)
	if err != nil || final.Host == "" {
		return page{}, errors.New("the page's scripts went on to an address that is no web page")
	}
	args.Encoding = ""
	got := download{url: final, contentType: "text/html; charset=utf-8", body: []byte(shown.HTML), rendered: true}
	p, err := f.read(ctx, caller, got, args)
	if err = cmp.Or(err, checkNotSignIn(args.URL, got, p.Text)); err != nil {
		return page{}, err
	}
	lacks := append(traffic.refusals(), p.Info.LeftOut)
	if !shown.Settled {
		lacks = append(lacks, fmt.Sprintf("whatever the page was still loading after %s (web.timeout)", f.options.Timeout))
	}
	if p.Text == "" {
		p.Text = "[the page shows no text, even with its scripts]"
	}
	if shown.Cut {
		lacks = append(lacks, fmt.Sprintf("in the picture, all below the first %d pixels", browser.MaxScreenshotHeight))
	}
	if args.Screenshot {
		if _, err := p.files.Save(ctx, f.options.Sandbox, caller, "screenshot", shown.Screenshot); err != nil {
			return page{}, fmt.Errorf("the screenshot could not be saved: %w", err)
		}
	}
	p.URL, p.Info.LeftOut = final.Redacted(), strings.Join(slices.DeleteFunc(lacks, func(lack string) bool { return lack == "" }), "; ")
	return p, nil
}
