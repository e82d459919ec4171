package document

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/msg"
	"skillgate/internal/testkit/samples"
)

// numbered repeats a text, with each # as the number of the copy.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

// savedAs has LibreOffice write a format that we only read.
func savedAs(b *testing.B, name string, content []byte, ending string) []byte {
	dir := b.TempDir()
	require.NoError(b, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	output, err := exec.CommandContext(b.Context(), samples.Program(b, "soffice"), "-env:UserInstallation=file://"+dir, "--headless", "--convert-to", ending, "--outdir", dir, filepath.Join(dir, name)).CombinedOutput()
	require.NoError(b, err, string(output))
	saved, err := os.ReadFile(filepath.Join(dir, "a."+ending))
	require.NoError(b, err)
	return saved
}

// BenchmarkReaders reads each format at one size and at ten times that. Time and memory should grow about tenfold.
func BenchmarkReaders(b *testing.B) {
	richText := func(n int) []byte {
		return []byte(`{\rtf1 ` + numbered(n, `Clause # has {\b bold} and {\super raised} words.\par `) + `}`)
	}
	formats := []struct {
		name string
		make func(b *testing.B, n int) []byte
	}{
		{"rtf", func(_ *testing.B, n int) []byte { return richText(n) }},
		{"doc", func(b *testing.B, n int) []byte { return savedAs(b, "a.rtf", richText(n), "doc") }},
		{"xls", func(b *testing.B, n int) []byte {
			return savedAs(b, "a.csv", []byte(numbered(n, "Item #,#,=#*2\n")), "xls")
		}},
		{"html.xls", func(_ *testing.B, n int) []byte { return []byte("<table>" + numbered(n, "<tr><td>Item #<td>#")) }},
		{"xml.xls", func(_ *testing.B, n int) []byte {
			return []byte(`<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Table>` + numbered(n, `<Row><Cell><Data Type="Number">#</Data></Cell></Row>`) + `</Table></Worksheet></Workbook>`)
		}},
		{"odt", func(b *testing.B, n int) []byte {
			return openDocument(b, "", "<text>"+numbered(n, "<p>Clause # has <span>a</span> note<note><p>#</p></note></p>")+"</text>")
		}},
		{"ods", func(b *testing.B, n int) []byte {
			return openDocument(b, "", "<spreadsheet><table>"+numbered(n, `<table-row><table-cell><p>Item #</p></table-cell><table-cell value-type="float" value="#"/></table-row>`)+"</table></spreadsheet>")
		}},
		{"odp", func(b *testing.B, n int) []byte {
			return openDocument(b, "", "<presentation>"+numbered(n, "<page><frame><text-box><p>Point #</p></text-box></frame></page>")+"</presentation>")
		}},
		{"epub", func(b *testing.B, n int) []byte {
			return eBook(b, numbered(n, "<p>Clause # has <b>bold</b> words.</p>"))
		}},
		{"eml", func(_ *testing.B, n int) []byte {
			return []byte(mailWith("Content-Type: text/html\n\n"+numbered(n, "<p>Clause #</p>\n"), "filename=a.rtf", string(richText(n))))
		}},
		{"zip", func(b *testing.B, n int) []byte {
			return samples.Zip(b, strings.Fields(numbered(n/2, "a/#.txt # "))...)
		}},
	}
	sizes := []int{1000, 10_000}
	for _, format := range formats {
		for _, n := range sizes {
			b.Run(fmt.Sprint(format.name, "/", n), func(b *testing.B) {
				file := format.make(b, n)
				b.ReportAllocs()
				for b.Loop() {
					_, err := convertFile(request{Name: "a." + format.name}, io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), newWriter(io.Discard), 0)
					require.NoError(b, err)
				}
			})
		}
	}
	// No program here writes an Outlook file, so this starts after the container, which doc and xls measure.
	for _, n := range sizes {
		b.Run(fmt.Sprint("msg/", n), func(b *testing.B) {
			root := &compound.Storage{Streams: map[string]compound.Bytes{"__substg1.0_1000001e": []byte(numbered(n, "Clause #\n"))}, Storages: map[string]*compound.Storage{}}
			for i := range n / 10 {
				root.Storages[fmt.Sprint("__attach_version1.0_", i)] = &compound.Storage{Streams: map[string]compound.Bytes{"__substg1.0_37010102": richText(10)}}
			}
			b.ReportAllocs()
			for b.Loop() {
				message, err := msg.Read(root)
				require.NoError(b, err)
				writeMail(request{}, message, newWriter(io.Discard), 0)
			}
		})
	}
}
