package ooxml

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"slices"
	"strings"
)

// Escape makes text fit for XML content or an attribute. What XML cannot hold becomes U+FFFD.
func Escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder cannot fail
	return escaped.String()
}

// Editor changes some elements of a part and keeps every other byte. Changes may not overlap.
type Editor struct {
	Source  []byte
	splices []splice
}

type splice struct {
	from, to int
	text     string
}

// Edit opens a part for changes. container and visit are those of Stream.
func (p *Package) Edit(name, container string, visit func(*Editor, *Node) error) (*Editor, *Node, error) {
	source, err := p.Bytes(name)
	if err != nil {
		return nil, nil, err
	}
	e := &Editor{Source: source}
	root, err := Stream(bytes.NewReader(source), container, func(node *Node) error { return visit(e, node) })
	return e, root, err
}

// Replace puts markup in an element's place.
func (e *Editor) Replace(n *Node, markup string) { e.splice(n.Start, n.End, markup) }

// Before inserts markup before an element.
func (e *Editor) Before(n *Node, markup string) { e.splice(n.Start, n.Start, markup) }

// After inserts markup after an element.
func (e *Editor) After(n *Node, markup string) { e.splice(n.End, n.End, markup) }

// Append adds markup at the end of an element's content, and sets attributes as
// StartTag does. It is called once for an element.
func (e *Editor) Append(n *Node, markup string, attrs ...string) {
	e.splice(n.Start, n.Inner, n.StartTag(attrs...))
	e.splice(n.Close, n.End, markup+n.EndTag())
}

func (e *Editor) splice(from, to int, text string) {
	e.splices = append(e.splices, splice{from, to, text})
}

// Changed reports whether anything was changed.
func (e *Editor) Changed() bool { return len(e.splices) > 0 }

// Outer returns an element as the source has it.
func (e *Editor) Outer(n *Node) string { return string(e.Source[n.Start:n.End]) }

// Inner returns an element's content as the source has it.
func (e *Editor) Inner(n *Node) string { return string(e.Source[n.Inner:n.Close]) }

// Bytes returns the changed part. Changes at one place keep their order.
func (e *Editor) Bytes() []byte {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	size := len(e.Source)
	for _, s := range e.splices {
		size += len(s.text)
	}
	changed, done := make([]byte, 0, size), 0
	for _, s := range e.splices {
		changed = append(append(changed, e.Source[done:s.from]...), s.text...)
		done = s.to
	}
	return append(changed, e.Source[done:]...)
}

// StartTag writes the element's start tag with attributes changed. They are
// given as names and values in turn, and an empty value removes one.
func (n *Node) StartTag(attrs ...string) string {
	tag := "<" + qualified(n.Prefix, n.Name)
	changed := map[string]bool{}
	for pair := range slices.Chunk(attrs, 2) {
		if changed[pair[0]] = true; pair[1] != "" {
			tag += " " + pair[0] + `="` + Escape(pair[1]) + `"`
		}
	}
	for _, attr := range n.Attrs {
		if name := qualified(attr.Name.Space, attr.Name.Local); !changed[name] {
			tag += " " + name + `="` + Escape(attr.Value) + `"`
		}
	}
	return tag + ">"
}

// EndTag writes the element's end tag.
func (n *Node) EndTag() string { return "</" + qualified(n.Prefix, n.Name) + ">" }

// Qualify gives the elements of new markup the prefix that n has.
func (n *Node) Qualify(markup string) string {
	if n.Prefix == "" {
		return markup
	}
	return strings.NewReplacer("</", "</"+n.Prefix+":", "<", "<"+n.Prefix+":").Replace(markup)
}

func qualified(prefix, name string) string {
	if prefix == "" {
		return name
	}
	return prefix + ":" + name
}
