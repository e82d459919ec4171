package console

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATaskFollowsTheTurnThatStartedIt(t *testing.T) {
	var views []turnView
	for _, turn := range [][2]int64{{7, 0}, {6, 4}, {5, 4}, {4, 0}, {3, 1}} {
		var view turnView
		view.ID, view.Parent = turn[0], turn[1]
		views = append(views, view)
	}
	var order []int64
	for _, view := range underParents(views) {
		order = append(order, view.ID)
	}
	assert.Equal(t, []int64{7, 4, 5, 6, 3}, order)
}
