package revise

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func tr(cells ...string) string {
	return "<w:tr><w:tc>" + strings.Join(cells, "</w:tc><w:tc>") + "</w:tc></w:tr>"
}

func TestANewRowLooksAsItsNeighbour(t *testing.T) {
	file := wordFile(t, "<w:tbl>"+tr(p(bold("Item")), p(bold("Qty")), p(bold("Sum")))+tr(p(r("Box")), p(r("2")), p(styled("R"), r("10")))+
		tr(`<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>`+p(bold("Total")), p(bold("10")))+"</w:tbl>")
	original, err := file.Bytes(mainPart)
	require.NoError(t, err)
	const header, box, cup, total = "*Item*|*Qty*|*Sum*|", "Box|2|10¶R|", "Cup|1|5¶R|", "*Total*|*10*|"
	for want, edit := range map[string]Edit{
		header + cup + box + total:            {Old: "| Item | Qty | Sum |\n| --- | --- | --- |\n", New: "| Item | Qty | Sum |\n| --- | --- | --- |\n| Cup | 1 | 5 |\n"},
		header + box + cup + "*Total*|*15*|":  {Old: "| Total |  | 10 |", New: "| Cup | 1 | 5 |\n| Total |  | 15 |"},
		header + box + total + "*Due*|*a|b*|": {Old: "| Total |  | 10 |", New: "| Total |  | 10 |\n|Due||a\\|b|"},
		header + total:                        {Old: "| Box | 2 | 10 |\n"},
	} {
		for _, track := range []*Tracking{nil, redline} {
			parts, err := edited(file, track, edit)
			require.NoError(t, err)
			assert.Equal(t, want, strings.ReplaceAll(shown(t, parts[0].Content, deleted, true), "\n", ""))
			if track != nil {
				assert.Equal(t, shown(t, original, inserted, true), shown(t, parts[0].Content, inserted, true), "rejecting all gives the original")
			}
		}
	}
}

func TestMarkdownsOwnSignsNeverEnterATable(t *testing.T) {
	file := wordFile(t, "<w:tbl>"+tr(p(r("Item")), p(r("Sum")))+tr(p(r("a|b")), p(r("1")))+"</w:tbl>"+p(r("End")))
	parts, err := edited(file, nil, Edit{Old: "| Item | Sum |\n| --- | --- |\n| a\\|b | 1 |", New: "| Item | Sum |\n|:--|--:|\n| a\\|b | 2 |\n| - | - |"})
	require.NoError(t, err)
	assert.Equal(t, "Item|Sum|a|b|2|-|-|End", strings.ReplaceAll(shown(t, parts[0].Content, deleted, true), "\n", ""))
	_, err = edited(file, nil, Edit{Old: "| 1 |\n\nEnd", New: "| 1 |\n| c | 2 |\n\nEnd"})
	assert.ErrorContains(t, err, "only whole rows")
}

func TestARowIsNotTakenFromAMergedCellOrAFootnote(t *testing.T) {
	file := wordFile(t, "<w:tbl>"+tr(`<w:tcPr><w:vMerge w:val="restart"/></w:tcPr>`+p(r("a")), p(r("b")))+tr(`<w:tcPr><w:vMerge/></w:tcPr><w:p/>`, p(r("c")))+
		tr(p(r("d")), p(`<w:r><w:footnoteReference w:id="2"/></w:r>`))+"</w:tbl>")
	for edit, want := range map[Edit]string{{Old: "| a | b |"}: "merged down", {Old: "| a | b |", New: "| a | b |\n| x | y |"}: "merged down", {Old: "| d | [^2] |"}: "holds a footnote"} {
		_, err := edited(file, nil, edit)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnyRowsBecomeThoseThatWereAskedFor(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		body, lines := tr(p(r("Item")), p(r("Sum"))), []string{"| Item | Sum |"}
		for i := range rapid.IntRange(1, 5).Draw(t, "rows") {
			body, lines = body+tr(p(r(fmt.Sprint("a", i))), p(bold(fmt.Sprint(i)))), append(lines, fmt.Sprintf("| a%d | %[1]d |", i))
		}
		from := rapid.IntRange(1, len(lines)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(lines)).Draw(t, "to")
		wanted := rapid.SliceOfN(rapid.SampledFrom(append([]string{"| new | 7 |", "| a1 | 8 |"}, lines...)), 0, 4).Draw(t, "new")
		track := rapid.SampledFrom([]*Tracking{nil, redline}).Draw(t, "track")
		file := wordFile(t, "<w:tbl>"+body+"</w:tbl>")
		parts, err := edited(file, track, Edit{Old: strings.Join(lines[from:to], "\n"), New: strings.Join(wanted, "\n")})
		require.NoError(t, err)
		if len(parts) == 0 {
			require.Equal(t, lines[from:to], wanted)
			return
		}
		cells := func(lines []string) []string {
			return strings.Fields(strings.ReplaceAll(strings.Join(lines, ""), "|", " "))
		}
		assert.Equal(t, cells(slices.Concat(lines[:from], wanted, lines[to:])), cells([]string{shown(t, parts[0].Content, deleted, false)}))
		if track != nil {
			assert.Equal(t, cells(lines), cells([]string{shown(t, parts[0].Content, inserted, false)}))
		}
	})
}
