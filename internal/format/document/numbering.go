package document

import (
	"cmp"
	"strconv"
	"strings"

	"skillgate/internal/format/flow"
	"skillgate/internal/format/ooxml"
)

// listLevels is how deep Word's lists go.
const listLevels = 9

// numbering counts the items of a Word document's lists, whose numbers are not stored.
type numbering struct {
	lists, definitions map[string]*ooxml.Node
	// counts holds, for each definition, the last number of each level that has begun.
	counts map[string]map[int]int
	begun  map[*ooxml.Node]bool // the overrides that have restarted their level
}

func newNumbering(root *ooxml.Node) *numbering {
	n := &numbering{lists: map[string]*ooxml.Node{}, definitions: map[string]*ooxml.Node{}, counts: map[string]map[int]int{}, begun: map[*ooxml.Node]bool{}}
	for _, list := range root.All("num") {
		n.lists[list.Attr("numId")] = list
	}
	for _, definition := range root.All("abstractNum") {
		n.definitions[definition.Attr("abstractNumId")] = definition
		n.counts[definition.Attr("abstractNumId")] = map[int]int{}
	}
	return n
}

func atLevel(nodes []*ooxml.Node, depth int) *ooxml.Node {
	for _, node := range nodes {
		if node.Int("ilvl") == depth {
			return node
		}
	}
	return nil
}

// next returns the marker of a list's next item, such as "-" or "2.1", or "" for no list.
func (n *numbering) next(id string, depth int) string {
	list := n.lists[id]
	definition := list.Child("abstractNumId").Attr("val")
	level := func(depth int) *ooxml.Node {
		return cmp.Or(atLevel(list.All("lvl"), depth), atLevel(n.definitions[definition].All("lvl"), depth))
	}
	counts := n.counts[definition]
	if id == "" || id == "0" {
		return ""
	} else if counts == nil || level(depth) == nil {
		return "-"
	}
	if restart := atLevel(list.All("lvlOverride"), depth).Child("startOverride"); restart != nil && !n.begun[restart] {
		n.begun[restart], counts[depth] = true, restart.Int("val")
	} else if _, begun := counts[depth]; begun {
		counts[depth]++
	}
	marker := level(depth).Child("lvlText").Attr("val")
	for i := range listLevels {
		if _, begun := counts[i]; i > depth {
			delete(counts, i)
		} else if !begun {
			counts[i] = level(i).Child("start").Int("val")
		}
		marker = strings.ReplaceAll(marker, "%"+strconv.Itoa(i+1), flow.Spell(counts[i], level(i).First("numFmt").Attr("val")))
	}
	if level(depth).First("numFmt").Attr("val") == "bullet" {
		// In a checklist the bullet is the answer.
		if sign := inFont(level(depth).Child("rPr", "rFonts").Attr("ascii"), marker); strings.ContainsAny(sign, "☐☑☒✗") {
			return "- " + sign
		}
		return "-"
	}
	return marker
}
