package scheduler

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAChangeFarDownALongPageIsShownWithWhatItBelongsTo(t *testing.T) {
	page := func(format string, values map[int]string) string {
		var text strings.Builder
		for i := range 3000 {
			fmt.Fprintf(&text, format, i, values[i])
		}
		return text.String()
	}
	const shop, feed = "## Item %d\n\nState: %s\n\n", `{"item":%d,"price":"%s"},`
	for want, c := range map[string]change{
		"## Item 2500\nState: 90\n":                   {"", page(shop, map[int]string{2500: "100"}), page(shop, map[int]string{2500: "90"})},
		"## Item 2900\nState: sold out\n":             {"", page(shop, map[int]string{2500: "sold out"}), page(shop, map[int]string{2900: "sold out"})},
		"came:]\n```\n" + `{"item":2500,"price":"9"}`: {"", page(feed, nil), page(feed, map[int]string{2500: "9"})},
	} {
		told := c.describe()
		assert.Contains(t, told, want)
		assert.Less(t, len(told), shownPageBytes+1000)
	}
}
