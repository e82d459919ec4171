package sheet

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/testkit/samples"
)

// This test binary serves no jobs, so the check of stored values cannot run.
func TestAWorkbookWhoseValuesWereNotCheckedDoesNotReachLibreOffice(t *testing.T) {
	box, err := sandbox.New(sandbox.Options{Dir: t.TempDir(), StateDir: t.TempDir(), MaxFileBytes: 200_000})
	require.NoError(t, err)
	root := box.For("tg::1")
	_, err = root.Write("sales.xlsx", bytes.NewReader(samples.Read(t, "sales.xlsx")))
	require.NoError(t, err)
	file, err := root.Open("sales.xlsx")
	require.NoError(t, err)
	defer file.Close()

	_, err = ForLibreOffice(t.Context(), "tg:1", "sales.xlsx", file)
	require.ErrorIs(t, err, child.ErrNotListed)
	assert.ErrorContains(t, err, "stored values could not be checked")
}
