// Package samples has documents for tests. LibreOffice wrote each of those in files/
// from the flat OpenDocument file beside it, with soffice --convert-to.
package samples

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed files
var files embed.FS

// Read returns one of report.docx, report.pdf, locked.pdf, report.doc, report.odt, sales.xls, sales.xlsx, sales.ods, talk.pptx and talk.odp.
func Read(t testing.TB, name string) []byte {
	content, err := files.ReadFile("files/" + name)
	require.NoError(t, err)
	return content
}

// Zip packs parts, given as names and contents in turn.
func Zip(t testing.TB, parts ...string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for i := 0; i < len(parts); i += 2 {
		part, err := archive.Create(parts[i])
		require.NoError(t, err)
		_, err = part.Write([]byte(parts[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return packed.Bytes()
}

// Tar is Zip for a tar file.
func Tar(t testing.TB, parts ...string) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for i := 0; i < len(parts); i += 2 {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: parts[i], Size: int64(len(parts[i+1])), Format: tar.FormatGNU}))
		_, err := archive.Write([]byte(parts[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return packed.Bytes()
}

// PDF makes a file of the pages' ASCII lines. An empty page has a grey box instead, as a scan would have a picture.
func PDF(pages ...string) []byte {
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}, ""
	for _, page := range pages {
		content := "0.5 g 100 100 400 600 re f"
		if page != "" {
			content = "BT /F1 10 Tf 14 TL 50 800 Td (" + strings.ReplaceAll(page, "\n", ")' (") + ")' ET"
		}
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F1 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	file, offsets := []byte("%PDF-1.4\n"), ""
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, offsets, len(file))
}

// Program returns the path of an outside program, or skips the test. SKILLGATE_TEST_<NAME> may give the path.
func Program(t testing.TB, name string) string {
	variable := "SKILLGATE_TEST_" + strings.ToUpper(name)
	if path := os.Getenv(variable); path != "" {
		return path
	}
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("install %s, or set %s", name, variable)
	}
	return path
}
