// Package known names the first parts of the built-in kinds of session, which are a stored format.
// The core does not import it.
package known

import "skillgate/agent"

// The built-in platforms.
const (
	Telegram agent.Platform = "tg"
	Feishu   agent.Platform = "feishu"
	Terminal agent.Platform = "cli"
)

// Hook is no chat platform. The session "hook::<name>" holds what a hook's tools keep, such as files.
const Hook agent.Platform = "hook"
