package office

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/docx"
	"skillgate/internal/format/picture"
)

const maxPictures = 40

type docArgs struct {
	Path     string `json:"path" jsonschema:"ends in .docx"`
	Markdown string `json:"markdown" jsonschema:"with pictures from this chat's files, as ![caption](chart.png)"`
}

func (t tools) writeDoc(ctx context.Context, caller agent.Caller, args docArgs) (written, error) {
	if err := errors.Join(checkEnding("path", args.Path, ".docx"), checkLength("markdown", args.Markdown)); err != nil {
		return written{}, err
	}
	if strings.TrimSpace(args.Markdown) == "" {
		return written{}, errors.New("markdown is empty")
	}
	paths, err := runJob(ctx, docx.PicturesJob, caller, args.Markdown, child.Streams{})
	if err != nil {
		return written{}, err
	}
	if len(paths) > maxPictures {
		return written{}, fmt.Errorf("a document takes %d pictures", maxPictures)
	}
	root := t.Sandbox.ForCaller(caller)
	request := docx.Request{Markdown: args.Markdown, Pictures: map[string][]byte{}}
	for _, name := range paths {
		if strings.Contains(name, "://") || strings.HasPrefix(name, "data:") {
			return written{}, fmt.Errorf("the picture %.80s is not among this chat's files: web_fetch saves one there", name)
		}
		content, err := picture.Load(ctx, root, child.PersonOf(caller), name)
		if errors.Is(err, sandbox.ErrNotFound) { // Markdown's own habit is a path from the document's folder
			content, err = picture.Load(ctx, root, child.PersonOf(caller), path.Join(path.Dir(args.Path), name))
		}
		if err != nil {
			return written{}, fmt.Errorf("%w (the picture %.200s)", err, path.Base(name))
		}
		request.Pictures[name] = content
	}
	return save(root, args.Path, func(out io.Writer) error {
		_, err := runJob(ctx, docx.Job, caller, request, child.Streams{Output: out})
		return err
	})
}
