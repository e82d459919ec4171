package browser

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"skillgate/internal/confine/jail"
)

const (
	windowWidth, windowHeight = 1280, 900
	// MaxScreenshotHeight is in pixels. A taller picture would be scaled down past reading for a model.
	MaxScreenshotHeight = 2400
	// quietFor is how long a loaded page must have no request under way to count as settled.
	quietFor = time.Second
)

// ErrNoPage means that the address holds a file or plain text, which has no scripts to run.
var ErrNoPage = errors.New("the address holds no web page")

//go:embed read.js
var readScript string

// Page is what the browser showed.
type Page struct {
	// URL and Status are those of the last document, after redirects.
	URL    string
	Status int
	// Type is the document's media type.
	Type string
	HTML string
	// Settled is false if the page was still loading.
	Settled bool `json:"-"`
	// Screenshot is a PNG. Cut is set if the page goes on below it.
	Screenshot []byte `json:"-"`
	Cut        bool   `json:"-"`
}

// params are a command's named parameters.
type params map[string]any

func visit(s *session, request Request) (page Page, err error) {
	defer s.close()
	frame, err := openTab(s)
	if err != nil {
		return page, err
	}
	settled, err := load(s, frame, request)
	if err != nil {
		return page, err
	}
	var picture []byte
	var cut bool
	if request.Screenshot { // first, since reading changes the page
		if picture, cut, err = screenshot(s); err != nil {
			return page, err
		}
	}
	page, err = read(s, frame, request.MaxBytes)
	page.Settled, page.Screenshot, page.Cut = settled, picture, cut
	return page, err
}

// openTab returns the id of the new tab's main frame.
func openTab(s *session) (frame string, err error) {
	var made struct{ BrowserContextID, TargetID, SessionID string }
	if err := s.call("Target.createBrowserContext", params{"proxyServer": "http://" + jail.ProxyAddress, "proxyBypassList": "<-loopback>"}, &made); err != nil {
		return "", err
	}
	if err := s.call("Browser.setDownloadBehavior", params{"behavior": "deny", "browserContextId": made.BrowserContextID}, nil); err != nil {
		return "", err
	}
	if err := s.call("Target.createTarget", params{"url": "about:blank", "browserContextId": made.BrowserContextID}, &made); err != nil {
		return "", err
	}
	if err := s.call("Target.attachToTarget", params{"targetId": made.TargetID, "flatten": true}, &made); err != nil {
		return "", err
	}
	s.tab = made.SessionID
	for _, method := range []string{"Page.enable", "Network.enable", "Inspector.enable"} {
		if err := s.call(method, nil, nil); err != nil {
			return "", err
		}
	}
	return made.TargetID, s.call("Emulation.setDeviceMetricsOverride", params{"width": windowWidth, "height": windowHeight, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// activity follows what a tab is loading.
type activity struct {
	session *session
	frame   string
	loading bool
	// pending holds the ids of the requests that are under way.
	pending map[string]bool
	// quiet fires when nothing has been for quietFor.
	quiet *time.Timer
}

func (a *activity) observe(event message) {
	var about struct{ RequestID, FrameID, Type string }
	_ = json.Unmarshal(event.Params, &about) // an event of another shape changes nothing
	switch event.Method {
	case "Page.javascriptDialogOpening":
		_ = a.session.send("Page.handleJavaScriptDialog", params{"accept": false}) // the next read reports a closed pipe
		return
	case "Page.frameStartedLoading", "Page.frameStoppedLoading":
		if about.FrameID != a.frame {
			return
		}
		if a.loading = event.Method == "Page.frameStartedLoading"; a.loading {
			clear(a.pending)
		}
	case "Network.requestWillBeSent":
		// Streams never end, and the end of a worker's or a frame's request is told to another session.
		if about.FrameID != a.frame || about.Type != "XHR" && about.Type != "Fetch" && about.Type != "Script" && about.Type != "Image" {
			return
		}
		a.pending[about.RequestID] = true
	case "Network.loadingFinished", "Network.loadingFailed":
		delete(a.pending, about.RequestID)
	default:
		return
	}
	if a.quiet.Stop(); !a.loading && len(a.pending) == 0 {
		a.quiet.Reset(quietFor)
	}
}

// load goes to the address, and waits until the page is quiet or patience ends.
func load(s *session, frame string, request Request) (settled bool, err error) {
	watched := &activity{session: s, frame: frame, loading: true, pending: map[string]bool{}, quiet: time.NewTimer(request.Patience)}
	watched.quiet.Stop()
	s.observe = watched.observe
	end := time.Now().Add(request.Patience)
	var went struct {
		ErrorText  string
		IsDownload bool
	}
	switch err := s.callUntil(time.After(request.Patience), "Page.navigate", params{"url": request.URL}, &went); {
	case errors.Is(err, errNoAnswer):
		return false, fmt.Errorf("the page did not arrive within %s (web.timeout)", request.Patience)
	case err != nil:
		return false, err
	case went.IsDownload || went.ErrorText == "net::ERR_ABORTED" || went.ErrorText == "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
		return false, ErrNoPage // a plain fetch reads the file, or names the status
	case went.ErrorText != "":
		return false, fmt.Errorf("the browser could not load the page: %.100s", went.ErrorText)
	}
	for {
		deadline := time.After(time.Until(end))
		quiet := !watched.loading && len(watched.pending) == 0 && time.Until(end) > 0
		if quiet {
			deadline = watched.quiet.C
		}
		if _, err := s.next(deadline); errors.Is(err, errNoAnswer) {
			return quiet, nil
		} else if err != nil || time.Until(end) < -quietFor {
			return false, err
		}
	}
}

func screenshot(s *session) (png []byte, cut bool, err error) {
	var layout struct{ CSSContentSize struct{ Height float64 } }
	if err := s.call("Page.getLayoutMetrics", nil, &layout); err != nil {
		return nil, false, err
	}
	height := max(windowHeight, layout.CSSContentSize.Height)
	var picture struct{ Data []byte }
	err = s.call("Page.captureScreenshot", params{
		"captureBeyondViewport": true, "clip": params{"x": 0, "y": 0, "width": windowWidth, "height": min(height, MaxScreenshotHeight), "scale": 1},
	}, &picture)
	return picture.Data, height > MaxScreenshotHeight, err
}

func read(s *session, frame string, maxBytes int64) (Page, error) {
	var world struct{ ExecutionContextID int }
	if err := s.call("Page.createIsolatedWorld", params{"frameId": frame}, &world); err != nil {
		return Page{}, err
	}
	var answer struct{ Result struct{ Value Page } }
	err := s.call("Runtime.evaluate", params{
		"expression": fmt.Sprintf("(%s)(%d)", readScript, maxBytes), "contextId": world.ExecutionContextID, "returnByValue": true,
	}, &answer)
	switch page := answer.Result.Value; {
	case err != nil:
		return Page{}, err
	case page.URL == "":
		return Page{}, errRefused
	case page.Status < 400 && !strings.Contains(page.Type, "html"):
		return Page{}, ErrNoPage
	case int64(len(page.HTML)) > maxBytes:
		return Page{}, fmt.Errorf("the rendered page is larger than the limit of %d bytes (web.max_bytes)", maxBytes)
	}
	return answer.Result.Value, nil
}
