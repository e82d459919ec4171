package bots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var scheduleUnchecked = phrase.Phrase{
	En: "Schedule %d did not run this time: I could not check whether its creator may still use this bot.",
	Zh: "定时任务 %d 本次未执行：无法确认其创建者是否仍有权使用本机器人。",
}

// refuseSchedule ends a scheduled run whose creator is not known to be admitted still, and reports
// whether it did. The schedule is paused, unless the platform merely did not answer.
func (t *turnRun) refuseSchedule(ctx context.Context) (refused bool, err error) {
	var ending store.Ending
	switch admitted, err := t.creatorAdmitted(ctx); {
	case errors.Is(err, errMembershipUnknown) && ctx.Err() == nil:
		ending = t.failure(store.Failed, err, scheduleUnchecked, t.last.ScheduleID)
	case admitted || err != nil:
		return false, err
	default:
		if _, err := t.store.PauseSchedule(ctx, t.turn.Session, t.last.ScheduleID); err != nil {
			return false, err
		}
		ending = t.failure(store.Failed, errors.New("the schedule's creator is no longer admitted"), scheduleOrphaned, t.last.ScheduleID)
	}
	return true, t.end(ctx, ending, MessageRef(t.turn.Preview))
}

// creatorAdmitted is admission for a turn that no message began. A message in a group shows that
// its sender is in it; for a schedule's creator who is admitted through the group, the platform is asked.
func (t *turnRun) creatorAdmitted(ctx context.Context) (bool, error) {
	p, creator := t.platform, t.speaker
	admitted, err := p.admittedIn(ctx, t.settings, t.turn.Session, t.turn.Chat.Private, creator)
	checker, canAsk := p.adapter.(MemberChecker)
	allow := t.settings.Rosters[p.name].Allow
	anonymous := t.traits.isGroup(creator.ID) // they wrote in the name of a group or channel
	if !admitted || err != nil || !canAsk || t.turn.Chat.Private || anonymous || creator.Admin || slices.Contains(allow, creator.ID) {
		return admitted, err
	}
	if paired, err := p.store.Paired(ctx, p.name, creator.ID); paired || err != nil {
		return paired, err
	}
	group, _ := t.turn.Session.Chat()
	member, err := p.isMember(ctx, checker, group, creator.ID)
	if errors.Is(err, ErrChatGone) {
		// Only "members:" asks that the bot can see the members. Any other entry admits the chat as it is.
		slog.Warn("a group's members cannot be looked up for a schedule", "session", t.turn.Session, "error", err)
		return !slices.Contains(allow, membersPrefix+group), nil
	} else if err != nil {
		return false, fmt.Errorf("%w: %w", errMembershipUnknown, err)
	}
	return member, nil
}
