package lua

import (
	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/internal/confine/child"
)

// Feature is Lua scripts and their background jobs.
func Feature() feature.Feature {
	return feature.Feature{Name: "lua", Data: data, Jobs: []child.Servable{scriptJob}, Open: func(host *feature.Host) (feature.Parts, error) {
		c := host.Config.Lua
		runner := newRunner(runnerOptions{
			Sandbox: host.Sandbox, Store: host.Store, MayUse: host.Gate.MayUse, Location: host.Config.Location(),
			MemoryMB: c.MemoryMB, Timeout: c.Timeout, JobTimeout: c.JobTimeout,
			MaxJobsPerSession: c.MaxJobsPerSession, MaxJobsPerPerson: c.MaxJobsPerPerson, MaxJobs: c.MaxJobs,
		})
		return feature.Parts{Groups: []capabilities.Group{runner.Group()}, Work: runner.run}, nil
	}}
}
