package plainjson

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyEscapesThatShowAreWrittenOut(t *testing.T) {
	for text, want := range map[string]string{
		`"\u62a5\u544a \ud83d\ude00"`: `"报告 😀"`, `"\\u62a5"`: "", `"\u0022"`: "", `"\u202e"`: "", `"\ud83d"`: "", `"\u000a"`: "", `not JSON \u62a5`: "",
	} {
		if want == "" {
			want = text
		}
		assert.Equal(t, want, Unescape(text))
	}
}
