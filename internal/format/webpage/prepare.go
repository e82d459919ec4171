package webpage

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/go-shiori/dom"
	"golang.org/x/net/html"

	"skillgate/internal/format/notation"
	"skillgate/internal/text/lazyregexp"
	"skillgate/internal/text/plaintext"
)

// maxStyleRules is how many rules of a page's style sheets are applied, each of which walks the page.
const maxStyleRules = 32

// prepare turns into text what a page says by other means. It runs before the
// article is looked for, which drops styles, form controls and frames.
func prepare(root *html.Node) {
	for _, node := range dom.QuerySelectorAll(root, "html, body") {
		for _, hiding := range []string{"hidden", "style", "aria-hidden"} { // until a script shows it
			dom.RemoveAttribute(node, hiding)
		}
	}
	for _, node := range dom.QuerySelectorAll(root, "noscript, template[shadowrootmode]") {
		if textLength(node.FirstChild) > 0 {
			rename(node, "div")
		}
	}
	for _, node := range dom.QuerySelectorAll(root, "summary, legend") { // else they run into the text after them
		rename(node, "div")
	}
	dom.RemoveNodes(dom.QuerySelectorAll(root, ".katex-mathml + .katex-html"), nil) // the same formula, as drawn
	for _, node := range dom.QuerySelectorAll(root, "math") {
		replace(node, dom.CreateTextNode(formula(node)))
	}
	markStyled(root)
	markCents(root)
	nameIcons(root)
	for _, node := range dom.QuerySelectorAll(root, "input, select, textarea") {
		if answer := formAnswer(node); answer != "" {
			replace(node, dom.CreateTextNode(" "+answer+" "))
		}
	}
	for _, node := range dom.QuerySelectorAll(root, "iframe[src], frame[src], embed[src], object[data], video, audio") {
		linkToEmbedded(node)
	}
}

func rename(node *html.Node, tag string) {
	node.Data, node.DataAtom = tag, dom.CreateElement(tag).DataAtom
}

func replace(node, with *html.Node) {
	node.Parent.InsertBefore(with, node)
	node.Parent.RemoveChild(node)
}

// meaningfulStyle matches the declarations that change what a number means.
var meaningfulStyle = lazyregexp.New(`(?i)vertical-align\s*:\s*(super|sub)\b|text-decoration[-a-z]*\s*:[^;]*(line-through)`)

// styleIn returns "super", "sub", "line-through" or "".
func styleIn(declarations string) string {
	if match := meaningfulStyle().FindStringSubmatch(declarations); match != nil {
		return strings.ToLower(match[1] + match[2])
	}
	return ""
}

// markStyled marks text that is raised, lowered or struck out, by its tag, its own style or a style sheet within the page.
func markStyled(root *html.Node) {
	styles, rules := map[*html.Node]string{}, 0
	for _, sheet := range dom.QuerySelectorAll(root, "style") {
		for rule := range strings.SplitSeq(dom.TextContent(sheet), "}") {
			selector, declarations, _ := strings.Cut(rule, "{")
			if style := styleIn(declarations); style != "" && rules < maxStyleRules {
				rules++
				for _, node := range dom.QuerySelectorAll(root, strings.TrimSpace(selector)) {
					styles[node] = style
				}
			}
		}
	}
	for _, node := range dom.QuerySelectorAll(root, "[style], sup, sub") {
		if style := cmp.Or(map[string]string{"sup": "super", "sub": "sub"}[node.Data], styleIn(dom.GetAttribute(node, "style"))); style != "" {
			styles[node] = style
		}
	}
	for node, style := range styles {
		if node.FirstChild == nil || node.Data == "del" || node.Data == "s" || node.Data == "strike" || dom.QuerySelector(node, "p, div, li, td") != nil {
			continue
		}
		start, end := "~~", "~~"
		switch style {
		case "super":
			start, end = notation.RaisedStart, notation.RaisedEnd
		case "sub":
			start, end = notation.LoweredStart, notation.LoweredEnd
		}
		node.InsertBefore(dom.CreateTextNode(start), node.FirstChild)
		node.AppendChild(dom.CreateTextNode(end))
	}
}

var (
	// The classes by which a style sheet that is not read sets a price's cents apart, or draws a tick or a cross.
	centsClass = lazyregexp.New(`(?i)(^|[^a-z])(cents?|fraction|decimals?|sup)($|[^a-z])`)
	tickClass  = iconClass(`check|checkmark|tick|yes`)
	crossClass = iconClass(`times|xmark|cross|close|x|no|not?-check`)
	// flagClass is a country's flag, since "no" is also Norway.
	flagClass = lazyregexp.New(`(?i)(^|\s)(flag|fi-[a-z]{2}($|\s))`)
)

// iconClass matches a whole class that has one of the names, with at most a library's prefix and a shape.
// So fa-check-circle is a tick, and fa-2x and fa-user-times are no crosses.
func iconClass(names string) func() *regexp.Regexp {
	return lazyregexp.New(`(?i)(^|\s)(\S*(__|--)|[a-z]+[-_])?(circle-|square-)?(` + names + `)(\d|-(circle|square|lg|mark|fill|line|outline|o|icon))*($|\s)`)
}

// markCents keeps $9 with its small 99 from reading as $999.
func markCents(root *html.Node) {
	const digits = "0123456789"
	for _, node := range dom.QuerySelectorAll(root, "span[class], small[class]") {
		if node.PrevSibling == nil || !centsClass().MatchString(dom.ClassName(node)) {
			continue
		}
		cents, whole := dom.TextContent(node), dom.TextContent(node.PrevSibling)
		if len(cents) == 2 && strings.Trim(cents, digits) == "" && strings.TrimRight(whole, digits) != whole {
			replace(node, dom.CreateTextNode(notation.RaisedStart+cents+notation.RaisedEnd))
		}
	}
}

// nameIcons puts words or a sign in the place of an icon in a table's cell, which is often all that a comparison of plans says.
func nameIcons(root *html.Node) {
	for _, node := range dom.QuerySelectorAll(root, "td i:empty, td span:empty") {
		switch label := cmp.Or(dom.GetAttribute(node, "aria-label"), dom.GetAttribute(node, "title")); {
		case label != "":
			replaceWithWords(node, label)
		case flagClass().MatchString(dom.ClassName(node)):
		case crossClass().MatchString(dom.ClassName(node)):
			replace(node, dom.CreateTextNode("✗"))
		case tickClass().MatchString(dom.ClassName(node)):
			replace(node, dom.CreateTextNode("✓"))
		}
	}
}

// formAnswer returns what a control shows as its answer, or "" if it shows none.
func formAnswer(control *html.Node) string {
	value := dom.GetAttribute(control, "value")
	switch kind := strings.ToLower(dom.GetAttribute(control, "type")); {
	case control.Data == "select":
		var options []string
		for _, option := range dom.QuerySelectorAll(control, "option") {
			text := plaintext.OneLine(dom.TextContent(option))
			if dom.HasAttribute(option, "selected") {
				text = notation.Box(true) + " " + text
			}
			options = append(options, text)
		}
		return "[Options: " + strings.Join(options, "; ") + "]"
	case control.Data == "textarea":
		value = dom.TextContent(control)
	case kind == "checkbox" || kind == "radio":
		return notation.Box(dom.HasAttribute(control, "checked"))
	case kind == "hidden" || kind == "password" || kind == "submit" || kind == "button" || kind == "reset" || kind == "image":
		return ""
	}
	if value = strings.TrimSpace(value); value == "" {
		return ""
	}
	return "[Field: " + value + "]"
}

// linkToEmbedded puts a link before a frame, a film or the like, whose content has an address of its own.
func linkToEmbedded(node *html.Node) {
	source := cmp.Or(dom.QuerySelector(node, "source[src]"), node)
	address := cmp.Or(dom.GetAttribute(source, "src"), dom.GetAttribute(source, "data"))
	if isInline(address) || address == "about:blank" || dom.GetAttribute(node, "height") == "0" {
		return
	}
	link := dom.CreateElement("a")
	dom.SetAttribute(link, "href", address)
	link.AppendChild(dom.CreateTextNode(strings.TrimSpace("Not read: embedded " + node.Data + " " + dom.GetAttribute(node, "title"))))
	node.Parent.InsertBefore(link, node)
}
