package revise

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillgate/internal/format/ooxml"
)

// fate is what becomes of text. Its values name the elements that mark it in a redline.
type fate string

const (
	kept     fate = ""
	inserted fate = "ins"
	deleted  fate = "del"
)

func tag(prefix, name, content string) string {
	if prefix != "" {
		name = prefix + ":" + name
	}
	return "<" + name + ">" + content + "</" + name + ">"
}

func (v *revision) newID() string {
	v.nextID++
	return strconv.Itoa(v.nextID)
}

// tracked wraps content in the mark of a tracked change.
func (v *revision) tracked(prefix string, f fate, content string) string {
	return fmt.Sprintf(`<%[1]s:%[2]s %[1]s:id="%[3]s" %[1]s:author="%[4]s" %[1]s:date="%[5]s">%[6]s</%[1]s:%[2]s>`,
		prefix, f, v.newID(), ooxml.Escape(v.track.Author), v.track.At.UTC().Format(time.RFC3339), content)
}

// children returns the markup of those of an element's children that are, or are not, of the given names.
func (p *part) children(parent *ooxml.Node, among bool, names ...string) (markup string) {
	if parent != nil {
		for _, node := range parent.Children {
			if slices.Contains(names, node.Name) == among {
				markup += p.outer(node)
			}
		}
	}
	return markup
}

// history names the properties that record earlier tracked changes, which new text does not share.
var history = []string{"ins", "del", "moveFrom", "moveTo", "rPrChange"}

// head opens a paragraph that looks as p does. Of those that p is split into, one is p itself, and the others are new.
func (v *revision) head(p *paragraph, itself bool) string {
	prefix, properties := p.node.Prefix, p.node.Child("pPr")
	start := p.node.StartTag()
	if !itself {
		start = (&ooxml.Node{Name: "p", Prefix: prefix}).StartTag()
	}
	end, rest := properties.Child("rPr"), ""
	var mark string
	switch {
	case !p.word || itself && (v.track == nil || !v.losesEnd(p) || end.Child("del") != nil):
		return start + p.part.outer(properties)
	case itself:
		mark = p.part.children(end, true, "ins") + v.tracked(prefix, deleted, "") + p.part.children(end, false, "ins")
		rest = p.part.children(properties, true, "sectPr", "pPrChange")
	case v.track != nil:
		mark = v.tracked(prefix, inserted, "") + p.part.children(end, false, history...)
	default:
		mark = p.part.children(end, false, history...)
	}
	return start + tag(prefix, "pPr", p.part.children(properties, false, "rPr", "sectPr", "pPrChange")+tag(prefix, "rPr", mark)+rest)
}

// writer writes the changes in one paragraph.
type writer struct {
	*revision
	paragraph *paragraph
	editor    *ooxml.Editor
}

// run writes a run anew if anything in it changes. Each of its pieces becomes a run, so that a text box among them stays in place for its own changes.
func (w writer) run(r *run) {
	added := w.inRuns[r]
	if len(added) == 0 && !slices.Contains(w.deleted[r.from:r.to], true) && !slices.ContainsFunc(r.pieces, func(p piece) bool { return w.losesField(p.field) }) {
		return
	}
	w.release(r)
	properties, done := w.paragraph.part.outer(r.node.Child("rPr")), r.node.Start
	var markup strings.Builder
	insertUpTo := func(at int) {
		for ; len(added) > 0 && added[0].at <= at; added = added[1:] {
			markup.WriteString(w.insertion(added[0], r.wrappers))
		}
	}
	for _, p := range r.pieces {
		if p.from == p.to && !w.losesField(p.field) && p.node.Name != "t" {
			w.editor.Splice(done, p.node.Start, markup.String()+r.node.StartTag()+properties)
			markup.Reset()
			markup.WriteString(r.node.EndTag())
			done = p.node.End
			continue
		}
		if p.node.Name != "t" {
			insertUpTo(p.from)
			markup.WriteString(w.whole(r, p, properties))
			continue
		}
		for from := p.from; from < p.to; {
			insertUpTo(from)
			to := from + 1
			for to < p.to && w.deleted[to] == w.deleted[from] && (len(added) == 0 || to < added[0].at) {
				to++
			}
			markup.WriteString(w.words(string(w.text[from:to]), properties, w.fateAt(from)))
			from = to
		}
	}
	insertUpTo(r.to)
	w.editor.Splice(done, r.node.End, markup.String())
}

func (w writer) fateAt(at int) fate {
	if w.deleted[at] {
		return deleted
	}
	return kept
}

// release keeps Word from putting back what it has stored elsewhere for a content control or a field.
func (w writer) release(r *run) {
	for _, control := range r.controls {
		for _, name := range []string{"dataBinding", "showingPlcHdr"} {
			if node := control.Child("sdtPr", name); node != nil && !w.released[node] {
				w.released[node] = true
				w.editor.Replace(node, "")
			}
		}
	}
	if w.track == nil && w.losesField(r.field) && r.field.simple != nil && !w.released[r.field.simple] {
		node := r.field.simple
		w.released[node] = true
		w.editor.Splice(node.Start, node.Inner, "")
		w.editor.Splice(node.Close, node.End, "")
	}
}

// whole writes a piece that is kept or deleted as one, such as a tab.
func (w writer) whole(r *run, p piece, properties string) string {
	f, markup := deleted, w.paragraph.part.outer(p.node)
	if p.from < p.to {
		f = w.fateAt(p.from)
	}
	if p.node.Name == "instrText" {
		renamed := *p.node
		renamed.Name = "delInstrText"
		markup = renamed.StartTag() + ooxml.Escape(p.node.Text) + renamed.EndTag()
	}
	if p.node != r.node {
		markup = tag(r.node.Prefix, "r", properties+markup)
	}
	return w.marked(markup, f)
}

func (w writer) marked(runs string, f fate) string {
	switch {
	case f != kept && w.track != nil:
		return w.tracked(w.paragraph.node.Prefix, f, runs)
	case f == deleted:
		return ""
	}
	return runs
}

// words writes text that has no paragraph's end in it.
func (w writer) words(text, properties string, f fate) string {
	prefix := w.paragraph.node.Prefix
	if text == "" {
		return ""
	}
	var parts []string
	if !w.paragraph.word {
		for line := range strings.SplitSeq(text, LineBreak) {
			parts = append(parts, tag(prefix, "r", properties+tag(prefix, "t", ooxml.Escape(line))))
		}
		return w.marked(strings.Join(parts, tag(prefix, "br", properties)), f)
	}
	element := ooxml.Node{Name: "t", Prefix: prefix}
	if f == deleted {
		element.Name = "delText"
	}
	start, end := element.StartTag("xml:space", "preserve"), element.EndTag()
	for line := range strings.SplitSeq(text, LineBreak) {
		parts = append(parts, start+strings.ReplaceAll(ooxml.Escape(line), "&#x9;", end+tag(prefix, "tab", "")+start)+end)
	}
	return w.marked(tag(prefix, "r", properties+strings.Join(parts, tag(prefix, "br", ""))), f)
}

func (w writer) insertions(all []insertion) (markup string) {
	for _, added := range all {
		markup += w.insertion(added, nil)
	}
	return markup
}

// insertion writes new text at a place within wrappers, which it closes and opens again where it must.
func (w writer) insertion(added insertion, wrappers []*ooxml.Node) string {
	p, lines := w.paragraph, strings.Split(added.text, "\n")
	if len(lines) == 1 { // it may stay within all but another's tracked insertion
		another := slices.IndexFunc(wrappers, func(n *ooxml.Node) bool { return n.Name == "ins" || n.Name == "moveTo" })
		if w.track == nil || another < 0 || slices.ContainsFunc(wrappers[another:], isIndivisible) {
			another = len(wrappers)
		}
		wrappers = wrappers[another:]
	}
	var markup strings.Builder
	for _, wrapper := range slices.Backward(wrappers) {
		markup.WriteString(wrapper.EndTag())
	}
	for i, line := range lines {
		if i > 0 {
			w.plan(p).splits--
			markup.WriteString(p.node.EndTag() + w.head(p, w.plan(p).splits == 0 && !w.plan(p).appended))
		}
		look := added.look
		if isWhole := (i > 0 || added.at == p.from) && (i < len(lines)-1 || added.at == p.to); isWhole {
			look = p.longestRun()
		}
		markup.WriteString(w.words(line, w.newProperties(look), inserted))
	}
	for _, wrapper := range wrappers {
		if wrapper.Attr("author") == "" {
			markup.WriteString(wrapper.StartTag())
		} else {
			markup.WriteString(wrapper.StartTag(wrapper.Prefix+":id", w.newID()))
		}
	}
	return markup.String()
}

// newProperties gives new text the look of a run or, without one, what typing in the empty paragraph would have.
func (w writer) newProperties(look *run) string {
	p := w.paragraph
	source := cmp.Or(p.node.Child("pPr", "rPr"), p.node.Child("endParaRPr"))
	if look != nil {
		source = look.node.Child("rPr")
	}
	if source == nil {
		return ""
	}
	renamed, dropped := *source, history
	if renamed.Name = "rPr"; source.Child("rStyle").Attr("val") == "PlaceholderText" {
		dropped = append(slices.Clip(dropped), "rStyle")
	}
	return renamed.StartTag() + p.part.children(source, false, dropped...) + renamed.EndTag()
}
