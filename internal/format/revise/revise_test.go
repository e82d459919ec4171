package revise

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/format/ooxml"
	"skillgate/internal/testkit/seeded"
)

const mainPart = "word/document.xml"

var redline = &Tracking{Author: "A & B", At: time.Unix(0, 0)}

func wordFile(t require.TestingT, body string) *ooxml.Package {
	file, err := ooxml.Repack(nil, []ooxml.Part{
		ooxml.XMLPart(mainPart, `<w:document xmlns:w="w"><w:body>`+body+`<w:sectPr/></w:body></w:document>`),
		ooxml.Relations{{ID: "rId1", Type: "header", Target: "header1.xml"}}.Part(mainPart),
		ooxml.XMLPart("word/header1.xml", `<w:hdr xmlns:w="w">`+p(r("Letterhead"))+`</w:hdr>`),
	})
	require.NoError(t, err)
	return file
}

func p(content ...string) string { return "<w:p>" + strings.Join(content, "") + "</w:p>" }
func r(text string) string       { return "<w:r><w:t>" + ooxml.Escape(text) + "</w:t></w:r>" }
func bold(text string) string    { return "<w:r><w:rPr><w:b/></w:rPr><w:t>" + text + "</w:t></w:r>" }
func styled(style string) string { return `<w:pPr><w:pStyle w:val="` + style + `"/></w:pPr>` }

func row(cells ...string) string {
	return "<w:tbl><w:tr><w:tc>" + strings.Join(cells, "</w:tc><w:tc>") + "</w:tc></w:tr></w:tbl>"
}

func edited(file *ooxml.Package, track *Tracking, edits ...Edit) ([]ooxml.Part, error) {
	d, err := Open(file, Content)
	if err != nil {
		return nil, err
	}
	changes, _, err := d.changes(edits)
	if err != nil {
		return nil, err
	}
	return d.Apply(changes, track)
}

// shown reads markup as Word does once all changes of one kind are undone. With looks, bold text has stars and a paragraph its style.
func shown(t require.TestingT, source []byte, undone fate, looks bool) string {
	root, err := ooxml.Stream(strings.NewReader(string(source)), "", nil)
	require.NoError(t, err)
	var read func(node *ooxml.Node) string
	read = func(node *ooxml.Node) (text string) {
		if node.Child("trPr", string(undone)) != nil {
			return ""
		}
		switch node.Name {
		case string(undone), "pPr":
			return ""
		case "t", "delText":
			return node.Text
		case "tab":
			return "\t"
		case "br":
			return "<br>"
		case "instrText", "delInstrText":
			return "{" + node.Text + "}"
		}
		for _, child := range node.Children {
			text += read(child)
		}
		switch {
		case looks && node.Name == "r" && node.Child("rPr", "b") != nil && text != "":
			return "*" + text + "*"
		case node.Name == "p" && node.Child("pPr", "rPr", string(undone)) == nil:
			if style := node.Child("pPr", "pStyle"); looks && style != nil {
				text += "¶" + style.Attr("val")
			}
			return text + "\n"
		case node.Name == "tc":
			return text + "|"
		}
		return text
	}
	return strings.ReplaceAll(read(root), "**", "")
}

func TestAnEditKeepsTheLookOfWhatIsAroundIt(t *testing.T) {
	field := func(kind string) string { return `<w:r><w:fldChar w:fldCharType="` + kind + `"/></w:r>` }
	reference := field("begin") + "<w:r><w:instrText>REF a</w:instrText></w:r>" + field("separate") + r("5.2") + field("end")
	box := "<w:txbxContent>" + p(r("Draft")) + "</w:txbxContent>"
	three := p(styled("H"), r("Title")) + p(styled("L"), r("One")) + p(styled("N"), r("Two"))
	for name, c := range map[string]struct {
		body string
		edit Edit
		want string
	}{
		"across runs":      {p(r("Pay "), bold("$5,"), bold("000"), r(" in 30 days")), Edit{Old: "Pay $5,000 in 30", New: "Pay $600 in 60"}, "Pay *$600* in 60 days\n"},
		"quotes, spaces":   {p(r("the “Buyer’s”\u00a0fee")), Edit{Old: `"Buyer's" fee`, New: `"Buyer's" price`}, "the “Buyer’s”\u00a0price\n"},
		"after":            {p(styled("L"), r("A long one "), bold("end")) + p(r("z")), Edit{Old: "end", New: "end\n\nNew"}, "A long one *end*¶L\nNew¶L\nz\n"},
		"before":           {three, Edit{Old: "One", New: "One more\nOne"}, "Title¶H\nOne more¶L\nOne¶L\nTwo¶N\n"},
		"removed":          {three, Edit{Old: "Title"}, "One¶L\nTwo¶N\n"},
		"removed by quote": {three, Edit{Old: "Title\n\nOne", New: "Title"}, "Title¶H\nTwo¶N\n"},
		"with its field":   {p(r("See "), reference) + p(r("z")), Edit{Old: "See 5.2"}, "z\n"},
		"in its field":     {p(r("See "), reference), Edit{Old: "5.2", New: "5.3"}, "See {REF a}5.3\n"},
		"an empty cell":    {row(p(r("Name")), "<w:p/>"), Edit{Old: "| Name |  |", New: "| Name | Ann<br>Lee |"}, "Name\n|Ann<br>Lee\n|"},
		"a soft hyphen":    {p(r("un\u00adpaid fee")), Edit{Old: "unpaid fee", New: "unpaid sum"}, "un\u00adpaid sum\n"},
		"every one":        {p(r("Acme, Acme")) + p(bold("Acme")), Edit{Old: "Acme", New: "<Z>", All: true}, "<Z>, <Z>\n*<Z>*\n"},
		"a text box": {p("<w:r><w:t>x</w:t><AlternateContent><Choice>" + box + "</Choice><Fallback>" + box + "</Fallback></AlternateContent></w:r>"),
			Edit{Old: "Draft", New: "Final"}, "xFinal\nFinal\n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			file := wordFile(t, c.body)
			for _, track := range []*Tracking{nil, redline} {
				parts, err := edited(file, track, c.edit)
				require.NoError(t, err)
				assert.Equal(t, c.want, shown(t, parts[0].Content, deleted, true))
			}
		})
	}
}

func TestAnEditThatCannotBeMadeIsRefused(t *testing.T) {
	file := wordFile(t, p(r("aaa note"), `<w:r><w:footnoteReference w:id="2"/></w:r>`)+row(p(r("x")), p(r("y")))+p(r("end")))
	for want, edits := range map[string][]Edit{
		"not found":       {{Old: "# aaa"}},
		"2 matches":       {{Old: "aa"}},
		"old is empty":    {{New: "a"}},
		"1 and 2 overlap": {{Old: "aaa n"}, {Old: "note"}},
		"footnote's mark": {{Old: "note[^2]", New: "note"}},
		"a table's cell":  {{Old: "| x | y |", New: "| x | y | z |"}},
		"only whole rows": {{Old: "y", New: "y |\n| 1 | 2"}},
		"shows as 2":      {{Old: "| x | y |", New: "| x | y |\n| 1 |"}},
		"keep one of its": {{Old: "| x | y |"}},
	} {
		_, err := edited(file, nil, edits...)
		assert.ErrorContains(t, err, want)
	}
}

func TestWordDoesNotPutBackWhatAControlWasBoundTo(t *testing.T) {
	parts, err := edited(wordFile(t, p("<w:sdt><w:sdtPr><w:dataBinding/></w:sdtPr><w:sdtContent>"+r("Title")+"</w:sdtContent></w:sdt>")), nil, Edit{Old: "Title", New: "Plan"})
	require.NoError(t, err)
	assert.NotContains(t, string(parts[0].Content), "dataBinding")
}

// sample is a document whose words are all different: the lines of its text, and the markup of each.
type sample struct {
	lines  [][]string
	markup []string
}

func drawSample(t *rapid.T, slide bool) (s sample) {
	for i := range rapid.IntRange(1, 6).Draw(t, "paragraphs") {
		var line []string
		for j := range rapid.IntRange(1, 5).Draw(t, "words") {
			line = append(line, fmt.Sprintf(rapid.SampledFrom([]string{"a%d%dz ", "第%d%d条", "<%d%d>&"}).Draw(t, "word"), i, j))
		}
		line = append(line, fmt.Sprintf("end%d.", i))
		markup := styled(fmt.Sprint("S", i))
		for rest := []rune(strings.Join(line, "")); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "run")
			shapes := []string{"%s", `<w:hyperlink>%s</w:hyperlink>`, `<w:bookmarkStart w:id="7"/>%s`, `<w:smartTag>%s</w:smartTag>`}
			if slide {
				shapes = shapes[:1]
			}
			run := rapid.SampledFrom([]string{r(string(rest[:n])), bold(ooxml.Escape(string(rest[:n])))}).Draw(t, "look")
			markup, rest = markup+fmt.Sprintf(rapid.SampledFrom(shapes).Draw(t, "wrapper"), run), rest[n:]
		}
		if slide {
			markup += "<w:endParaRPr/>"
		}
		s.lines, s.markup = append(s.lines, line), append(s.markup, p(markup))
	}
	return s
}

func TestRandomEditsGiveTheTextAskedForAndTouchNothingElse(t *testing.T) {
	blankLines := regexp.MustCompile(`\n+`)
	seeded.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{"word", "redline", "slide"}).Draw(t, "kind")
		s := drawSample(t, kind == "slide")
		body := row(strings.Join(s.markup, "")) + p(r("after"))
		file, track := wordFile(t, body), map[string]*Tracking{"redline": redline}[kind]
		if kind == "slide" {
			var err error
			file, err = ooxml.Repack(file, []ooxml.Part{ooxml.XMLPart(mainPart, `<w:sld xmlns:w="w">`+body+`</w:sld>`)})
			require.NoError(t, err)
		}
		var tokens []string
		var lineOf []int
		for i, line := range s.lines {
			tokens, lineOf = append(append(tokens, line...), "\n"), append(lineOf, slices.Repeat([]int{i}, len(line)+1)...)
		}
		tokens = tokens[:len(tokens)-1]
		var edits []Edit
		want, touched := "", map[int]bool{}
		for at := 0; at < len(tokens); {
			if tokens[at] == "\n" || len(edits) > 0 && rapid.Bool().Draw(t, "skip") {
				want, at = want+tokens[at], at+1
				continue
			}
			end := rapid.IntRange(at+1, min(at+9, len(tokens))).Draw(t, "end")
			choices := append([]string{"\n", "new", "新", "<br>", "\tx"}, tokens[at:end]...)
			text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(choices), 0, 6).Draw(t, "new"), "")
			edits = append(edits, Edit{Old: strings.Join(tokens[at:end], ""), New: text})
			for _, line := range lineOf[max(at-1, 0):min(end+1, len(lineOf))] {
				touched[line] = true
			}
			want, at = want+paragraphEnds.ReplaceAllString(text, "\n"), end
		}
		parts, err := edited(file, track, edits...)
		require.NoError(t, err)
		original, err := file.Bytes(mainPart)
		require.NoError(t, err)
		require.LessOrEqual(t, len(parts), 1, "the header is left alone")
		result := append(parts, ooxml.Part{Content: original})[0].Content

		// A paragraph whose text is all removed goes too, so blank lines are not compared.
		tidy := func(text string) string { return strings.TrimPrefix(blankLines.ReplaceAllString(text, "\n"), "\n") }
		assert.Equal(t, tidy(want+"\n|after\n"), tidy(shown(t, result, deleted, false)))
		if track != nil {
			assert.Equal(t, shown(t, original, inserted, true), shown(t, result, inserted, true), "rejecting all gives the original")
		}
		for i, markup := range s.markup {
			if touched[i-1] { // it takes in the bookmarks of a paragraph that was removed
				_, markup, _ = strings.Cut(markup, "</w:pPr>")
			}
			if !touched[i] && !touched[i+1] {
				assert.Contains(t, string(result), markup)
			}
		}
	})
}
