package bots

import (
	"context"
	"strings"

	"skillgate/internal/format/markdown"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const maxToastRunes = 150

var toastDone = phrase.Phrase{En: "Done.", Zh: "已完成。"}

// AcceptPress runs a button's command. The toast is the reply's first line, unless the reply is a list with new buttons.
func (p *platform) AcceptPress(ctx context.Context, press Inbound) (toast string, err error) {
	command, args := p.options.Commands.find(press)
	if command == nil {
		return "", p.Accept(ctx, press)
	}
	in, wanted, err := p.screen(ctx, p.settings.Load(), press, nil)
	if !wanted || err != nil {
		return "", err
	}
	reply, err := p.runCommand(ctx, in, command, args)
	if err != nil {
		return "", err
	}
	if len(reply.Buttons) > 0 {
		return toastDone.In(in.From.Language), nil
	}
	firstLine, _, _ := strings.Cut(reply.Markdown, "\n")
	return plaintext.Excerpt(markdown.Plain(markdown.Parse(firstLine)), maxToastRunes), nil
}
