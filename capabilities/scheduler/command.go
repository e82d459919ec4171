package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	schedulePromptRunes = 100
	maxNameRunes        = 64
	// maxScheduleButtons is two for each schedule that a chat may have by default.
	maxScheduleButtons = 40
)

var (
	helpSchedules    = phrase.Phrase{En: "List, pause or remove reminders and tasks", Zh: "查看、暂停或删除提醒和定时任务"}
	noSchedules      = phrase.Phrase{En: "This chat has no schedules. Ask me to remind you of something.", Zh: "本会话没有定时任务。可以让我提醒你做某事。"}
	schedulesHeading = phrase.Phrase{En: "Schedules in this chat:\n", Zh: "本会话的定时任务：\n"}
	schedulesUsage   = phrase.Phrase{
		En: "Write `/schedules`, or add `pause`, `resume` or `remove` and a number.",
		Zh: "请发送 `/schedules`，或在其后加上 `pause`、`resume`、`remove` 和编号。",
	}
	scheduleRefused  = phrase.Phrase{En: "That cannot be done: %s", Zh: "无法完成：%s"}
	scheduleUnknown  = phrase.Phrase{En: "This chat has no such schedule. `/schedules` lists them.", Zh: "本会话没有这个定时任务。`/schedules` 可查看列表。"}
	scheduleNotYours = phrase.Phrase{En: "Only an admin or the person who set it up can change schedule %d.", Zh: "只有管理员或创建者可以更改定时任务 %d。"}
	scheduleLine     = phrase.Phrase{En: "\n- **%d**: %s (%s; %s; by %s)", Zh: "\n- **%d**：%s（%s；%s；创建者 %s）"}
	runsOnce         = phrase.Phrase{En: "once", Zh: "一次"}
	runsEvery        = phrase.Phrase{En: "every %s", Zh: "每 %s"}
	runsNext         = phrase.Phrase{En: "next %s", Zh: "下次 %s"}
	isPaused         = phrase.Phrase{En: "paused", Zh: "已暂停"}
	pauseLabel       = phrase.Phrase{En: "Pause %d", Zh: "暂停 %d"}
	resumeLabel      = phrase.Phrase{En: "Resume %d", Zh: "恢复 %d"}
	removeLabel      = phrase.Phrase{En: "Remove %d", Zh: "删除 %d"}
)

// schedulesCommand is "/schedules", or "/schedules pause|resume|remove|restore ID", which is what its buttons say.
func (s *Scheduler) schedulesCommand(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	all, err := s.store.Schedules(ctx, in.Session)
	if err != nil || len(args) == 0 {
		return scheduleList(in, all), err
	}
	if len(args) != 2 {
		return in.Say(schedulesUsage), nil
	}
	if strings.EqualFold(args[0], "restore") {
		if all, err = s.store.removedSchedules(ctx, in.Session); err != nil {
			return bots.Reply{}, err
		}
	}
	i := slices.IndexFunc(all, func(s Schedule) bool { return strconv.FormatInt(s.ID, 10) == args[1] })
	if i < 0 {
		return in.Say(scheduleUnknown), nil
	}
	schedule := all[i]
	if !mayChange(in.Caller(), schedule) {
		return in.Say(scheduleNotYours, schedule.ID), nil
	}
	switch strings.ToLower(args[0]) {
	case "pause":
		_, err = s.store.pauseSchedule(ctx, in.Session, schedule.ID)
	case "remove":
		_, err = s.store.removeSchedule(ctx, in.Session, schedule.ID)
	case "restore":
		_, err = s.store.restoreSchedule(ctx, in.Session, schedule.ID)
	case "resume":
		if _, err := s.resume(ctx, in.Caller(), scheduleID{schedule.ID}); err != nil {
			return in.Say(scheduleRefused, phrase.Literal(err.Error())), nil
		}
	default:
		return in.Say(schedulesUsage), nil
	}
	if err != nil {
		return bots.Reply{}, err
	}
	return s.schedulesCommand(ctx, in, nil)
}

func scheduleList(in bots.Received, all []Schedule) bots.Reply {
	reply, language := in.Say(schedulesHeading), in.From.Language
	if len(all) == 0 {
		reply = in.Say(noSchedules)
	}
	reply.Replaces = string(in.Pressed)
	for _, s := range all {
		state, toggle, verb := runsNext.In(language, nextRun(s)), pauseLabel, "pause"
		if s.Paused {
			state, toggle, verb = isPaused.In(language), resumeLabel, "resume"
		}
		reply.Markdown += scheduleLine.In(language, s.ID, phrase.Literal(plaintext.Excerpt(s.Prompt, schedulePromptRunes)),
			rhythm(s, language), state, phrase.Literal(plaintext.Excerpt(cmp.Or(s.Creator.Name, s.Creator.ID), maxNameRunes)))
		if s.To != "" {
			reply.Markdown += " → " + phrase.Code(string(s.To))
		}
		if len(reply.Buttons) < maxScheduleButtons {
			reply.Buttons = append(reply.Buttons,
				store.Button{Label: toggle.In(language, s.ID), Command: fmt.Sprintf("/schedules %s %d", verb, s.ID)},
				store.Button{Label: removeLabel.In(language, s.ID), Command: fmt.Sprintf("/schedules remove %d", s.ID)})
		}
	}
	return reply
}

func rhythm(s Schedule, language string) string {
	switch {
	case s.Cron != "":
		return phrase.Code(s.Cron)
	case s.Every > 0:
		return runsEvery.In(language, phrase.Duration(s.Every))
	}
	return runsOnce.In(language)
}

// nextRun is in the schedule's own zone, or in UTC if this host does not know that.
func nextRun(s Schedule) string {
	zone, err := time.LoadLocation(s.Timezone)
	if err != nil {
		zone = time.UTC
	}
	return s.NextAt.In(zone).Format("2006-01-02 15:04 MST")
}
