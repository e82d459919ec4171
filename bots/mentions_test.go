package bots

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/agent"
	"skillgate/internal/format/markdown"
)

func TestANameMentionsNobodyIfItIsSharedAndCannotTakeAnID(t *testing.T) {
	members := mentionsOf([]agent.Speaker{{ID: "1", Name: "2"}, {ID: "2", Name: "Ann"}, {ID: "3", Name: "ann"}, {ID: "4", Name: "Bo"}, {ID: "4", Name: "Bo"}})
	for word, want := range map[string]string{"@2": "2", "@Ann": "", "@3": "3", "@bo": "4"} {
		assert.Equal(t, want, markdown.MarkMentions(markdown.Parse(word), members)[0].UserID, word)
	}
}

func TestALeadingMentionBreaksNoMarkup(t *testing.T) {
	for text, gap := range map[string]string{"Tea time": " ", "⏰ 喝茶": " ", "# Tea": "\n\n", "1. Tea": "\n\n", "a | b\n-|-": "\n\n"} {
		assert.Equal(t, "@1"+gap+text, withLeadingWord("@1", text))
	}
}
