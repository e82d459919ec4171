// Package format_test fuzzes the readers in one small binary. A target fails by a panic, unless it says more.
package format_test

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/internal/format/archive"
	"skillgate/internal/format/compound"
	"skillgate/internal/format/doc"
	"skillgate/internal/format/epub"
	"skillgate/internal/format/mail"
	"skillgate/internal/format/markup"
	"skillgate/internal/format/msg"
	"skillgate/internal/format/odf"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/rtf"
	"skillgate/internal/format/xls"
	"skillgate/internal/testkit/samples"
)

func section(file []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
}

// streams lets a target change what is within a file, which the container would hide.
func streams(f *testing.F, name string) map[string]compound.Bytes {
	root, err := compound.Open(section(samples.Read(f, name)))
	require.NoError(f, err)
	return root.Streams
}

// stored packs parts without compression, which would take most of the time.
func stored(t *testing.T, parts map[string]string) *ooxml.Package {
	var file bytes.Buffer
	packer := zip.NewWriter(&file)
	for name, content := range parts {
		part, err := packer.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		_, err = io.WriteString(part, content)
		require.NoError(t, err)
	}
	require.NoError(t, packer.Close())
	opened, err := ooxml.Open(section(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	return opened
}

func FuzzCompound(f *testing.F) {
	f.Add(samples.Read(f, "sales.xls"))
	f.Fuzz(func(_ *testing.T, file []byte) { _, _ = compound.Open(section(file)) })
}

func FuzzDOC(f *testing.F) {
	word := streams(f, "report.doc")
	f.Add([]byte(word["worddocument"]), []byte(word["1table"]))
	f.Fuzz(func(_ *testing.T, main, tables []byte) {
		_, _ = doc.Read(&compound.Storage{Streams: map[string]compound.Bytes{"worddocument": main, "1table": tables}})
	})
}

func FuzzXLS(f *testing.F) {
	f.Add([]byte(streams(f, "sales.xls")["workbook"]))
	f.Fuzz(func(_ *testing.T, stream []byte) {
		if book, err := xls.Read(stream); err == nil {
			_, _ = book.Pack()
		}
	})
}

func FuzzRTF(f *testing.F) {
	f.Add([]byte(`{\rtf1{\fonttbl{\f1\fcharset134 A;}}\f1\'d6\u25991?{\footnote b}{\field{\*\fldinst HYPERLINK "a"}{\fldrslt b}}\bin1 a\trowd\cellx1\intbl c\cell\row}`))
	f.Fuzz(func(_ *testing.T, file []byte) { _, _ = rtf.Read(file) })
}

func FuzzOpenDocument(f *testing.F) {
	f.Add(`<d><automatic-styles><list-style name="l"><n level="1" num-format="a" display-levels="2" start-value="3"/></list-style></automatic-styles><body><text>` +
		`<h outline-level="2">a</h><list style-name="l"><list-item><p>b<s c="2"/><note><p>c</p></note></p></list-item></list><table><table-row><table-cell/></table-row></table></text></body></d>`)
	f.Add(`<d><body><spreadsheet><table name="a"><table-column number-columns-repeated="2"/><table-row number-rows-repeated="2">` +
		`<table-cell number-columns-repeated="2" number-rows-spanned="2" value-type="float" value="1" formula="of:=[$a.A1:.B2]"/><table-cell value-type="date" date-value="2026-03-04"/></table-row></table></spreadsheet></body></d>`)
	f.Add(`<d><body><presentation><page><frame class="title"><text-box><p>a</p></text-box></frame><notes/></page></presentation></body></d>`)
	f.Fuzz(func(t *testing.T, content string) {
		if read, _ := odf.Read(stored(t, map[string]string{"content.xml": content})); read.Book != nil {
			_, _ = read.Book.Pack()
		}
	})
}

func FuzzEPUB(f *testing.F) {
	f.Add(`<package><manifest><item id="a" href="a%20b#c"/></manifest><spine><itemref idref="a"/></spine></package>`, `<title/>`)
	f.Fuzz(func(t *testing.T, contents, chapter string) {
		if book, err := epub.Open(stored(t, map[string]string{"META-INF/container.xml": `<c><rootfile full-path="p"/></c>`, "p": contents, "a b": chapter})); err == nil {
			_, _ = book.HTML(book.Chapters[0])
		}
	})
}

func FuzzEML(f *testing.F) {
	f.Add([]byte("Subject: =?gbk?B?1tA=?= =?utf-8?q?a_b?=\nContent-Type: multipart/alternative; boundary=b\n\n--b\nContent-Transfer-Encoding: quoted-printable\n\na=20\n" +
		"--b\nContent-Type: text/html; name*0*=gbk''%d6; name*1=a\nContent-Transfer-Encoding: base64\n\nYQ==\n--b--"))
	f.Fuzz(func(_ *testing.T, file []byte) { _, _ = mail.Read(file, "") })
}

func FuzzMSG(f *testing.F) {
	f.Add(make([]byte, 64), []byte("a\x00"), []byte("\x2d\x00\x00\x00\x2b\x00\x00\x00LZFu\x00\x00\x00\x00\x03\x00\x0a\x00rcpg125"))
	f.Fuzz(func(_ *testing.T, properties, text, body []byte) {
		part := &compound.Storage{Streams: map[string]compound.Bytes{"__properties_version1.0": properties, "__substg1.0_3001001f": text, "__substg1.0_0037001e": text, "__substg1.0_10090102": body}}
		_, _ = msg.Read(&compound.Storage{Streams: part.Streams, Storages: map[string]*compound.Storage{"__recip_version1.0_0": part, "__attach_version1.0_0": part}})
	})
}

func FuzzMarkup(f *testing.F) {
	f.Add([]byte(`<meta charset=gbk>a<table><tr><td rowspan=2 colspan=2>b<sup>1</sup><tr><td><table><tr><td>c</table></table>`))
	f.Add([]byte(`<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Table><Row Index="2"><Cell MergeAcross="1"><Data Type="Number">1</Data></Cell></Row></Table></Worksheet></Workbook>`))
	f.Fuzz(func(_ *testing.T, file []byte) {
		if book, err := markup.Read(file, ""); err == nil {
			_, _ = book.Pack()
		}
	})
}

func FuzzArchive(f *testing.F) {
	f.Add(samples.Zip(f, "a/\xd6\xd0.txt", "hello", "b/", ""))
	f.Add(samples.Tar(f, "a/b.txt", "hello"))
	f.Fuzz(func(_ *testing.T, file []byte) {
		_ = archive.Walk(section(file), "", func(_ archive.Entry, open func() (io.Reader, error)) error {
			content, err := open()
			if err == nil {
				_, err = io.Copy(io.Discard, content)
			}
			return err
		})
	})
}
