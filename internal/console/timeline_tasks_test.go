package console

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/agent"
	"skillgate/internal/store"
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

func TestATasksResultIsNoModelCallAndEventsAreNewestFirst(t *testing.T) {
	start := time.Now()
	var turn store.TurnDetails
	turn.StartedAt, turn.EndedAt = start, start
	turn.Messages = []store.MessageRecord{{Message: agent.Message{Role: agent.RoleAssistant, Text: "The result"}, Time: start}}
	event := func(skill string, after time.Duration) store.AuditEntry {
		return store.AuditEntry{Action: agent.ActionActivate, Subject: skill, Time: start.Add(after)}
	}
	events := []store.AuditEntry{event("a", -2*time.Hour), event("b", -time.Hour), event("c", time.Hour), event("d", 2*time.Hour)}
	view := newTimeline("tg::1", store.TurnPage{Turns: []store.TurnDetails{turn}, Events: events}, nil)[0]
	assert.True(t, view.Items[0].Step.Posted)
	assert.Equal(t, []store.AuditEntry{events[3], events[2], events[1], events[0]}, slices.Concat(view.After, view.Before))
}
