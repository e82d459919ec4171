package bots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/picture"
	"skillgate/internal/pace"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	// MaxAttachments is for one turn, with the messages that join it: a full queue of ten files each.
	MaxAttachments = 500
	fetchTries     = 3
	fetchTimeout   = 2 * time.Minute
)

var overDownloadLimit = phrase.Phrase{
	En: "I did not get %s, since this platform lets bots download only %d MB. Please send it smaller or in parts; of a video, the sound alone may do.",
	Zh: "我没有收到 %s：本平台只允许机器人下载 %d MB 以内的文件。请压缩或分段发送；如果是视频，也可以只发送音频。",
}

// saver downloads the attachments of a turn, or of stored group messages, into the caller's folder.
type saver struct {
	adapter  Adapter
	options  *Options
	settings *Settings
	root     *sandbox.Root
	caller   agent.Caller
	owner    attachments.Owner
	// notices, if set, collects the sentences that the bot itself adds to the answer.
	notices *[]string
}

func (p *platform) newSaver(settings *Settings, caller agent.Caller, owner attachments.Owner) saver {
	return saver{adapter: p.adapter, options: p.options, settings: settings, root: p.options.Sandbox.For(caller.Session), caller: caller, owner: owner}
}

func (t *turnRun) saver() saver {
	s := t.platform.newSaver(t.settings, t.caller(), attachments.Owner{Turn: t.turn.ID})
	s.notices = &t.fileNotices
	return s
}

// attach saves the nth attachment, adds it to input if it is a picture, and says what became of it.
func (s saver) attach(ctx context.Context, attachment store.Attachment, n int, input *agent.Message) string {
	name := sandbox.SafeName(attachment.Name)
	path := s.owner.Path(n, attachment.Name) // the same for every try of the turn
	if n > MaxAttachments {
		return fmt.Sprintf("%s %s was not saved, as one turn takes %d files; ask the user to send it again", attachment.Kind, name, MaxAttachments)
	}
	if err := s.save(ctx, attachment, path); tooLarge(err) {
		if limit, ok := errors.AsType[DownloadLimit](err); ok && s.notices != nil {
			*s.notices = append(*s.notices, overDownloadLimit.In(s.caller.Speaker.Language, phrase.Literal(name), limit>>20))
			return fmt.Sprintf("%s %s was not saved, as the user is told: %v", attachment.Kind, name, err)
		}
		return fmt.Sprintf("%s %s was not saved; tell the user: %v", attachment.Kind, name, err)
	} else if err != nil {
		slog.Warn("an attachment was not saved", "session", s.caller.Session, "turn", s.owner.Turn, "error", err)
		return fmt.Sprintf("%s %s could not be downloaded; tell the user", attachment.Kind, name)
	}
	saved := attachment.Kind + " saved as " + path
	switch AttachmentKind(attachment.Kind) {
	case AttachedPhoto:
		return saved + s.addImage(ctx, path, input)
	case AttachedVoice:
		return saved + s.transcribe(ctx, path)
	}
	return saved
}

func tooLarge(err error) bool {
	return errors.Is(err, ErrTooLarge) || errors.Is(err, sandbox.ErrTooLarge)
}

func (s saver) save(ctx context.Context, attachment store.Attachment, path string) error {
	fetcher, ok := s.adapter.(Fetcher)
	if !ok {
		return errors.ErrUnsupported
	}
	download := func() error {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		content, err := fetcher.Fetch(ctx, attachment.Ref)
		if err != nil {
			return err
		}
		defer content.Close()
		file := store.SentFile{Session: s.caller.Session, Person: attachment.Owner, Turn: s.owner.Turn, Talk: s.owner.Talk, Ref: attachment.Ref, Path: path}
		return attachments.Save(ctx, s.options.Store, s.options.Sandbox, file, content)
	}
	for try := 1; ; try++ {
		err := download()
		if err == nil || tooLarge(err) || errors.Is(err, store.ErrFileErased) || try == fetchTries || !pace.Sleep(ctx, time.Duration(try)*500*time.Millisecond) {
			return err
		}
	}
}

func (s saver) addImage(ctx context.Context, path string, input *agent.Message) string {
	if !s.settings.Vision {
		return "; you cannot see pictures"
	}
	data, err := s.loadImage(ctx, path)
	if err != nil {
		slog.Warn("a picture is not shown to the model", "session", s.caller.Session, "turn", s.owner.Turn, "error", err)
		return "; its size or format keeps you from seeing it: " + err.Error()
	}
	input.Images = append(input.Images, agent.Image{Path: path, MediaType: http.DetectContentType(data)})
	return ""
}

func (s saver) loadImage(ctx context.Context, path string) ([]byte, error) {
	return picture.Load(ctx, s.root, child.PersonOf(s.caller), path)
}

func (s saver) transcribe(ctx context.Context, path string) string {
	if s.settings.Transcribe == nil {
		return "; you cannot hear it, so ask for text"
	}
	var heard agent.Reply
	file, err := s.root.Open(path)
	if err == nil {
		defer file.Close()
		heard, err = s.settings.Transcribe(ctx, path[strings.LastIndex(path, "/")+1:], file)
	}
	if err != nil {
		slog.Warn("a voice message was not transcribed", "session", s.caller.Session, "turn", s.owner.Turn, "error", err)
		return "; it could not be transcribed, so ask for text"
	}
	if err := s.spend(context.WithoutCancel(ctx), s.settings.Agent.Priced(heard)); err != nil {
		slog.Warn("a transcription was not counted", "session", s.caller.Session, "error", err)
	}
	return fmt.Sprintf("; it says: %q", heard.Text)
}

// spend counts a transcription against the caller's budget.
func (s saver) spend(ctx context.Context, usage agent.Usage) error {
	s.options.Metrics.Observe(agent.Event{Kind: agent.TokensSpent, Usage: usage})
	return s.options.Store.Spend(ctx, s.caller, usage)
}
