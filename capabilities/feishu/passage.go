package feishu

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	larkdocx "github.com/larksuite/oapi-sdk-go/v3/service/docx/v1"

	"skillgate/internal/format/markdown"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/text/plaintext"
)

// embedded stands for an element that is not text, such as a mention.
const embedded = '\uFFFC'

// letter is one character of a block, and the element that it is part of.
type letter struct {
	r       rune
	element *larkdocx.TextElement
}

func lettersOf(block *larkdocx.Block) (letters []letter) {
	for _, element := range feishuapi.Value(textOf(block)).Elements {
		if element.TextRun == nil {
			letters = append(letters, letter{embedded, element})
			continue
		}
		for _, r := range feishuapi.Value(element.TextRun.Content) {
			letters = append(letters, letter{r, element})
		}
	}
	return letters
}

func plainText(letters []letter) string {
	var text strings.Builder
	for _, l := range letters {
		text.WriteRune(l.r)
	}
	return strings.TrimSpace(text.String())
}

// elementsOf is the reverse of lettersOf. A block needs one element, even if that is empty.
func elementsOf(letters []letter) (elements []*larkdocx.TextElement) {
	for len(letters) > 0 {
		element, text := letters[0].element, ""
		for len(letters) > 0 && letters[0].element == element {
			text, letters = text+string(letters[0].r), letters[1:]
		}
		if element.TextRun != nil {
			element = &larkdocx.TextElement{TextRun: &larkdocx.TextRun{Content: &text, TextElementStyle: element.TextRun.TextElementStyle}}
		}
		elements = append(elements, element)
	}
	if len(elements) == 0 {
		return []*larkdocx.TextElement{{TextRun: &larkdocx.TextRun{Content: new("")}}}
	}
	return elements
}

// place is a letter's position in a document.
type place struct {
	block *larkdocx.Block
	index int
}

// passage is a stretch of a document: the place of each of its characters.
type passage []place

// blocks returns those that the passage touches, in order.
func (p passage) blocks() (blocks []*larkdocx.Block) {
	for _, at := range p {
		if len(blocks) == 0 || blocks[len(blocks)-1] != at.block {
			blocks = append(blocks, at.block)
		}
	}
	return blocks
}

// isWhole reports whether the passage leaves nothing of its first and last block.
func (p passage) isWhole() bool {
	first, last := p[0], p[len(p)-1]
	return plainText(lettersOf(first.block)[:first.index]) == "" && plainText(lettersOf(last.block)[last.index+1:]) == ""
}

var errNoPassage = errors.New("old is not in the document: copy it from feishu_doc_read. It cannot be the title, or hold a mention or a picture; " +
	"in a table, take the text of one cell")

// find locates the one occurrence of a text. Any run of spaces, line breaks and ends of blocks equals any other.
func (t tree) find(document, text string) (passage, error) {
	var all strings.Builder
	var places passage
	inSpace := true
	for _, block := range t.within(document) {
		for i, l := range append(lettersOf(block), letter{r: ' '}) {
			isSpace := unicode.IsSpace(l.r)
			if isSpace {
				l.r = ' '
			}
			if !isSpace || !inSpace {
				all.WriteRune(l.r)
				places = append(places, place{block, i})
			}
			inSpace = isSpace
		}
	}
	text = plaintext.OneLine(text)
	before, _, found := strings.Cut(all.String(), text)
	if !found || text == "" {
		return nil, errNoPassage
	}
	if strings.LastIndex(all.String(), text) != len(before) {
		return nil, fmt.Errorf("old occurs %d times: add the words around it, so that it occurs once", max(2, strings.Count(all.String(), text)))
	}
	return places[utf8.RuneCountInString(before):][:utf8.RuneCountInString(text)], nil
}

// styled is one character of the model's text.
type styled struct {
	r     rune
	style markdown.Style
	link  string
}

func styledLetters(text markdown.Text) (letters []styled) {
	for _, span := range text {
		for _, r := range span.Text {
			letters = append(letters, styled{r, span.Style, span.Link})
		}
	}
	return letters
}

// splice returns the elements of the passage's one block, with old replaced by replacement. What the
// two share at either end is not touched, and so keeps its colours, links and comments.
func (p passage) splice(old, replacement []styled) []*larkdocx.TextElement {
	letters, start, end := lettersOf(p[0].block), p[0].index, p[len(p)-1].index+1
	if len(old) == end-start { // else the spaces differ, and the whole passage is replaced
		for len(old) > 0 && len(replacement) > 0 && old[0] == replacement[0] {
			old, replacement, start = old[1:], replacement[1:], start+1
		}
		for len(old) > 0 && len(replacement) > 0 && old[len(old)-1] == replacement[len(replacement)-1] {
			old, replacement, end = old[:len(old)-1], replacement[:len(replacement)-1], end-1
		}
	}
	// New text looks like the text that it replaces or follows, except for what the Markdown changes.
	model := start
	if start == end {
		model = max(start-1, p[0].index)
	}
	base := feishuapi.Value(feishuapi.Value(letters[model].element.TextRun).TextElementStyle)
	if len(old) > 0 {
		base = restyle(base, old[0], false)
	} else {
		base.Link = nil
	}
	var added []letter
	var element *larkdocx.TextElement
	for i, s := range replacement {
		if i == 0 || s.style != replacement[i-1].style || s.link != replacement[i-1].link {
			element = &larkdocx.TextElement{TextRun: &larkdocx.TextRun{TextElementStyle: new(restyle(base, s, true))}}
		}
		added = append(added, letter{s.r, element})
	}
	return elementsOf(slices.Replace(letters, start, end, added...))
}

// restyle switches a character's Markdown styles on or off.
func restyle(style larkdocx.TextElementStyle, s styled, on bool) larkdocx.TextElementStyle {
	for flag, field := range map[markdown.Style]**bool{
		markdown.Bold: &style.Bold, markdown.Italic: &style.Italic, markdown.Strike: &style.Strikethrough, markdown.Mono: &style.InlineCode,
	} {
		if s.style&flag != 0 {
			*field = &on
		}
	}
	if s.link != "" && on {
		style.Link = &larkdocx.Link{Url: new(url.QueryEscape(s.link))} // as Feishu's docs ask
	} else if s.link != "" {
		style.Link = nil
	}
	return style
}
