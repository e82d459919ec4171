package formula

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestATypedFormulaIsStoredAsExcelWouldStoreIt(t *testing.T) {
	for typed, want := range map[string]string{
		`  =sum(a1:$b$2, 'My sheet'!c:c)`:    `SUM(A1:$B$2, 'My sheet'!C:C)`,
		`xlookup("a1",汇总!A:A,Sales[Amount])`: `_xlfn.XLOOKUP("a1",汇总!A:A,Sales[Amount])`,
		"Sales[@Net]*Sales[@[Tax rate]]":     "Sales[[#This Row],[Net]]*Sales[[#This Row],[Tax rate]]",
		"IF(A1,,{1,2;3,4})":                  "IF(A1,,{1,2;3,4})",
	} {
		stored, err := Stored(typed)
		require.NoError(t, err)
		assert.Equal(t, want, stored)
	}
	for _, typed := range []string{"", "=", "SUM(A1", "1+ROUND(A1)", "LET(x,1,x)", "SUM(A1;B1)", "1+", `"open`, "A1 B1)", "cmd|'/c calc'!A0"} {
		_, err := Stored(typed)
		assert.Error(t, err, typed)
	}
}

func TestACopiedFormulaMovesOnlyItsLooseReferences(t *testing.T) {
	assert.Equal(t, `LOG10(B3)+$A3+B$1&"A1"+SUM(Q1!B:C,3:$4)`, Mover(`LOG10(A1)+$A1+A$1&"A1"+SUM(Q1!A:B,1:$4)`)(Ref{Row: 2, Column: 1}))
}

func TestAnyTextIsLexedWhole(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text, joined := rapid.StringMatching(`[A-C1-3$:!'"()\[\]{},;+%#. 中]{0,20}`).Draw(t, "formula"), ""
		for _, token := range lex(text) {
			joined += token.text
		}
		require.Equal(t, text, joined)
		require.NotPanics(t, func() { _, _ = Parse(text) })
	})
}
