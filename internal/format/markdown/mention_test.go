package markdown_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/format/markdown"
)

var people = []markdown.Mention{
	{Written: "@Ann", UserID: "1", Name: "Ann"}, {Written: "@1", UserID: "1", Name: "Ann"},
	{Written: "@Ann Lee", UserID: "2", Name: "Ann Lee"}, {Written: "@张三", UserID: "3", Name: "张三"},
	{Written: "@Ann Wu"},
}

// marked shows each mention as {id}.
func marked(source string, mentions []markdown.Mention) (text string, met []markdown.Mention) {
	blocks := markdown.Parse(source)
	met = markdown.MarkMentions(blocks, mentions)
	for _, block := range blocks {
		for _, span := range slices.Concat(append(slices.Concat(block.Rows...), block.Text)...) {
			if span.Mention != "" {
				span.Text = "{" + span.Mention + "}"
			}
			text += span.Text
		}
	}
	return text, met
}

func TestOnlyWholeWordsOutsideCodeAndLinksBecomeMentions(t *testing.T) {
	for source, want := range map[string]string{
		"@Ann, @ann and **@1**":                 "{1}, {1} and {1}",
		"@Ann Lee, @Ann Leeds and @Ann Wu":      "{2}, {1} Leeds and @Ann Wu",
		"请@张三看一下，@Ann也是":                        "请{3}看一下，{1}也是",
		"@Anna @12 @all x@Ann @ @@Ann":          "@Anna @12 @all x@Ann @ @{1}",
		"`@Ann` [@Ann](https://a.org) a.b/@Ann": "@Ann @Ann a.b/@Ann",
		"```\n@Ann\n```":                        "@Ann",
		"| who |\n|---|\n| @Ann |":              "who{1}",
		strings.Repeat("@Ann ", 100) + "@Ann":   strings.Repeat("{1} ", 100) + "@Ann",
	} {
		got, met := marked(source, people)
		assert.Equal(t, want, got)
		again, _ := marked(source, met)
		assert.Equal(t, want, again, "an adapter gets only the mentions that were met")
	}
}
