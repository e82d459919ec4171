package scheduler

import (
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/feature/destination"
)

// Feature is reminders and recurring tasks.
func Feature() feature.Feature {
	return feature.Feature{Name: "scheduler", Data: data, Open: func(host *feature.Host) (feature.Parts, error) {
		c := host.Config
		s := New(host.Store, Options{
			Zone: c.Location(), MinInterval: c.Scheduler.MinInterval, MaxPerSession: c.Scheduler.MaxPerSession, Tools: host.Gate,
			Destinations: destination.Finder{Store: host.Store, Runtime: host.Runtime}, Skills: host.Gate.SkillsForLater, Pinnable: host.Gate.Pinnable,
		})
		return feature.Parts{
			Groups:   []capabilities.Group{s.Group()},
			Commands: []bots.Command{{Name: "schedules", Help: helpSchedules, Run: s.schedulesCommand}},
			QueueDue: s.fireDue,
			Origins:  s.Origins(),
			ChatGone: s.store.PauseSchedules,
		}, nil
	}}
}
