package bots

import (
	"context"

	"skillgate/agent"
	"skillgate/internal/store"
)

// PassToModel queues a command as an ordinary message. Its turn gives the answer, so the reply that this returns is not sent.
func (in Received) PassToModel(ctx context.Context) (Reply, error) {
	return in.Reply(""), in.platform.queue(ctx, in.settings, []store.Incoming{incoming(in)})
}

// Admins returns the user ids of a platform's admins.
func (r *Runtime) Admins(platform agent.Platform) []string {
	return r.settings.Load().Rosters[platform].Admins
}
