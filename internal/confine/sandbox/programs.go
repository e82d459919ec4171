package sandbox

import "path/filepath"

// ProgramDir is a folder for compiled code that serves all sessions. No session
// can reach it. It is "" without a StateDir, and need not exist.
func (r *Root) ProgramDir() string {
	if r.box.options.StateDir == "" {
		return ""
	}
	dir, _ := filepath.Abs(filepath.Join(r.box.options.StateDir, "programs")) // New has located StateDir
	return dir
}
