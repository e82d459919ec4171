package markdown

import (
	"bufio"
	"bytes"
	"html"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
)

const maxLinkBytes = 2000

// spans collects inline text, joining neighbours that look alike.
type spans struct {
	source []byte
	inCell bool
	done   Text
	look   Span // the style and link of pending
	// pending is the text of the span that is still growing.
	pending strings.Builder
	written int
}

func (d *document) inline(parent ast.Node) Text {
	s := spans{source: d.source, inCell: parent.Kind() == gfm.KindTableCell}
	s.addChildren(parent, Span{})
	s.flush()
	return s.done
}

func (s *spans) add(text string, look Span) {
	if text == "" {
		return
	}
	if look != s.look {
		s.flush()
		s.look = look
	}
	s.pending.WriteString(text)
	s.written += len(text)
}

func (s *spans) flush() {
	if s.pending.Len() > 0 {
		s.done = append(s.done, Span{Text: s.pending.String(), Style: s.look.Style, Link: s.look.Link})
		s.pending.Reset()
	}
}

func (s *spans) addChildren(parent ast.Node, outer Span) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		look := outer
		switch node := node.(type) {
		case *ast.Text:
			s.add(s.text(node), look)
			if node.SoftLineBreak() || node.HardLineBreak() {
				s.add("\n", look)
			}
		case *ast.AutoLink:
			label := string(node.Label(s.source))
			if look.Link == "" && isSafeLink(label) {
				look.Link = label
			}
			s.add(label, look)
		case *ast.Link:
			s.addLink(node, unescape(node.Destination), unescape(node.Title), look)
			continue
		case *ast.Image:
			s.addLink(node, unescape(node.Destination), unescape(node.Title), look)
			continue
		case *gfm.TaskCheckBox:
			if node.IsChecked {
				s.add("☑ ", look)
			} else {
				s.add("☐ ", look)
			}
		case *ast.CodeSpan:
			look.Style |= Mono
		case *gfm.Strikethrough:
			look.Style |= Strike
		case *ast.Emphasis:
			if node.Level == 1 {
				look.Style |= Italic
			} else {
				look.Style |= Bold
			}
		}
		s.addChildren(node, look)
	}
}

func (s *spans) text(node *ast.Text) string {
	value := node.Value(s.source)
	if !node.IsRaw() {
		return unescape(value)
	}
	code := strings.ReplaceAll(string(value), "\n", " ")
	if s.inCell {
		return strings.ReplaceAll(code, `\|`, "|")
	}
	return code
}

// addLink shows a target that may not be linked as text after the label.
func (s *spans) addLink(node ast.Node, target, title string, outer Span) {
	look, start := outer, s.written
	linked := outer.Link == "" && isSafeLink(target)
	if linked {
		look.Link = target
	}
	s.addChildren(node, look)
	if s.written == start {
		s.add(target, look)
	} else if !linked && target != "" {
		s.add(" ("+target+")", outer)
	}
	if title != "" {
		s.add(" ("+title+")", outer)
	}
}

// isSafeLink keeps out scripts, and app links such as tg://user, which is a mention.
func isSafeLink(target string) bool {
	link, err := url.Parse(target)
	if err != nil || len(target) > maxLinkBytes || strings.Contains(target, " ") {
		return false
	}
	return (link.Scheme == "http" || link.Scheme == "https") && link.Host != "" ||
		link.Scheme == "mailto" && link.Opaque != ""
}

// unescape resolves backslashes and entities. Only goldmark's HTML writer does
// both in one pass, which `\&amp;` needs.
func unescape(value []byte) string {
	if !bytes.ContainsAny(value, `\&`) {
		return string(value)
	}
	var escaped strings.Builder
	writer := bufio.NewWriterSize(&escaped, len(value))
	goldhtml.DefaultWriter.Write(writer, value)
	_ = writer.Flush() // a Builder cannot fail
	return clean(html.UnescapeString(escaped.String()))
}
