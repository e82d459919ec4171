package sandbox

// Shared reports whether other sessions have the same folder.
func (r *Root) Shared() bool { return r.shared }
