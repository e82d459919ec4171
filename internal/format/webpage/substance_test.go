package webpage

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/fake"
)

var story = "<p>" + strings.Repeat("We began in a shed, with one kettle and a dream. ", 40) + "</p>"

func readPage(t *testing.T, source string, full bool) Page {
	page, err := Read(Request{URL: "https://example.org/", ContentType: "text/html", HTML: true, Full: full}, []byte(source))
	require.NoError(t, err)
	return page
}

func TestWhatAPageSaysByPositionStyleOrControlIsKept(t *testing.T) {
	for source, want := range map[string]string{
		`10<sup>6</sup>, $500<sup>1</sup>, H<sub>2</sub>O, 1<sup>1</sup>/<sub>2</sub>`:                                                                   "10^6, $500^1, H_2O, 1 1/2",
		`$500<sup><a href="/n">1</a></sup>`:                                                                                                              "$500^[1](https://example.org/n)",
		`10<span style="vertical-align: super">-4</span>`:                                                                                                "10^-4",
		`<style>.c{vertical-align:super} .was{text-decoration:line-through}</style>10<span class=c>3</span> <span class=was>$9</span>`:                   "10^3 ~~$9~~",
		`<math><semantics><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac><annotation>tex</annotation></semantics></math>.`:                    "1/(x^2).",
		`<input type=checkbox checked>Yes <input type=radio>No <input value=Ann><input type=hidden value=x><select><option>S<option selected>L</select>`: "☒ Yes ☐ No [Field: Ann] [Options: S; ☒ L]",
		`$9<span class="price-cents">99</span> or $8.<span class=cents>50</span>`:                                                                        "$9^99 or $8.50",
		`<table><tr><td><i class="fa fa-check"></i><td><i class="fa fa-times"></i><td><span aria-label=Soon></span></table>`:                             "| ✓ | ✗ | [Soon] |",
		`<details><summary>Plan 1</summary>20 seats</details>`:                                                                                           "Plan 1\n\n20 seats",
		`See <iframe src="/prices"></iframe>`:                                                                                                            "[Not read: embedded iframe](https://example.org/prices)",
	} {
		for _, full := range []bool{false, true} {
			assert.Contains(t, readPage(t, "<article>"+story+"<p>Note: "+source+"</p></article>", full).Text, want)
		}
	}
}

func TestWhatIsLeftOutOfAPageIsCounted(t *testing.T) {
	source := `<article>` + story + `</article><aside class="sidebar"><div>Basic $9</div><div>Pro $29</div></aside>`
	assert.Contains(t, readPage(t, source, false).LeftOut, "13 of the page's 1533 characters")
	whole := readPage(t, source, true)
	assert.Contains(t, whole.Text, "Pro $29")
	assert.Empty(t, whole.LeftOut)
	assert.Empty(t, readPage(t, story, false).LeftOut)
	assert.Contains(t, readPage(t, `<p>Loading...<script src="app.js"></script>`, false).LeftOut, "scripts")
}

func TestAPageThatAScriptWouldShowIsRead(t *testing.T) {
	for _, source := range []string{
		`<body hidden>` + story, `<p>Loading...</p><main hidden>` + story, `<p>Loading...</p><div style="display:none">` + story,
		`<p>Loading...</p><noscript>` + story + `</noscript>`, `<div><template shadowrootmode=open>` + story,
	} {
		assert.Contains(t, readPage(t, source, false).Text, "one kettle", source[:40])
	}
}

func TestADatasheetKeepsItsTables(t *testing.T) {
	path, found := fake.SharedData("documents/datasheet.html")
	if !found {
		t.Skip("the outside test files are not here")
	}
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	page := readPage(t, string(source), false)
	assert.Contains(t, page.Text, "0.39 - 0.46")
	assert.Contains(t, page.Text, "JIS G 4108")
}

func TestOnlyAnIconsOwnNameMakesItATickOrACross(t *testing.T) {
	for class, want := range map[string]string{
		"fa fa-check fa-2x": "✓", "fa-2x fas fa-circle-check": "✓", "bi bi-check2": "✓", "icon icon--tick": "✓", "yes": "✓", "checkIcon check-mark": "✓",
		"bi bi-x-circle-fill": "✗", "price-table__cross": "✗", "no": "✗", "no-check": "✗",
		"fa fa-user fa-2x": "", "flag-icon flag-icon-no": "", "fi fi-no": "", "icon-check-empty": "", "fa fa-money-check": "", "fa fa-user-times": "",
	} {
		text := readPage(t, `<table><tr><td>Plan<td>(<i class="`+class+`"></i>)</table>`, true).Text
		assert.Contains(t, text, "("+want+")", class)
	}
}
