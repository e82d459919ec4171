package dotenv

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAValueIsReadAsWritten(t *testing.T) {
	for text, want := range map[string]string{
		"A=pa$SS": "pa$SS", "A=": "", "A= # note": "", "A=#x": "#x", "A=a b  # note\r\n": "a b", "A: b": "b", "  export A = b ": "b",
		"A=it's": "it's", `A='a\nb' # it's`: `a\nb`, `A="a\n\"b\\" # "c"`: "a\n\"b\\", "A=\"a\r\nb\"\r\n": "a\nb", `A="a"#b`: "a", "A=b=c": "b=c",
	} {
		statements, err := Parse(".env", text)
		require.NoError(t, err, text)
		require.Len(t, statements, 1, text)
		assert.Equal(t, []string{"A", want, text}, []string{statements[0].Name, statements[0].Value, statements[0].Text})
	}
}

func TestAFaultNamesItsLineAfterAValueOfSeveralLines(t *testing.T) {
	_, err := Parse(".env", "A='1\r\n2'\r\n\rB='open\nC=3\n")
	assert.EqualError(t, err, ".env:4: write each line as NAME=value, with any quotes closed")
}
