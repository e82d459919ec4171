package config

// Skills is the skills section.
type Skills struct {
	Dir           string   `key:"dir" rule:"path" doc:"Folder of the skills. Left out: skills in data_dir."`
	AlwaysActive  []string `key:"always_active" rule:"line" is:"reload" doc:"Skills that are active in every session."`
	CloseIdle     bool     `key:"close_idle" default:"true" is:"reload" doc:"Skills that the model activated close once their tools go unused."`
	ProfileOnly   []string `key:"profile_only" rule:"skill_glob" is:"reload" doc:"Ids or globs of skills that exist only where a profile names them."`
	ApproveWrites bool     `key:"approve_writes" default:"true" doc:"Writes to @skills/ wait for an admin's approval."`
}

// Access is one entry of the access section.
type Access struct {
	Who      []string `key:"who" rule:"who" is:"filled" doc:"everyone, admins or user ids, alone or in a list. Left out: admins for MCP servers and APIs, everyone for the others."`
	Sessions []string `key:"sessions" rule:"glob" is:"filled" doc:"Globs of the sessions that may use the group, such as \"feishu::*\". Left out: all."`
	Approve  Approve  `key:"approve" rule:"name" doc:"true, or a list of tool names: calls that wait for an admin's approval."`
	Confirm  *Approve `key:"confirm" rule:"name" doc:"false, or a list of the tools that ask their speaker once the model has read outside text. Left out: each tool's effect decides."`
}

// Approve picks all of a group's tools, or some.
type Approve struct {
	All   bool
	Tools []string
}
