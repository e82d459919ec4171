package jail

import (
	"context"
	"os"
	"sync"
)

// Find returns the first of a program's usual paths that exists, if sandboxes seem possible here.
// It starts nothing, so a feature can ask as it opens. Its error is an *Unavailable.
func Find(name string, paths ...string) (string, error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			_, err := findBubblewrap()
			return path, err
		}
	}
	return "", &Unavailable{name + " is not installed under /usr", "Install your distribution's " + name + " package, and restart."}
}

// OnDemand is a jail for one of our own uses of an installed program. It is tried at its first run.
type OnDemand struct {
	options func() Options

	mu   sync.Mutex
	jail *Jail
}

// NewOnDemand starts nothing. options is asked at each try, since the program may be installed later.
func NewOnDemand(options func() Options) *OnDemand { return &OnDemand{options: options} }

// Open is New, done once. It remembers no failure.
func (o *OnDemand) Open(ctx context.Context) (_ *Jail, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.jail == nil {
		o.jail, err = New(ctx, o.options())
	}
	return o.jail, err
}

// Run opens the jail, and runs a command in it.
func (o *OnDemand) Run(ctx context.Context, command Command) (exitCode int, err error) {
	jail, err := o.Open(ctx)
	if err != nil {
		return 0, err
	}
	return jail.Run(ctx, command)
}
