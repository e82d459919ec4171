package office

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"unicode"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/docx"
	"skillgate/internal/format/fonts"
	"skillgate/internal/format/picture"
	"skillgate/internal/format/pptx"
)

const maxPictures = 40

type docArgs struct {
	Path     string `json:"path" jsonschema:"ends in .docx, .pptx or .pdf"`
	Markdown string `json:"markdown" jsonschema:"with pictures from this chat's files, as ![caption](chart.png)"`
	Template string `json:"template,omitempty" jsonschema:"a file whose styles and letterhead, or theme, to use"`
}

type docResult struct {
	written
	Slides int `json:"slides,omitempty"`
}

func (t tools) writeDoc(ctx context.Context, caller agent.Caller, args docArgs) (result docResult, err error) {
	ending := strings.ToLower(path.Ext(args.Path))
	switch {
	case ending != ".docx" && ending != ".pptx" && ending != ".pdf":
		return result, errors.New("path must end in .docx, .pptx or .pdf")
	case strings.TrimSpace(args.Markdown) == "":
		return result, errors.New("markdown is empty")
	}
	pictures, err := t.loadPictures(ctx, caller, args)
	if err != nil {
		return result, err
	}
	root := t.Sandbox.ForCaller(caller)
	var streams child.Streams
	if args.Template != "" {
		template, err := t.openTemplate(ctx, caller, args.Template)
		if err != nil {
			return result, fmt.Errorf("template: %w", err)
		}
		defer template.Close()
		streams.Files = []*os.File{template.OS()}
	}
	isDeck := ending == ".pptx" || ending == ".pdf" && libreoffice.Modern(args.Template) == ".pptx"
	produce := func(out io.Writer) (err error) {
		if streams.Output = out; isDeck {
			result.Slides, err = runJob(ctx, pptx.Job, caller, pptx.Request{Markdown: args.Markdown, Pictures: pictures}, streams)
		} else {
			_, err = runJob(ctx, docx.Job, caller, docx.Request{Markdown: args.Markdown, Pictures: pictures}, streams)
		}
		return err
	}
	if ending != ".pdf" {
		result.written, err = save(root, args.Path, produce)
		return result, err
	}
	var draft bytes.Buffer
	if err := cmp.Or(checkChineseFont(args.Markdown), produce(&draft)); err != nil {
		return result, err
	}
	pdf, err := t.LibreOffice.Convert(ctx, child.PersonOf(caller), map[bool]string{false: "draft.docx", true: "draft.pptx"}[isDeck], &draft, ending)
	if errors.Is(err, libreoffice.ErrUnavailable) {
		return result, fmt.Errorf("%w; a .docx or .pptx can be written without it", err)
	} else if err != nil {
		return result, err
	}
	result.written, err = saveBytes(root, args.Path, pdf)
	return result, err
}

// checkChineseFont refuses a PDF that would have boxes for its characters.
func checkChineseFont(text string) error {
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		return nil
	}
	font := fonts.Find(fonts.Dirs(), fonts.Chinese)
	if font == nil {
		return errors.New("this machine has no font for a Chinese PDF: write a .docx, or ask the operator to " + fonts.Advice)
	}
	return font.Close()
}

// loadPictures returns those that the Markdown names, by their paths.
func (t tools) loadPictures(ctx context.Context, caller agent.Caller, args docArgs) (map[string][]byte, error) {
	if err := checkLength("markdown", args.Markdown); err != nil {
		return nil, err
	}
	paths, err := runJob(ctx, docx.PicturesJob, caller, args.Markdown, child.Streams{})
	if err != nil {
		return nil, err
	}
	if len(paths) > maxPictures {
		return nil, fmt.Errorf("a document takes %d pictures", maxPictures)
	}
	root := t.Sandbox.ForCaller(caller)
	pictures := map[string][]byte{}
	for _, name := range paths {
		if strings.Contains(name, "://") || strings.HasPrefix(name, "data:") {
			return nil, fmt.Errorf("the picture %.80s is not among this chat's files: web_fetch saves one there", name)
		}
		content, err := picture.Load(ctx, root, child.PersonOf(caller), name)
		if errors.Is(err, sandbox.ErrNotFound) { // Markdown's own habit is a path from the document's folder
			content, err = picture.Load(ctx, root, child.PersonOf(caller), path.Join(path.Dir(args.Path), name))
		}
		if err != nil {
			return nil, fmt.Errorf("%w (the picture %.200s)", err, path.Base(name))
		}
		pictures[name] = content
	}
	return pictures, nil
}
