// Package media is the group cap_media: it turns recordings into text, and makes pictures.
package media

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/clients"
	"skillgate/internal/format/sound"
)

const groupName = "cap_media"

var (
	//go:embed transcribe.md
	transcribeDocument string
	//go:embed draw.md
	drawDocument string
)

// tools is made anew for each config.
type tools struct {
	host   *feature.Host
	config *config.Config
	// decoder is nil without ffmpeg.
	decoder     *sound.Decoder
	transcriber *openai.Transcriber
	illustrator *openai.Illustrator
}

// groups returns cap_media with the tools that have a provider, or nothing.
func groups(t *tools) (_ []capabilities.Group, err error) {
	group := capabilities.Group{Name: groupName, Skill: capabilities.Skill{ID: groupName}, Opens: []string{"cap_files"}}
	var uses, chinese, documents []string
	if c := t.config.Transcription; c.Model != "" {
		if t.transcriber, err = openai.NewTranscriber(clients.Service(t.config, c.Endpoint, c.Price)); err != nil {
			return nil, fmt.Errorf("transcription: %w", err)
		}
		group.Tools = append(group.Tools, t.transcribeTool())
		uses, documents = append(uses, "transcribe audio and video, and write minutes"), append(documents, transcribeDocument)
		chinese = append(chinese, "转写音频和视频，整理纪要")
	}
	if c := t.config.Images; c.Model != "" {
		if t.illustrator, err = openai.NewIllustrator(clients.Service(t.config, c.Endpoint, c.Price)); err != nil {
			return nil, fmt.Errorf("images: %w", err)
		}
		group.Tools = append(group.Tools, t.drawTool())
		uses, documents = append(uses, "draw or change pictures"), append(documents, drawDocument)
		chinese = append(chinese, "绘制或修改图片")
	}
	if len(uses) == 0 {
		return nil, nil
	}
	summary := strings.Join(uses, "; ")
	group.Skill.Summary, group.Skill.Document = strings.ToUpper(summary[:1])+summary[1:], strings.Join(documents, "\n")
	group.Skill.Chinese = strings.Join(chinese, "；")
	return []capabilities.Group{group}, nil
}

// maySend keeps the chat of a model with an address of its own from another provider. A model
// that a reload has just removed may have had one.
func (t *tools) maySend(caller agent.Caller, use string, to config.Endpoint) error {
	if model, found := t.config.Models[caller.Model]; caller.Model == "" || found && model.MaySend(use, to) {
		return nil
	}
	return fmt.Errorf("this chat's model has an address of its own, so nothing of the chat goes to the provider of %s; only the operator can allow that, in models.%s.also_uses",
		use, caller.Model)
}

// count fails no call, since what was asked for has been paid for by now.
func (t *tools) count(ctx context.Context, caller agent.Caller, reply agent.Reply) {
	if err := t.host.Meter.Spend(ctx, caller, reply); err != nil {
		slog.Warn("a request to a provider was not counted", "session", caller.Session, "model", reply.Usage.Model, "error", err)
	}
}

// providerError words a failure without the provider's own text, which names its host and is in the log.
func providerError(use string, err error) error {
	failure, ok := errors.AsType[*agent.ModelError](err)
	switch {
	case !ok:
		return err
	case failure.Flagged:
		return fmt.Errorf("the provider of %s refused this under its content rules: tell the user, and do not send it again", use)
	}
	return fmt.Errorf("the provider of %s failed (%s); the operator's log has its words", use, failure.Kind)
}
