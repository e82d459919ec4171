package feishu

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"skillgate/bots"
)

const (
	maxImageBytes = 10 << 20
	maxFileBytes  = 30 << 20
)

var pictureEndings = []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"}

// resourceRef is an attachment's Ref, as JSON.
type resourceRef struct {
	Message string `json:"message"`
	Key     string `json:"key"`
	Type    string `json:"type"`
}

// Fetch streams an attachment, which the SDK would hold in memory whole.
func (a *Adapter) Fetch(ctx context.Context, ref string) (content io.ReadCloser, err error) {
	var resource resourceRef
	if err := json.Unmarshal([]byte(ref), &resource); err != nil {
		return nil, fmt.Errorf("not a Feishu attachment: %w", err)
	}
	address := a.api.config.BaseUrl + "/open-apis" + messagePath(resource.Message) +
		"/resources/" + url.PathEscape(resource.Key) + "?type=" + url.QueryEscape(resource.Type)
	err = a.api.authorized(ctx, func(token string) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := a.api.http.Do(request)
		if err != nil {
			return err
		}
		if response.StatusCode == http.StatusOK {
			content = response.Body
			return nil
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxEventBytes))
		return failureIn(response.StatusCode, response.Header, body)
	})
	if hasCode(err, codeDownloadTooLarge) {
		return nil, fmt.Errorf("%w: Feishu hands over 100 MB at most", bots.ErrTooLarge)
	}
	return content, err
}

// upload returns the message that shows a file: a picture, if Feishu takes it as one.
func (a *Adapter) upload(ctx context.Context, file *bots.File) (payload, error) {
	switch {
	case file.Size == 0:
		return payload{}, fmt.Errorf("%w: Feishu takes no empty file", bots.ErrUndeliverable)
	case file.Size > maxFileBytes:
		return payload{}, fmt.Errorf("%w: %w: Feishu takes 30 MB at most", bots.ErrUndeliverable, bots.ErrTooLarge)
	}
	if file.Size <= maxImageBytes && slices.Contains(pictureEndings, strings.ToLower(path.Ext(file.Name))) {
		picture, err := a.uploadAs(ctx, "image", file, larkcore.NewFormdata().AddField("image_type", "message"))
		if !refused(err) {
			return picture, err
		}
	}
	return a.uploadAs(ctx, "file", file, larkcore.NewFormdata().AddField("file_type", "stream").AddField("file_name", file.Name))
}

func (a *Adapter) uploadAs(ctx context.Context, kind string, file *bots.File, form *larkcore.Formdata) (payload, error) {
	if _, err := file.Content.Seek(0, io.SeekStart); err != nil {
		return payload{}, err
	}
	var answer envelope[struct {
		ImageKey string `json:"image_key,omitempty"`
		FileKey  string `json:"file_key,omitempty"`
	}]
	form.AddFile(kind, io.LimitReader(file.Content, file.Size))
	err := a.api.call(ctx, http.MethodPost, "/im/v1/"+kind+"s", form, &answer)
	return payload{Type: kind, Content: jsonText(answer.Data)}, err
}
