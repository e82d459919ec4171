package revise

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"skillgate/internal/format/ooxml"
)

const (
	// LineBreak in a Change's text starts a new line within its paragraph. lineBreakMark is how an Edit spells it.
	LineBreak     = "\v"
	lineBreakMark = "<br>"
)

// Change replaces a stretch of a Document's Text. In its Text, "\n" starts a paragraph.
type Change struct {
	From, To int
	Text     string
	// leads says that inserted text belongs to what follows it, and removes that a paragraph left empty goes.
	leads, removes bool
	// row, if set, is all that it does.
	row *rowChange
}

// Tracking has changes marked as a redline.
type Tracking struct {
	Author string
	At     time.Time
}

// insertion is new text at an offset, in the look of a run, which may be nil.
type insertion struct {
	at   int
	text string
	look *run
}

// revision is one set of changes to a Document.
type revision struct {
	*Document
	track   *Tracking
	nextID  int
	editors map[*part]*ooxml.Editor
	// deleted has a flag for each byte of the text.
	deleted []bool
	// replaced holds the stretches that new text takes the place of.
	replaced map[span]bool
	inRuns   map[*run][]insertion
	plans    map[*paragraph]*plan
	// released holds the content controls and fields that have been dealt with.
	released    map[*ooxml.Node]bool
	removedRows map[*tableRow]bool
}

// plan is what a paragraph gets beside the changes in its runs.
type plan struct {
	// before and after go outside all its links, fields and controls.
	before, after []insertion
	// splits counts the paragraph ends that are to be inserted, and are not written yet.
	splits  int
	hasText bool
	// appended says that all new paragraphs come whole after this one, which so keeps its own end.
	appended bool
}

// Apply returns the parts that differ once the changes are made, which are in order and do not overlap.
func (d *Document) Apply(changes []Change, track *Tracking) (parts []ooxml.Part, err error) {
	v := &revision{
		Document: d, track: track, nextID: d.lastID + 1, editors: map[*part]*ooxml.Editor{}, deleted: make([]bool, len(d.text)),
		replaced: map[span]bool{}, inRuns: map[*run][]insertion{}, plans: map[*paragraph]*plan{}, released: map[*ooxml.Node]bool{},
		removedRows: map[*tableRow]bool{},
	}
	for _, p := range d.parts {
		v.editors[p] = &ooxml.Editor{Source: p.source}
	}
	for _, change := range changes {
		for at := change.From; at < change.To; at++ {
			v.deleted[at] = true
		}
		if change.row != nil {
			err = v.changeRow(change.row)
		} else {
			err = v.insert(change)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := v.checkRemovedRows(); err != nil {
		return nil, err
	}
	v.removeEmptied(changes)
	for rest := d.paragraphs; len(rest) > 0; {
		joined := 1
		for track == nil && v.losesEnd(rest[joined-1]) {
			joined++
		}
		v.writeParagraphs(rest[:joined])
		rest = rest[joined:]
	}
	for _, p := range d.parts {
		if editor := v.editors[p]; editor.Changed() {
			parts = append(parts, ooxml.Part{Name: p.name, Content: editor.Bytes()})
		}
	}
	return parts, nil
}

func (v *revision) plan(p *paragraph) *plan {
	if v.plans[p] == nil {
		v.plans[p] = &plan{}
	}
	return v.plans[p]
}

func (v *revision) losesEnd(p *paragraph) bool { return p.next != nil && v.deleted[p.to] }

func (v *revision) losesAll(s span) bool { return !slices.Contains(v.deleted[s.from:s.to], false) }

func (v *revision) keepsText(p *paragraph) bool { return v.plan(p).hasText || !v.losesAll(p.span) }

// losesField is false where new text replaces just what a field shows, as in a form.
func (v *revision) losesField(f *field) bool {
	return f != nil && f.from < f.to && v.losesAll(f.span) && !v.replaced[f.span]
}

// insert decides where a change's text goes, and how it looks: as what it replaces, or else as its neighbour.
func (v *revision) insert(c Change) error {
	if c.Text == "" {
		return nil
	}
	p := v.paragraphAt(c.From)
	plan := v.plan(p)
	plan.hasText, plan.splits, v.replaced[span{c.From, c.To}] = true, plan.splits+strings.Count(c.Text, "\n"), true
	added := insertion{at: min(c.To, p.to), text: c.Text, look: p.runAt(c.From)}
	host := added.look
	switch {
	case added.at > c.From: // it follows what it replaces, but does not enter a link or field that begins in there
		for host.to < added.at && slices.Equal(p.runAt(host.to).wrappers, host.wrappers) && p.runAt(host.to).field == host.field {
			host = p.runAt(host.to)
		}
		added.at = min(added.at, host.to)
	case host == nil || !c.leads && c.From > p.from:
		host = p.runAt(c.From - 1)
		added.look = host
	}
	if host != nil && overlaps(v.fixed, added.look.span) { // a footnote's mark is raised
		added.look = p.longestRun()
	}
	splits := strings.Contains(c.Text, "\n")
	switch {
	case host == nil || len(plan.after) > 0 || splits && added.at == p.to:
		plan.after = append(plan.after, added)
	case splits && added.at == p.from && len(v.inRuns[host]) == 0:
		plan.before = append(plan.before, added)
	case splits && (host.field != nil || slices.ContainsFunc(host.wrappers, isIndivisible)):
		return errors.New("a new paragraph cannot start inside a field or a content control: use " + lineBreakMark + " there")
	default:
		v.inRuns[host] = append(v.inRuns[host], added)
	}
	return nil
}

func isIndivisible(wrapper *ooxml.Node) bool { return wrapper.Name == "sdt" }

// removeEmptied takes the end from each paragraph whose whole text was removed. The last in its place has none, so the one before it loses its own.
func (v *revision) removeEmptied(changes []Change) {
	var lasts []*paragraph
	for _, c := range changes {
		p := v.paragraphAt(c.To)
		switch {
		case !c.removes || p == nil || c.To != p.to || p.from == p.to || p.holdsObject || v.keepsText(p):
		case v.endsEarlierText(p):
		case p.next != nil:
			v.deleted[p.to] = true
		case !p.endsSection():
			lasts = append(lasts, p)
		}
	}
	for _, p := range lasts {
		for p = p.previous; p != nil && v.losesEnd(p) && !v.keepsText(p); {
			p = p.previous
		}
		if p != nil {
			v.deleted[p.to] = true
		}
	}
}

// endsEarlierText reports whether the changes join a paragraph to text before it, which then needs its end.
func (v *revision) endsEarlierText(p *paragraph) bool {
	for p = p.previous; p != nil && v.losesEnd(p); p = p.previous {
		if v.keepsText(p) {
			return true
		}
	}
	return false
}

// writeParagraphs changes one paragraph, or several that become one. That looks as the first that keeps anything.
func (v *revision) writeParagraphs(group []*paragraph) {
	first, last := group[0], group[len(group)-1]
	if v.plans[first] == nil && !slices.Contains(v.deleted[first.from:first.to+1], true) {
		return
	}
	look, splits := last, 0
	if last.from < last.to && !v.keepsText(last) {
		look = first
	}
	for _, p := range slices.Backward(group) {
		if splits += v.plan(p).splits; v.keepsText(p) || p.holdsObject {
			look = p
		}
	}
	if last.endsSection() {
		look = last
	}
	if plan := v.plan(first); len(group) == 1 && first.followed && !first.endsSection() && len(plan.after) == 1 {
		plan.appended = strings.Count(plan.after[0].text, "\n") == splits && strings.HasPrefix(plan.after[0].text, "\n") && !v.losesEnd(first)
	}
	editor, reshaped := v.editors[first.part], len(group) > 1 || splits > 0 || v.losesEnd(first) || first.node.Inner == first.node.End
	for _, p := range group {
		w := writer{revision: v, paragraph: p, editor: editor}
		content, end := cmp.Or(p.node.Child("pPr"), &ooxml.Node{End: p.node.Inner}).End, p.node.Close
		closing := p.node.Child("endParaRPr") // on a slide, it comes after the runs
		if closing != nil {
			end = closing.Start
		}
		if p != first {
			editor.Splice(p.node.Start, content, "")
		} else if reshaped {
			editor.Splice(p.node.Start, content, v.head(look, splits == 0 || v.plan(p).appended))
		}
		editor.Splice(content, content, w.insertions(v.plan(p).before))
		for _, r := range p.runs {
			w.run(r)
		}
		editor.Splice(end, end, w.insertions(v.plan(p).after))
		if p != last {
			editor.Splice(end, p.node.End, "")
		} else if p.node.Inner == p.node.End {
			editor.Splice(end, end, p.node.EndTag())
		}
	}
}
