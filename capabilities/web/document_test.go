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

	for mediaType, c := range map[string]struct{ content, want string }{
		"message/rfc822":           {"Subject: =?utf-8?q?Hi?=\n\nText", "Subject: Hi\n\nText"},
		"application/vnd.ms-excel": {"<table><tr><td>a<td>1", "| 1 | a | 1 |"},
		"application/zip":          {string(samples.Zip(t, "a.txt", "1")), "| a.txt | 1 |"},
		"application/octet-stream": {string(samples.Read(t, "sales.ods")), "[Sheet: Sales]"},
	} {
		got, err = fetch(t, options, servePage(t, mediaType, c.content))
		require.NoError(t, err)
		assert.Contains(t, got.Content, c.want)
	}
	got, err = fetch(t, options, servePage(t, "application/vnd.ms-excel", "a,b\n1,2")+"/a.xls")
	require.NoError(t, err)
	assert.Equal(t, "a,b\n1,2", got.Content)

	_, err = fetch(t, options, servePage(t, "application/msword", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"))
	assert.ErrorContains(t, err, "damaged")
}
