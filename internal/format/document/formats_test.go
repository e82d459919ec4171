package document

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/xls"
	"skillgate/internal/testkit/samples"
)

func readNamed(t *testing.T, name, content string) (string, Info) {
	var markdown strings.Builder
	info, err := converter().Convert(t.Context(), name, bytes.NewReader([]byte(content)), &markdown)
	require.NoError(t, err)
	return markdown.String(), info
}

func openDocument(t testing.TB, styles, body string) []byte {
	return samples.Zip(t, "mimetype", "", "content.xml", "<d><automatic-styles>"+styles+"</automatic-styles><body>"+body+"</body></d>")
}

func eBook(t testing.TB, chapters ...string) []byte {
	parts, items, spine := []string{"mimetype", "", "META-INF/container.xml", `<c><rootfile full-path="b/p.opf"/></c>`}, "", ""
	for i, chapter := range chapters {
		id := string(rune('z' - i))
		parts, items, spine = append(parts, "b/"+id+" .xhtml", chapter), `<item id="`+id+`" href="`+id+`%20.xhtml"/>`+items, spine+`<itemref idref="`+id+`"/>`
	}
	return samples.Zip(t, append(parts, "b/p.opf", "<package><metadata><title>Tea</title></metadata><manifest>"+items+"</manifest><spine>"+spine+"</spine></package>")...)
}

// mailWith makes a mail of a body and of attachments, given as names and contents in turn.
func mailWith(body string, attachments ...string) string {
	mail := "Subject: Hi\nContent-Type: multipart/mixed; boundary=b\n\n--b\n" + body
	for i := 0; i < len(attachments); i += 2 {
		mail += "\n--b\nContent-Disposition: attachment; " + attachments[i] + "\nContent-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString([]byte(attachments[i+1]))
	}
	return mail + "\n--b--\n"
}

func TestAnOpenDocumentTextKeepsItsNumbersAndMarks(t *testing.T) {
	t.Parallel()
	assertReads(t, openDocument(t,
		`<style name="up" family="text"><text-properties text-position="33% 58%"/></style><style name="no" family="text"><text-properties display="none"/></style>`+
			`<list-style name="l"><n level="1" num-format="1" num-suffix="." start-value="3"/><n level="2" num-format="a" display-levels="2"/></list-style>`,
		`<text><tracked-changes><deletion><p>gone</p></deletion></tracked-changes><p>10<span style-name="up">6</span> m<span style-name="no">x</span></p>`+
			`<list style-name="l"><list-item><p>A</p><list><list-item><p>B</p></list-item></list></list-item></list>`+
			`<list style-name="l" continue-numbering="true"><list-item><p>C</p></list-item></list></text>`),
		"10^6 m[Hidden text: x]\n\n3. A\n    3.a B\n4. C\n")
}

func TestAnOpenDocumentSheetKeepsRepeatsUnitsAndErrors(t *testing.T) {
	t.Parallel()
	sheet := func(rows string) []byte {
		return openDocument(t, `<currency-style name="n"><number/><currency-symbol>€</currency-symbol></currency-style><style name="e" family="table-cell" data-style-name="n"/>`,
			`<spreadsheet><table name="S"><table-column default-cell-style-name="e"/>`+rows+`</table></spreadsheet>`)
	}
	assertReads(t, sheet(`<table-row number-rows-repeated="2"><table-cell number-columns-repeated="2" value-type="float" value="2.5"/></table-row>`+
		`<table-row><table-cell value-type="time" time-value="PT30H15M00S"/><table-cell value-type="string" c:value-type="error" formula="of:=IF([$'a.b'.A1:.B2];&quot;;&quot;)"><p>#N/A</p></table-cell></table-row>`+
		`<table-row number-rows-repeated="1048000"><table-cell number-columns-repeated="16384"/></table-row>`),
		"| 1 | €2.5 | 2.5 |\n| 2 | €2.5 | 2.5 |\n| 3 | 30:15:00 | #N/A (=IF('a.b'!A1:B2,\";\")) |")
	_, _, err := markdownOf(t, sheet(`<table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="16000" value-type="float" value="1"/></table-row>`))
	assert.EqualError(t, err, cells.ErrTooLarge.Error())
}

func TestTheZerosThatALibraryStoresForFormulasAreNotShown(t *testing.T) {
	t.Parallel()
	// The record has the older of a formula's two numbers, as some of JExcelApi's have.
	const sixTimesSeven = "\x06\x04\x1d\x00" + "\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x02\x00\x00\x00\x00\x00" + "\x07\x00\x1e\x06\x00\x1e\x07\x00\x05"
	const start, end = "\x09\x08\x02\x00\x00\x06", "\x0a\x00\x00\x00"
	book, err := xls.Read([]byte(start + "\x85\x00\x09\x00\x17\x00\x00\x00\x00\x00\x01\x00S" + end + start + sixTimesSeven + end))
	require.NoError(t, err)
	var text bytes.Buffer
	out := newWriter(&text)
	_, err = convertBook(book, out)
	require.NoError(t, err)
	require.NoError(t, out.finish())
	assert.Contains(t, text.String(), "=6*7")
	assert.NotContains(t, text.String(), "| 0 ")
}

func TestATableInMarkupThatIsCalledXLSReadsAsASheet(t *testing.T) {
	t.Parallel()
	text, _ := readNamed(t, "a.XLS", "\n<meta charset=gb2312><h1>\xd6\xd0</h1><table><tr><td><table><tr><td rowspan=2>a<td>007<tr><td>1,200<br>net</table></table>")
	assert.Contains(t, text, "| 1 | 中 | |\n| 2 | a | 007 |\n| 3 |  | 1,200<br>net |\n\n[Merged cells: A2:A3]")
	text, _ = readNamed(t, "a.xls", `<?xml version="1.0"?><Workbook xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="S"><Table><Row ss:Index="2">`+
		`<Cell ss:MergeAcross="1"><Data ss:Type="String">a<B>b</B></Data></Cell><Cell><Data ss:Type="DateTime">2026-03-04T00:00:00.000</Data></Cell></Row></Table></Worksheet></Workbook>`)
	assert.Contains(t, text, "| 2 | ab |  | 2026-03-04 |")
	assert.False(t, Is("a.xls", []byte("a,b\n1,2")), "CSV is read as text")
	assert.False(t, Is("a.html", []byte("<table>")))
}

func TestAnEBookIsReadInTheOrderOfItsSpine(t *testing.T) {
	t.Parallel()
	assertReads(t, eBook(t, "<html><head><title/></head><body><p>One</p></body></html>", "<h2>Two</h2>"), "# Tea\n\nOne\n\n## Two\n")
}

func TestAMailIsReadWithItsAttachments(t *testing.T) {
	t.Parallel()
	text, info := readNamed(t, "a.eml", "From: =?gb2312?B?1tDO?=\r\n =?gb2312?B?xA==?= <a@example.org>\r\n"+mailWith(
		"Content-Type: multipart/alternative; boundary=c\n\n--c\n\nplain\n--c\nContent-Type: text/html; charset=gbk\nContent-Transfer-Encoding: quoted-printable\n\n<p>=D6=D0=\n!</p>\n--c--",
		"filename*0*=gbk''%d6%d0; filename*1=.docx", string(samples.Read(t, "report.docx")),
		"filename=old mail.eml", mailWith("\ninner", `filename="a.bin"`, "\x00"),
		"filename=b.pdf", "cut short"))
	assert.Contains(t, text, "From: 中文 <a@example.org>\nSubject: Hi\n\n中!\n\n[Attachment: 中.docx]\n\n# Tea report")
	assert.Contains(t, text, "[Attachment: old mail.eml]\n\nSubject: Hi\n\ninner\n\n[Attachment: a.bin]\n\n[Not read: ")
	assert.Contains(t, text, "[Attachment: b.pdf]\n\n[Not read: the file is damaged")
	assert.Equal(t, 2, info.FilesNotRead)
	assert.False(t, Is("notes.txt", []byte("Subject: Hi\n\nText")))

	text, _ = readNamed(t, "a.eml", strings.TrimSuffix(mailWith("\nStart"), "\n--b--\n"))
	assert.Contains(t, text, "Start\n\n[Not read: the rest of the message")
}

func TestARealOutlookMessageIsRead(t *testing.T) {
	t.Parallel()
	_, content := outsideFile(t, "mail.msg")
	assertReads(t, content, "Date: Tue, 28 Mar 2023 17:00:31 +0000\nSubject: Test Email\n", "Roses are red")
}

func TestAnArchiveIsListed(t *testing.T) {
	t.Parallel()
	for _, pack := range []func(testing.TB, ...string) []byte{samples.Zip, samples.Tar} {
		text, info := readNamed(t, "", string(pack(t, "\xd6\xd0/a.pdf", "%PDF-", "Mu\u0308ller", "", "__MACOSX/._a", "")))
		assert.Contains(t, text, "| File | Bytes |\n| --- | --- |\n| 中/a.pdf | 5 |\n| M\u00fcller | 0 |\n")
		assert.Equal(t, 2, info.FilesNotRead)
	}
}

func TestAnOpenDocumentSheetReadsAsItIsShown(t *testing.T) {
	t.Parallel()
	assertReads(t, openDocument(t,
		`<currency-style name="c"><currency-symbol/><number/></currency-style><style name="money" family="table-cell" data-style-name="c"/>`+
			`<time-style name="t"><hours/></time-style><style name="clock" family="table-cell" data-style-name="t"><text-properties text-line-through-style="solid"/></style>`,
		`<spreadsheet><table name="S"><table-row><table-cell style-name="money" value-type="currency" value="100"><p>$100.00</p></table-cell>`+
			`<table-cell style-name="clock" value-type="time" time-value="PT1080007H30M00S"/></table-row></table></spreadsheet>`),
		"| 1 | $100 | ~~07:30:00~~ |")
}

func TestAnOpenDocumentFormIsRead(t *testing.T) {
	t.Parallel()
	assertReads(t, openDocument(t, "",
		`<text><forms><form><checkbox id="a" label="Yes" current-state="checked"/><radio id="b" label="No"/><text id="c" name="City" current-value="Rome"/></form></forms>`+
			`<p><control control="a"/> <control control="b"/> <control control="c"/> <placeholder>Name</placeholder> <fieldmark type="FORMDROPDOWN">`+
			`<param name="Dropdown_ListEntry" value="Tea"/><param name="Dropdown_ListEntry" value="Milk"/><param name="Dropdown_Selected" value="1"/></fieldmark></p></text>`),
		"☒ Yes ☐ No [Field City: Rome] [Field not filled in: Name] [Chosen: Milk]")
}

func TestAWordFileKeepsInnerTablesAndADateInItsHeader(t *testing.T) {
	t.Parallel()
	cell := func(text string) string { return "<tc><p>" + run("", text) + "</p></tc>" }
	assertReads(t, wordFile(t, "<tbl><tr><tc><tbl><tr>"+cell("1")+cell("2")+"</tr><tr>"+cell("3")+cell("un\u00adpaid")+"</tr></tbl></tc></tr></tbl>",
		"word/_rels/document.xml.rels", relationsTo("header"), "word/header.xml", "<hdr><p>"+run("", "2024-05-01")+"</p></hdr>"),
		"| 1\t2<br>3\tunpaid |", "[Page header: 2024-05-01]")
}

func TestAWebPageThatIsCalledDocIsReadAsText(t *testing.T) {
	t.Parallel()
	for _, content := range []string{
		"<html><head><style>p{}</style></head><body><p>café</p></body></html>",
		"Date: Mon, 3 Mar 2025 10:00:00 +0000\nMIME-Version: 1.0\nContent-Type: text/html; charset=UTF-8\nContent-Transfer-Encoding: quoted-printable\n\n<p>caf=C3=A9</p>",
	} {
		text, _ := readNamed(t, "a.doc", content)
		assert.Contains(t, text, "café")
		assert.NotContains(t, text, "<p>")
	}
}

func TestAnOpenDocumentFontIsKnownByItsFamily(t *testing.T) {
	t.Parallel()
	assertReads(t, samples.Zip(t, "mimetype", "", "content.xml", `<d><font-face-decls><font-face name="Symbol2" font-family="Symbol"/></font-face-decls>`+
		`<automatic-styles><style name="s" family="text"><text-properties font-name="Symbol2"/></style></automatic-styles>`+
		`<body><text><p>5 <span style-name="s">m</span>g</p></text></body></d>`), "5 μg")
}

func TestAChartsNumbersStandBesideTheirOwnLabels(t *testing.T) {
	t.Parallel()
	rowsOf := func(series string) [][]string {
		root, err := ooxml.Stream(strings.NewReader("<chart>"+series+"</chart>"), "", nil)
		require.NoError(t, err)
		return chartRows(root.All("ser"))[1:]
	}
	point := func(value string) string { return `<pt idx="0"><v>` + value + `</v></pt>` }
	scatter := func(x, y string) string {
		return "<ser><xVal>" + point(x) + "</xVal><yVal>" + point(y) + "</yVal></ser>"
	}
	assert.Equal(t, [][]string{{"1", "5", "6", "10", "7"}}, rowsOf(scatter("1", "5")+scatter("1", "6")+scatter("10", "7")))
	assert.Equal(t, [][]string{{"2024-01-01", "25%"}}, rowsOf(
		"<ser><cat><formatCode>mmm-yy</formatCode>"+point("45292")+"</cat><val><formatCode>0%</formatCode>"+point("0.25")+"</val></ser>"))
	assert.Equal(t, [][]string{{"2024 H1", ""}, {"2024 H2", ""}},
		rowsOf("<ser><cat><lvl>"+point("H1")+`<pt idx="1"><v>H2</v></pt></lvl><lvl>`+point("2024")+"</lvl></cat></ser>"))
}
