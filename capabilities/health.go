package capabilities

import (
	"context"
	"time"
)

// SourceHealth is how a group's Source last fared when its tools were wanted. At is zero if they have not been.
type SourceHealth struct {
	At time.Time
	// Problem is empty if it listed them.
	Problem string
}

// noteHealth records how listing a source's tools went. A cancelled call or a missing account says nothing about the source, and is
// ignored.
func (g *group) noteHealth(ctx context.Context, o opening) {
	if ctx.Err() != nil || o.signIn() != nil {
		return
	}
	health := SourceHealth{At: time.Now()}
	if o.failure != nil {
		health.Problem = o.failure.Error()
	}
	g.health.Store(&health)
}

// HealthOf contacts nothing. It knows of this process's requests since the last Configure.
func (g *Gate) HealthOf(group string) SourceHealth {
	if wanted := g.policy.Load().byName[group]; wanted != nil {
		if health := wanted.health.Load(); health != nil {
			return *health
		}
	}
	return SourceHealth{}
}
