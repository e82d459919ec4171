package feishu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLanguageComesFromTheWordsOrElseTheService(t *testing.T) {
	for _, c := range []struct{ apiURL, text, want string }{
		{"", "你好", "zh"},
		{"", "hello", ""},
		{"", "/status", "zh"},
		{"https://open.larksuite.com", "/status", ""},
		{"https://open.larksuite.com", "save 笔记", "zh"},
	} {
		adapter, err := New(Options{AppID: "cli_a", AppSecret: "secret", APIURL: c.apiURL})
		require.NoError(t, err)
		assert.Equal(t, c.want, adapter.language(c.text), "%q at %q", c.text, c.apiURL)
	}
}
