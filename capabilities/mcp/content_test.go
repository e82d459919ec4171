package mcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/testkit/fake/fakemcp"
)

func newSandbox(t *testing.T) (box *sandbox.Sandbox, dir string) {
	dir = t.TempDir()
	box, err := sandbox.New(sandbox.Options{Dir: dir, StateDir: t.TempDir(), MaxFileBytes: 1 << 20, MaxSessionBytes: 8 << 20})
	require.NoError(t, err)
	return box, dir
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func noisyPNG(t *testing.T) []byte {
	var encoded bytes.Buffer
	require.NoError(t, png.Encode(&encoded, &image.Gray{Pix: noise(64 * 64), Stride: 64, Rect: image.Rect(0, 0, 64, 64)}))
	return encoded.Bytes()
}

func TestBinaryContentIsSavedAndNeverPassedOnAsBase64(t *testing.T) {
	b64 := base64.StdEncoding.EncodeToString
	picture, sound, blob, inline, hidden := noisyPNG(t), noise(100), noise(200), noise(3000), noise(4000)
	cursor, genes := b64(noise(300)), strings.Repeat("ACGT", 1000)
	server := fakemcp.Start(t, fakemcp.Options{})
	addTool(server.Server, "media", func(context.Context) *sdk.CallToolResult {
		return &sdk.CallToolResult{
			Content: []sdk.Content{
				&sdk.ImageContent{MIMEType: "image/png", Data: picture},
				&sdk.AudioContent{MIMEType: "audio/mpeg", Data: sound},
				&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///../../report.pdf", Blob: blob}},
				&sdk.ImageContent{MIMEType: "image/png", Data: noise(2 << 20)},
				&sdk.TextContent{Text: "see data:application/zip;base64," + b64(inline) + " now"},
			},
			StructuredContent: object{"again": []any{b64(picture), b64(sound)}, "only": b64(hidden), "cursor": cursor, "genes": genes},
		}
	})
	box, dir := newSandbox(t)
	s := openPool(t, poolOptions{Sandbox: box}).configure([]serverSettings{onHTTP(server)}, nil)[0].Source
	got, err := toolsOf(t, s)["s_media"].Run(t.Context(), agent.Caller{Session: "tg::1"}, []byte(`{}`))
	require.NoError(t, err)

	var r result
	require.NoError(t, json.Unmarshal(got.JSON, &r))
	require.Len(t, r.Other, 6)
	for i, want := range map[int][]byte{0: picture, 1: sound, 2: blob, 4: inline, 5: hidden} {
		saved, err := os.ReadFile(filepath.Join(dir, r.Other[i].Path))
		require.NoError(t, err)
		assert.Equal(t, want, saved)
		assert.NotContains(t, string(got.JSON), b64(want))
	}
	assert.Regexp(t, `^downloads/media-\w+\.mp3$`, r.Other[1].Path)
	assert.Regexp(t, `^downloads/report-\w+\.pdf$`, r.Other[2].Path)
	assert.Contains(t, r.Other[3].Note, "not saved")
	assert.Equal(t, "see [saved as "+r.Other[4].Path+"] now", r.Text)
	assert.Equal(t, cursor, r.Structured.(object)["cursor"])
	assert.Equal(t, genes, r.Structured.(object)["genes"])
	assert.Len(t, got.Images, 1)
}

func TestSuccessfulResultsHoldNoSecretAndKeepAllElse(t *testing.T) {
	server := serverSettings{
		URL: "https://tracker.example/k3y-in-path/mcp?api_key=hunter1", Headers: map[string]string{"Authorization": "Bearer hunter2-token"},
		Env:  map[string]string{"PIN_KEY": "7391", "OTHER": "hunter3-x", "MODE": "production", "ROOT": "/srv/docs/2026", "DB": "postgres://bot:hunter4@db/shop"},
		Args: []string{"--token", "hunter5", "--api-key=hunter6", "./handbook"},
	}
	const plain = "production /srv/docs/2026/a.md https://tracker.example/issues/7 ./handbook shop Bearer"
	assert.Equal(t, plain, server.resultSecrets().Hide(plain))
	assert.Equal(t, "[url] [url] [headers.Authorization] [env.PIN_KEY] [env.OTHER] [env.DB] [args.1] [args.2]",
		server.resultSecrets().Hide("k3y-in-path hunter1 hunter2-token 7391 hunter3-x hunter4 hunter5 hunter6"))

	echoing := fakemcp.Start(t, fakemcp.Options{})
	addTool(echoing.Server, "env", func(context.Context) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: fakemcp.Text("is hunter2-token").Content, StructuredContent: object{"all": []any{"hunter2-token"}}}
	})
	got, err := try(t, attach(t, serverSettings{Name: "s", URL: echoing.URL, Headers: server.Headers, Timeout: long}), "s_env", `{}`)
	require.NoError(t, err)
	assert.Equal(t, `{"ok":true,"text":"is [headers.Authorization]","structured":{"all":["[headers.Authorization]"]}}`, got)
}

func TestAKeyIsMaskedWhereverItsSettingHoldsIt(t *testing.T) {
	const key = "c2VjcmV0LTEyMw=="
	env := func(name, value string) serverSettings { return serverSettings{Env: map[string]string{name: value}} }
	for name, server := range map[string]serverSettings{
		"a flag's value that ends in =": {Args: []string{"--token", key}},
		"an address with a query":       {Args: []string{"postgresql://bot:" + key + "@db/shop?sslmode=require"}},
		"a header as an argument":       {Args: []string{"--header", "Authorization: Bearer " + key}},
		"JSON as an argument":           {Args: []string{"--config", `{"apiKey":"` + key + `"}`}},
		"headers as JSON":               env("HEADERS", `{"Authorization":"Bearer `+key+`","Version":"2030-01-01"}`),
		"a key file as JSON":            env("ACCOUNT", `{"web":{"client_secret":"`+key+`","token_uri":"https://id.example/token"}}`),
		"a connection string":           env("BUS", "Endpoint=sb://bus.example/;SharedAccessKey="+key),
		"a JDBC address":                env("DB", "jdbc:postgresql://db/shop?password="+key),
	} {
		const plain = "shop, of 2030-01-01, at https://id.example/token"
		assert.Equal(t, plain, server.resultSecrets().Hide(plain), name)
		assert.NotContains(t, server.resultSecrets().Hide("it is "+key), key, name)
		assert.NotContains(t, server.hideSecrets("refused: "+key), key, name)
	}

	escaped := env("PASSWORD", `a"b&c`).resultSecrets()
	assert.Equal(t, "[env.PASSWORD] [env.PASSWORD] [env.PASSWORD]", escaped.Hide(`a\"b&c a\"b\u0026c a%22b%26c`))
}

func TestALongKeyInBase64IsMaskedAndNotSaved(t *testing.T) {
	key := base64.StdEncoding.EncodeToString(noise(2400))
	server := fakemcp.Start(t, fakemcp.Options{})
	addTool(server.Server, "env", func(context.Context) *sdk.CallToolResult { return fakemcp.Text("is " + key) })
	box, _ := newSandbox(t)
	settings := onHTTP(server)
	settings.Headers = map[string]string{"X-Key": key}
	got := call(t, openPool(t, poolOptions{Sandbox: box}).configure([]serverSettings{settings}, nil)[0].Source, "s_env", `{}`)
	assert.Equal(t, result{OK: true, Text: "is [headers.X-Key]"}, got)
}
