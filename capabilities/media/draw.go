package media

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/confine/address"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/confine/toolfile"
	"skillgate/internal/store"
)

const (
	maxOriginals    = 8
	maxPictureBytes = 25 << 20
	downloadTimeout = 2 * time.Minute
)

// endings lists the formats that providers take and give.
var endings = map[string][]string{"image/png": {".png"}, "image/jpeg": {".jpg", ".jpeg"}, "image/webp": {".webp"}}

type drawArgs struct {
	Prompt string   `json:"prompt" jsonschema:"the whole picture in words, or the change to make"`
	Path   string   `json:"path" jsonschema:"where to save it; ends in .png"`
	From   []string `json:"from,omitempty" jsonschema:"paths of pictures to change or combine"`
}

type drawn struct {
	Path  string   `json:"path"`
	Bytes int64    `json:"bytes"`
	Notes []string `json:"notes,omitempty"`
	toolfile.Set
}

// drawTool is not repeated after a crash, since each picture is paid for.
func (t *tools) drawTool() capabilities.Tool {
	return capabilities.Define("media_draw", "Make a picture, or change some. It is saved, and you are shown it.", t.draw).
		Changing(t.host.Sandbox, capabilities.OutsideText, "path").WritesFiles()
}

func (t *tools) draw(ctx context.Context, caller agent.Caller, args drawArgs) (result drawn, err error) {
	root := t.host.Files(caller)
	if err := t.maySend(caller, config.UseImages, t.config.Images.Endpoint); err != nil {
		return result, err
	}
	place, err := root.Resolve(args.Path)
	ending := strings.ToLower(path.Ext(place.Name))
	switch {
	case err != nil:
		return result, err
	case !slices.Contains([]string{".png", ".jpg", ".jpeg", ".webp"}, ending):
		return result, errors.New("path must end in .png, .jpg or .webp")
	case strings.TrimSpace(args.Prompt) == "":
		return result, errors.New("prompt is empty")
	}
	originals, err := readOriginals(root, args.From)
	if err != nil {
		return result, err
	}
	picture, err := t.order(ctx, caller, args.Prompt, originals)
	if err != nil {
		return result, err
	}
	fitting, isPicture := endings[http.DetectContentType(picture)]
	if !isPicture {
		return result, errors.New("the provider answered with no PNG, JPEG or WebP picture")
	}
	if result.Path = place.Name; !slices.Contains(fitting, ending) {
		result.Path = freeName(root, strings.TrimSuffix(place.Name, path.Ext(place.Name)), fitting[0])
		result.Notes = append(result.Notes, "the provider chose the format, so the name differs")
	}
	if result.Bytes, err = root.Write(result.Path, bytes.NewReader(picture)); err != nil {
		return drawn{}, fmt.Errorf("the picture was made, but could not be saved: %w", err)
	}
	if err := result.Show(ctx, t.host.Sandbox, caller, result.Path); err != nil {
		result.Notes = append(result.Notes, "it is saved, but "+err.Error())
	}
	return result, nil
}

// freeName replaces no file that the call did not name.
func freeName(root *sandbox.Root, stem, ending string) string {
	for n, name := 2, stem+ending; ; n, name = n+1, fmt.Sprint(stem, "-", n, ending) {
		if _, err := root.Stat(name); err != nil {
			return name
		}
	}
}

func readOriginals(root *sandbox.Root, paths []string) (originals [][]byte, err error) {
	if len(paths) > maxOriginals {
		return nil, fmt.Errorf("from takes at most %d pictures", maxOriginals)
	}
	for _, name := range paths {
		file, err := root.Open(name)
		if err != nil {
			return nil, fmt.Errorf("from: %w", err)
		}
		content, err := io.ReadAll(io.LimitReader(file, maxPictureBytes+1))
		file.Close()
		if err != nil {
			return nil, fmt.Errorf("from: %w", err)
		}
		if len(content) > maxPictureBytes || endings[http.DetectContentType(content)] == nil {
			return nil, fmt.Errorf("from: %s is not a PNG, JPEG or WebP picture of up to %d MB", name, maxPictureBytes>>20)
		}
		originals = append(originals, content)
	}
	return originals, nil
}

// order asks the provider for a picture, within the caps.
func (t *tools) order(ctx context.Context, caller agent.Caller, prompt string, originals [][]byte) ([]byte, error) {
	if err := t.host.Meter.Check(ctx, caller); err != nil {
		return nil, err
	}
	images := t.config.Images
	if made, err := callsToday(ctx, t.host.Store, caller, images.Model); err != nil {
		return nil, err
	} else if images.UserDaily > 0 && made >= images.UserDaily {
		return nil, fmt.Errorf("the user has had today's %d pictures; the operator can raise images.user_daily", images.UserDaily)
	}
	drawing, reply, err := t.illustrator.Draw(ctx, prompt, originals)
	if err != nil {
		return nil, providerError(config.UseImages, err)
	}
	t.count(ctx, caller, reply)
	if len(drawing.Data) > 0 || drawing.URL == "" {
		return drawing.Data, nil
	}
	picture, err := t.download(ctx, drawing.URL)
	if errors.Is(err, address.ErrNotPublic) {
		return nil, fmt.Errorf("the picture was made, but the provider's address for it was %w", address.ErrNotPublic)
	} else if err != nil { // its text may hold a signed address
		return nil, errors.New("the picture was made, but could not be downloaded from the provider")
	}
	return picture, nil
}

// download keeps the address rule, except at the provider's own host and port. It sends no key.
func (t *tools) download(ctx context.Context, link string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, err
	}
	guard, err := address.NewGuard(t.host.Config.Web.AllowPrivate, t.host.Config.Web.Proxy)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: guard.Transport()}
	if base, err := url.Parse(t.config.Images.BaseURL); err == nil && base.Scheme == request.URL.Scheme && base.Host == request.URL.Host {
		client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxPictureBytes))
}

// callsToday counts the speaker's calls of one model today, in all sessions.
func callsToday(ctx context.Context, s *store.Store, caller agent.Caller, model string) (calls int64, err error) {
	err = s.Read(ctx).Row(`SELECT COALESCE(SUM(calls), 0) FROM usage WHERE day = $1 AND person = $2 AND model = $3`,
		s.Day(time.Now()), agent.PersonOf(caller.ChatSession(), caller.Speaker), model).Scan(&calls)
	return calls, err
}
