package console

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/ops/logging"
)

func TestSecretsAreHiddenInEachFormAndOtherWordsStay(t *testing.T) {
	logging.Hide([]string{`pass&"word"`})
	for text, want := range map[string]string{
		`it is pass&"word".`:                     `it is [secret].`,
		`{"a":"pass&\"word\""}`:                  `{"a":"[secret]"}`,
		`{"a":"pass\u0026\"word\""}`:             `{"a":"[secret]"}`,
		"/authorize?state=" + rand.Text() + "&a": "/authorize?state=[secret]&a",
		"/device?user_code=WDJB-MJHT":            "/device?user_code=[secret]",
		"/pulls?state=completed":                 "/pulls?state=completed",
		"real_estate=California":                 "real_estate=California",
	} {
		assert.Equal(t, want, hideSecrets(text))
	}
}
