package plainjson

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyEscapesThatShowAreWrittenOut(t *testing.T) {
	for text, want := range map[string]string{
		`"\u62a5\u544a \ud83d\ude00"`: `"报告 😀"`, `"\\u62a5"`: "", `"\u0022"`: "", `"\u202e"`: "", `"\ud83d"`: "", `"\u000a"`: "", `not JSON \u62a5`: "",
		`"\u62a5\u200d\u544a\u0022"`: `"报\u200d告\u0022"`, `"\ud83d\u62a5"`: `"\ud83d报"`,
	} {
		if want == "" {
			want = text
		}
		assert.Equal(t, want, Unescape(text))
	}
}
