//go:build !linux

package jail

import "context"

// Run is never reached here, since New fails.
func (j *Jail) Run(context.Context, Command) (int, error) { return 0, ErrStart }

func runInit() int { return 1 }
