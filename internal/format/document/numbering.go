package document

import (
	"cmp"
	"strconv"
	"strings"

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
		marker = strings.ReplaceAll(marker, "%"+strconv.Itoa(i+1), spell(counts[i], level(i).First("numFmt").Attr("val")))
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

// spell writes a number in one of Word's formats. It falls back on digits.
func spell(number int, format string) string {
	switch {
	case number < 1 || number > 99:
	case strings.HasPrefix(format, "upper"):
		return strings.ToUpper(spell(number, strings.Replace(format, "upper", "lower", 1)))
	case format == "lowerLetter":
		return strings.Repeat(string(rune('a'+(number-1)%26)), (number+25)/26)
	case format == "lowerRoman":
		return strings.Split(",x,xx,xxx,xl,l,lx,lxx,lxxx,xc", ",")[number/10] + strings.Split(",i,ii,iii,iv,v,vi,vii,viii,ix", ",")[number%10]
	case strings.Contains(format, "Counting"):
		return strings.Split(",十,二十,三十,四十,五十,六十,七十,八十,九十", ",")[number/10] + strings.Split(",一,二,三,四,五,六,七,八,九", ",")[number%10]
	}
	return strconv.Itoa(number)
}
