package config

import "time"

// Files is the files section.
type Files struct {
	Dir             string `key:"dir" rule:"path" doc:"Root of the sandbox; {session} in it gives each session its own. Left out: files_sandbox/{session} in data_dir."`
	MaxReadBytes    int64  `key:"max_read_bytes" default:"65536" min:"1" doc:"Most that one read returns."`
	MaxFileBytes    int64  `key:"max_file_bytes" default:"52428800" min:"1" doc:"Largest file."`
	MaxSessionBytes int64  `key:"max_session_bytes" default:"524288000" min:"1" doc:"Most that a session may store. Its trash may hold as much again."`

	AttachmentRetention time.Duration `key:"attachment_retention" min:"0s" doc:"How long the files that people send are kept, such as 720h. Left out or 0s: for ever."`
	TrashRetention      time.Duration `key:"trash_retention" default:"168h" min:"0s" doc:"How long what a tool overwrites or deletes is kept for /undo. 0s: nothing is kept."`
}

// Lua is the lua section.
type Lua struct {
	MemoryMB          int           `key:"memory_mb" default:"256" min:"16" max:"1048576" doc:"Memory of one script, in MiB."`
	Timeout           time.Duration `key:"timeout" default:"60s" min:"1ms" doc:"Longest direct run."`
	JobTimeout        time.Duration `key:"job_timeout" default:"1h" min:"1ms" doc:"Longest background job."`
	MaxJobsPerSession int           `key:"max_jobs_per_session" default:"4" min:"1" doc:"Most jobs running in a session."`
	MaxJobsPerPerson  int           `key:"max_jobs_per_person" min:"1" doc:"Most jobs running for one person. Left out: 8, or max_jobs_per_session if that is more."`
	MaxJobs           int           `key:"max_jobs" default:"32" min:"1" doc:"Most jobs running in all."`
}

// Tasks is the tasks section.
type Tasks struct {
	MaxSteps     int           `key:"max_steps" default:"100" min:"1" doc:"Most model calls in a task."`
	Timeout      time.Duration `key:"timeout" default:"1h" min:"1ms" doc:"Longest that a task may run, apart from its waits."`
	MaxPerPerson int           `key:"max_per_person" default:"3" min:"1" doc:"Most tasks that one person has open, in all chats."`
	MaxPerNode   int           `key:"max_per_node" default:"16" min:"1" doc:"Most tasks running at once on a node. Further ones wait."`
}

// Scheduler is the scheduler section.
type Scheduler struct {
	MinInterval   time.Duration `key:"min_interval" default:"1m" min:"1ms" doc:"Shortest time between a schedule's runs."`
	MaxPerSession int           `key:"max_per_session" default:"20" min:"1" doc:"Most schedules in a session."`
}

// Memory is the memory section.
type Memory struct {
	MaxNotes     int `key:"max_notes" default:"50" min:"1" doc:"Most notes in a session."`
	MaxNoteBytes int `key:"max_note_bytes" default:"1000" min:"1" doc:"Longest note."`
}
