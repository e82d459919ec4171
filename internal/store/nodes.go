package store

import (
	"context"
	"time"

	"skillgate/agent"
)

// nodeMemory is how long a node that has stopped reporting is still listed.
const nodeMemory = 15 * time.Minute

// Node is a process that serves. Its JSON is a stored format.
type Node struct {
	Name      string    `json:"-"`
	SeenAt    time.Time `json:"-"`
	Version   string    `json:"version"`
	StartedAt time.Time `json:"started_at"`
	// Platforms says what keeps each from working there, which is empty if nothing does.
	Platforms map[agent.Platform]string `json:"platforms"`
	// FailingProviders are those whose latest request from there failed.
	FailingProviders []agent.ProviderHealth `json:"failing_providers,omitempty"`
}

// ReportNode records that a node is alive.
func (s *Store) ReportNode(ctx context.Context, node Node) error {
	return s.commit(ctx, lazy, func(t *Tx) error {
		if err := t.Exec(`DELETE FROM nodes WHERE seen_at < $1`, t.Now.Add(-nodeMemory)); err != nil {
			return err
		}
		return t.Exec(`INSERT INTO nodes (name, body, seen_at) VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET body = $2, seen_at = $3`,
			node.Name, AsJSON(node), t.Now)
	})
}

// ForgetNode takes a node that is shutting down off the list.
func (s *Store) ForgetNode(ctx context.Context, name string) error {
	_, err := s.WriteOne(ctx, `DELETE FROM nodes WHERE name = $1`, name)
	return err
}

// Nodes lists the nodes that have reported lately, by name.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	return Collect(s.Browse(ctx), func(n *Node) []any { return []any{&n.Name, AsJSON(n), AsTime(&n.SeenAt)} },
		`SELECT name, body, seen_at FROM nodes ORDER BY name`)
}
