package archive

import (
	"archive/zip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestEveryPathThatIsGivenStaysInsideAndIsItsOwn(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		taken, given := paths{}, map[string]bool{}
		for _, pieces := range rapid.SliceOf(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", ".", "..", "/", `\`, "C:", " (2)", "\x00"}), 0, 4)).Draw(t, "names") {
			if name, err := taken.take(Entry{Name: strings.Join(pieces, "")}); err == nil {
				require.True(t, filepath.IsLocal(name) && name != "." && !given[strings.ToLower(name)], name)
				given[strings.ToLower(name)] = true
			}
		}
	})
}

func TestZipNamesAreReadAsTheirProgramsWroteThem(t *testing.T) {
	names, err := newNameDecoder("")
	require.NoError(t, err)
	for want, header := range map[string]zip.FileHeader{
		"图片":      {Name: "\xcd\xbc\xc6\xac"},
		"合同":      {Name: "合同"},
		"Müller":  {Name: "Müller", CreatorVersion: 3 << 8},
		"Café.md": {Name: "Caf\x82.md"},
		"é":       {Name: "_", Extra: []byte("\x75\x70\x07\x00\x01\x00\x00\x00\x00é")},
	} {
		header.NonUTF8 = true
		assert.Equal(t, want, names.ofZip(&header))
	}
}
