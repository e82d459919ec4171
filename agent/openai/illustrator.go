package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"

	"skillgate/agent"
)

const (
	// pictureTokens stands for a picture whose provider reports no tokens. OpenAI counts as many for a large one.
	pictureTokens = 4000
	// maxDrawingBytes bounds an answer, which holds its picture in Base64.
	maxDrawingBytes = 48 << 20
)

// Illustrator makes and changes pictures, with a Model's retries.
type Illustrator struct{ model *Model }

// NewIllustrator checks the options. Those that shape a chat request are unused.
func NewIllustrator(options Options) (*Illustrator, error) {
	model, err := New(options)
	if err != nil {
		return nil, err
	}
	return &Illustrator{model}, nil
}

// Drawing is a provider's picture, or the address at which it keeps it.
type Drawing struct {
	Data []byte `json:"b64_json"`
	URL  string `json:"url"`
}

// Draw makes a picture, from the originals if there are any. Without an error the reply has token
// counts, also if the drawing is empty. It fails with ctx's error or a *agent.ModelError.
func (i *Illustrator) Draw(ctx context.Context, prompt string, originals [][]byte) (drawing Drawing, reply agent.Reply, err error) {
	err = i.model.ask(ctx, job{barest: true, attempt: func(p *provider) (failed *failure) {
		drawing, reply, failed = p.draw(ctx, prompt, originals)
		return failed
	}})
	return drawing, reply, err
}

// draw writes the request itself, since the SDK takes one original only.
func (p *provider) draw(ctx context.Context, prompt string, originals [][]byte) (drawing Drawing, reply agent.Reply, failed *failure) {
	ctx, cancel := context.WithTimeoutCause(ctx, defaultCallTimeout, errCallTimeout)
	defer cancel()
	route, contentType := "images/generations", "application/json"
	body, _ := json.Marshal(map[string]string{"model": p.Model, "prompt": prompt}) // strings always encode
	if len(originals) > 0 {
		route = "images/edits"
		body, contentType = editForm(p.Model, prompt, originals)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.base.JoinPath(route).String(), bytes.NewReader(body))
	if err != nil {
		return drawing, reply, failureOf(ctx, err)
	}
	request.Header.Set("Content-Type", contentType)
	if p.key != "" {
		request.Header.Set("Authorization", "Bearer "+p.key)
	}
	response, err := p.send(request, maxDrawingBytes)
	if err != nil {
		return drawing, reply, failureOf(ctx, err)
	}
	defer response.Body.Close()
	var answer struct {
		Data  []Drawing
		Usage usage
	}
	// An answer that cannot be read may have been paid for, so it is counted and not asked for again.
	if json.NewDecoder(response.Body).Decode(&answer) == nil && len(answer.Data) > 0 {
		drawing = answer.Data[0]
	}
	if reply = answer.Usage.spent(0); reply.Usage.Input+reply.Usage.Output == 0 {
		reply.Usage = agent.Usage{Input: agent.TextTokens(prompt), Output: pictureTokens, Estimated: true}
	}
	reply.Usage.Model, reply.Price = p.Model, p.Price
	return drawing, reply, nil
}

// editForm writes to memory, which cannot fail.
func editForm(model, prompt string, originals [][]byte) (body []byte, contentType string) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	_ = form.WriteField("model", model)
	_ = form.WriteField("prompt", prompt)
	field := "image"
	if len(originals) > 1 {
		field = "image[]"
	}
	for n, original := range originals {
		mediaType := http.DetectContentType(original)
		name := fmt.Sprintf("image%d.%s", n+1, strings.TrimPrefix(mediaType, "image/"))
		part, _ := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {multipart.FileContentDisposition(field, name)}, "Content-Type": {mediaType}})
		_, _ = part.Write(original)
	}
	_ = form.Close()
	return buffer.Bytes(), form.FormDataContentType()
}
