package document

import (
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/requests"

	"skillgate/internal/text/plaintext"
)

// maxPageLinks bounds the work on a page of nothing but links.
const maxPageLinks = 1000

// address is empty for a link that leads to a place in the file.
func (a annotation) address() string {
	link := orZero(a.engine.FPDFAnnot_GetLink(&requests.FPDFAnnot_GetLink{Annotation: a.handle})).Link
	action := orZero(a.engine.FPDFLink_GetAction(&requests.FPDFLink_GetAction{Link: link})).Action
	if action == nil {
		return ""
	}
	address := orZero(a.engine.FPDFAction_GetURIPath(&requests.FPDFAction_GetURIPath{Document: a.document, Action: *action})).URIPath
	if address == nil {
		return ""
	}
	return plaintext.OneLine(strings.ToValidUTF8(*address, ""))
}

// placeLink makes a link of the first run of words that lies under its area, and reports whether there is one.
func placeLink(target word, lines [][]word) bool {
	area := target.from
	isUnder := func(w word) bool {
		middle := (w.from.Top + w.from.Bottom) / 2
		overlap := min(w.to.Right, area.Right) - max(w.from.Left, area.Left)
		return middle >= min(area.Bottom, area.Top) && middle <= max(area.Bottom, area.Top) && overlap > min(w.to.Right-w.from.Left, area.Right-area.Left)/2
	}
	for i, words := range lines {
		start := slices.IndexFunc(words, isUnder)
		if start < 0 {
			continue
		}
		joined, end := words[start], start+1
		for ; end < len(words) && isUnder(words[end]); end++ {
			joined.text, joined.to = joined.text+" "+words[end].text, words[end].to
		}
		if strings.Contains(joined.text, "](") { // two links share a word
			return strings.Contains(joined.text, target.text)
		} else if !strings.Contains(joined.text, strings.TrimPrefix(target.text, "mailto:")) {
			joined.text = link(joined.text, target.text)
			lines[i] = slices.Replace(words, start, end, joined)
		}
		return true
	}
	return false
}
