package app

import "skillgate/internal/confine/child/jobs"

// RunChild must be the first call of main, and of TestMain. The bot starts its own
// executable again to run scripts and to parse outside formats; in such a process
// RunChild does that job and exits. In any other it returns at once.
func RunChild() { jobs.Main() }
