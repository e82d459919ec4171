package notation

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func TestPositionIsWrittenOnOneLine(t *testing.T) {
	for marked, want := range map[string]string{
		"10" + Raised("6") + " cells":                  "10^6 cells",
		"2.2×10" + Raised("-") + Raised("4"):           "2.2×10^-4",
		"2" + Raised("3") + "4":                        "2^(3)4",
		"x" + Raised("n+1") + Lowered("i"):             "x^(n+1)_i",
		"e" + Raised("x"+Raised("2")):                  "e^(x^2)",
		"a" + Lowered("2") + Raised("") + "3":          "a_(2)3",
		"H" + Lowered("2") + "O":                       "H_2O",
		"$5" + Raised("1 ") + "each":                   "$5^1 each",
		"1" + Raised("st") + " Acme" + Raised("®"):     "1st Acme®",
		Raised("Terms apply"):                          "Terms apply",
		"1" + Fraction("1", "2") + " cups":             "1 1/2 cups",
		"1" + Raised("1") + "⁄" + Lowered("2"):         "1 1/2",
		Fraction("1", "2") + "x":                       "(1/2)x",
		Fraction("(a)+(b)", "2c"):                      "((a)+(b))/(2c)",
		Fraction(Fraction("1", "2"), "3"):              "(1/2)/3",
		Root("", "2") + "+" + Root("3", "8"):           "√(2)+(8)^(1/3)",
		"a" + RaisedEnd + "b" + Raised("") + "c\uFDF2": "abc\uFDF2",
	} {
		assert.Equal(t, want, Resolve(marked))
	}
}

func TestNumbersAtDifferentHeightsNeverJoin(t *testing.T) {
	digits := regexp.MustCompile(`\d+`)
	seeded.Check(t, func(t *rapid.T) {
		var marked strings.Builder
		numbers, height := rapid.SliceOfN(rapid.StringMatching(`[0-9]{1,3}`), 1, 8).Draw(t, "numbers"), 0
		for _, number := range numbers {
			height = (height + rapid.IntRange(1, 2).Draw(t, "step")) % 3
			marked.WriteString([]string{number, Raised(number), Lowered(number)}[height])
		}
		assert.Equal(t, numbers, digits.FindAllString(Resolve(marked.String()), -1))
	})
}
