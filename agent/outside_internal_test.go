package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATurnThatWaitsDoesNotVouchForASummary(t *testing.T) {
	ended, waiting := Message{OnlyFrom: "42"}, Message{OnlyFrom: "42", Waiting: true}
	assert.True(t, History{Summary: "a page", Earlier: []Message{waiting}}.summaryStandsAlone())
	assert.True(t, History{Summary: "a page", Current: []Message{ended}}.summaryStandsAlone())
	assert.False(t, History{Summary: "own words", Earlier: []Message{ended, waiting}}.summaryStandsAlone())
	assert.False(t, History{}.summaryStandsAlone())
}
