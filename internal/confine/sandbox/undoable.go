package sandbox

import "skillgate/agent"

// CanUndo reports whether a change to these files or folders would stay in the caller's chat, and
// could be taken back without the trash dropping another copy. "." is all of the session's files.
func (s *Sandbox) CanUndo(caller agent.Caller, paths ...string) bool {
	root := s.ForCaller(caller)
	return !root.Shared() && root.trashHolds(paths...)
}
