package plaintext

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextIsCutBetweenCharacters(t *testing.T) {
	assert.Equal(t, []string{"a中", "a中…", "a中文", "a", "a中", "a 中…"},
		[]string{Cut("a中文", 2), Clip("a中文", 2), Clip("a中文", 3), CutBytes("a中文", 3), CutBytes("a中", 9), Excerpt(" a\n\t中文", 3)})
}
