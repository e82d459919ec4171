package web

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/confine/sandbox"
	"skillgate/internal/testkit/samples"
)

func TestADocumentIsKnownByItsContent(t *testing.T) {
	t.Parallel()
	box, err := sandbox.New(sandbox.Options{Dir: t.TempDir(), StateDir: t.TempDir()})
	require.NoError(t, err)
	options := local
	options.Sandbox = box

	address := servePage(t, "text/plain", string(samples.Read(t, "talk.pptx")))
	got, err := fetch(t, options, address)
	require.NoError(t, err)
	assert.Contains(t, got.Content, "[Slide 1]\n\n# Plan for spring")
	assert.Equal(t, 2, got.Pages)

	got, err = fetch(t, options, servePage(t, "text/html", "<p>Sign in first")+"/report.pdf")
	require.NoError(t, err)
	assert.Equal(t, "Sign in first", got.Content)

	_, err = fetch(t, options, servePage(t, "application/msword", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"))
	assert.ErrorContains(t, err, "damaged")
}
