package capabilities

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxCachedLists is the most lists of one group whose schemas are kept. Each person may have their own.
const maxCachedLists = 256

// group is a Group under its access rule, with its tools' schemas made ready.
type group struct {
	Group
	access Access
	// skillReader, if not nil, is open in the group's place for reading a skill's files.
	skillReader *group
	health      atomic.Pointer[SourceHealth]

	mu sync.Mutex
	// prepared is found by the schema of a list's first tool.
	prepared map[*jsonschema.Schema]preparedList
}

// preparedList has one schema for each listed tool, or nil for a tool that is left out.
type preparedList struct {
	listed  []Tool
	schemas []*schema
}

func (g *group) alwaysOpen() bool { return g.Skill.ID == "" }

// readyTool is a tool that can be offered and called.
type readyTool struct {
	Tool
	schema *schema
}

// list returns all of a group's tools, which contacts its Source if it has one.
func (v view) list(ctx context.Context, g *group) (o opening) {
	o.group = g
	defer recoverInto(&o.failure, g.Name)
	listing := Listing{Tools: g.Tools}
	if g.Source != nil {
		listing, o.failure = g.Source.List(ctx, v.caller)
		g.noteHealth(ctx, o)
	}
	if o.failure != nil {
		return o
	}
	o.instructions = listing.Instructions
	for i, schema := range v.schemas(g, listing.Tools) {
		if schema != nil {
			o.tools = append(o.tools, readyTool{Tool: listing.Tools[i], schema: schema})
		}
	}
	return o
}

// schemas prepares a list, unless it has seen the same before.
func (p *policy) schemas(g *group, listed []Tool) []*schema {
	if len(listed) == 0 {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	known := g.prepared[listed[0].Schema]
	if slices.EqualFunc(known.listed, listed, func(a, b Tool) bool { return a.Name == b.Name && a.Schema == b.Schema }) {
		return known.schemas
	}
	schemas := make([]*schema, len(listed))
	seen := map[string]bool{}
	for i, tool := range listed {
		err := errors.New("its name is taken")
		if p.groupOf(tool.Name) == g.Name && !seen[tool.Name] {
			schemas[i], err = newSchema(tool)
		}
		if err != nil {
			slog.Warn("a tool is left out", "group", g.Name, "tool", tool.Name, "error", err)
		}
		seen[tool.Name] = true
	}
	if g.Source != nil {
		for _, warning := range g.access.unmatched(g.Name, listed) {
			slog.Warn(warning)
		}
	}
	if len(g.prepared) == 0 || len(g.prepared) >= maxCachedLists || !g.UsesPersonsAccount {
		g.prepared = map[*jsonschema.Schema]preparedList{}
	}
	g.prepared[listed[0].Schema] = preparedList{slices.Clone(listed), schemas}
	return schemas
}

func hasTool(tools []Tool, name string) bool {
	return slices.ContainsFunc(tools, func(tool Tool) bool { return tool.hasName(name) })
}
