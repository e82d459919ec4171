package egress

import (
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestWhichHostsAPatternStandsFor(t *testing.T) {
	patterns := []string{"plain.test", "*.wild.test", "port.test:8443", "[::1]:80"}
	for authority, want := range map[string]bool{
		"plain.test": true, "PLAIN.test.:8080": true, "a.plain.test": false, "plain.test.other.test": false,
		"a.wild.test": true, "a.b.wild.test": true, "wild.test": false, "notwild.test": false,
		"port.test:8443": true, "port.test:08443": true, "port.test": false, "[0::1]": true, "[::1]:81": false,
	} {
		to, err := parseTarget(authority, "80")
		require.NoError(t, err, authority)
		assert.Equal(t, want, to.listedIn(patterns), authority)
	}
	for _, authority := range []string{"", "a b", "other.test/.wild.test", "plain.test:http", "plain.test:70000", strings.Repeat("a", 254)} {
		_, err := parseTarget(authority, "80")
		assert.Error(t, err, authority)
	}
}

func TestAValueIsMaskedHoweverTheStreamIsCut(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		secret := Secret{Name: "KEY", Value: rapid.StringMatching(`[A-Z][a-z0-9/+"]{11,40}`).Draw(t, "value")}
		filler := rapid.StringMatching(`[ .\n]{0,100}`)
		text := strings.Join(rapid.SliceOfN(filler, 2, 5).Draw(t, "between"), secret.Value)
		var pieces []io.Reader
		for rest := text; rest != ""; {
			size := rapid.IntRange(1, len(rest)).Draw(t, "size")
			pieces, rest = append(pieces, strings.NewReader(rest[:size])), rest[size:]
		}
		mask := NewMask([]Secret{secret})
		var masked strings.Builder
		require.NoError(t, mask.copy(&masked, io.MultiReader(pieces...)))
		assert.Equal(t, strings.ReplaceAll(text, secret.Value, secret.Placeholder()), masked.String())
		assert.Contains(t, mask.Text(base64.StdEncoding.EncodeToString([]byte(text))), secret.Placeholder())
	})
}

func TestAFinishedLineIsPassedOnAtOnce(t *testing.T) {
	fromHost, host := io.Pipe()
	command, toCommand := io.Pipe()
	defer host.Close()
	defer command.Close()
	go func() { _ = NewMask([]Secret{{Name: "KEY", Value: "a long value"}}).copy(toCommand, fromHost) }()
	_, err := io.WriteString(host, "data: 1\na long")
	require.NoError(t, err)
	got := make([]byte, 100)
	n, err := command.Read(got)
	require.NoError(t, err)
	assert.Equal(t, "data: 1\n", string(got[:n]))
}
