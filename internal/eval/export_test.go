package eval

import "skillgate/agent"

// AsModelReply lets a test's model speak a script.
func AsModelReply(r Reply) agent.Reply { return r.asModelReply("test") }
