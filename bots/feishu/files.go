package feishu

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"skillgate/bots"
	"skillgate/internal/platforms/feishuapi"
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

// Fetch streams an attachment.
func (a *Adapter) Fetch(ctx context.Context, ref string) (io.ReadCloser, error) {
	var resource resourceRef
	if err := json.Unmarshal([]byte(ref), &resource); err != nil {
		return nil, fmt.Errorf("not a Feishu attachment: %w", err)
	}
	content, err := a.api.Download(ctx, "/open-apis/im/v1/messages/"+url.PathEscape(resource.Message)+
		"/resources/"+url.PathEscape(resource.Key)+"?type="+url.QueryEscape(resource.Type))
	if feishuapi.HasCode(err, codeDownloadTooLarge) {
		return nil, bots.DownloadLimit(100 << 20)
	}
	return content, err
}

// upload returns the message that shows a file: a picture, if Feishu takes it as one.
func (a *Adapter) upload(ctx context.Context, file *bots.File) (payload, error) {
	switch {
	case file.Size == 0:
		return payload{}, &bots.RefusalError{Reason: bots.RefusedFormat, Detail: "0 B"}
	case file.Size > maxFileBytes:
		return payload{}, &bots.RefusalError{Reason: bots.RefusedTooLarge, Detail: "30 MB", Cause: bots.ErrTooLarge}
	}
	if file.Size <= maxImageBytes && slices.Contains(pictureEndings, strings.ToLower(path.Ext(file.Name))) {
		if picture, err := a.uploadPicture(ctx, file); !feishuapi.Refused(err) {
			return picture, err
		}
	}
	content, err := fromStart(file)
	if err != nil {
		return payload{}, err
	}
	answer, err := larkim.New(a.asApp).File.Create(ctx, larkim.NewCreateFileReqBuilder().
		Body(&larkim.CreateFileReqBody{FileType: new("stream"), FileName: &file.Name, File: content}).Build())
	if err != nil {
		return payload{}, err
	}
	return payload{Type: "file", Content: jsonText(answer.Data)}, nil
}

func (a *Adapter) uploadPicture(ctx context.Context, file *bots.File) (payload, error) {
	content, err := fromStart(file)
	if err != nil {
		return payload{}, err
	}
	answer, err := larkim.New(a.asApp).Image.Create(ctx, larkim.NewCreateImageReqBuilder().
		Body(&larkim.CreateImageReqBody{ImageType: new("message"), Image: content}).Build())
	if err != nil {
		return payload{}, err
	}
	return payload{Type: "image", Content: jsonText(answer.Data)}, nil
}

func fromStart(file *bots.File) (io.Reader, error) {
	_, err := file.Content.Seek(0, io.SeekStart)
	return io.LimitReader(file.Content, file.Size), err
}
