package capabilities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// group is a Group under its access rule, with its tools' schemas made ready.
type group struct {
	Group
	access Access

	mu      sync.Mutex
	listed  []Tool // as last supplied
	schemas []*schema
}

func (g *group) alwaysOpen() bool { return g.Skill.ID == "" }

// readyTool is a tool that can be offered and called.
type readyTool struct {
	Tool
	schema *schema
}

// tools returns a group's tools, which contacts its Source if it has one.
func (p *policy) tools(ctx context.Context, g *group) (ready []readyTool, err error) {
	defer recoverInto(&err, g.Name)
	listed := g.Tools
	if g.Source != nil {
		if listed, err = g.Source.Tools(ctx); err != nil {
			return nil, err
		}
	}
	for i, schema := range p.schemas(g, listed) {
		if schema != nil {
			ready = append(ready, readyTool{Tool: listed[i], schema: schema})
		}
	}
	return ready, nil
}

// schemas returns one schema for each listed tool, or nil for a tool that is
// left out. The work is done again only when the list changes.
func (p *policy) schemas(g *group, listed []Tool) []*schema {
	g.mu.Lock()
	defer g.mu.Unlock()
	if slices.EqualFunc(g.listed, listed, func(a, b Tool) bool { return a.Name == b.Name && a.Schema == b.Schema }) {
		return g.schemas
	}
	schemas := make([]*schema, len(listed))
	seen := map[string]bool{}
	for i, tool := range listed {
		err := errors.New("its name is taken")
		if p.owner(tool.Name) == g && !seen[tool.Name] {
			schemas[i], err = newSchema(tool)
		}
		if err != nil {
			slog.Warn("a tool is left out", "group", g.Name, "tool", tool.Name, "error", err)
		}
		seen[tool.Name] = true
	}
	for _, name := range g.access.Approve {
		if g.Source != nil && !seen[name] {
			slog.Warn("approve names a tool that its group does not have", "group", g.Name, "tool", name)
		}
	}
	g.listed, g.schemas = slices.Clone(listed), schemas
	return schemas
}

// schema describes a tool's arguments to the model, and checks them.
type schema struct {
	encoded json.RawMessage
	// resolved is nil for a server's schema that the validator cannot follow,
	// such as one with a lookahead in a pattern. The server then checks alone.
	resolved func() *jsonschema.Resolved
}

func newSchema(tool Tool) (*schema, error) {
	root := jsonschema.Schema{Type: "object"}
	if tool.Schema != nil {
		root = *tool.Schema
	}
	encoded, err := json.Marshal(&root)
	if err != nil {
		return nil, err
	}
	return &schema{encoded: encoded, resolved: sync.OnceValue(func() *jsonschema.Resolved {
		// The validator refuses everything under a draft that it does not know by its exact address.
		if root.Schema != "" && !strings.Contains(root.Schema, "/draft-0") {
			root.Schema = ""
		} else if root.Schema != "" {
			root.Schema = "http://json-schema.org/draft-07/schema#"
		}
		resolved, err := root.Resolve(nil)
		if err != nil {
			slog.Warn("a tool's arguments cannot be checked against its schema", "tool", tool.Name, "error", err)
			return nil
		}
		return resolved
	})}, nil
}

// check validates a call's arguments and returns those for the tool. None at all
// are {}. Many models write null for an optional one, so it is left out unless
// the schema takes null there, where it may mean "clear this".
func (s *schema) check(text string) (json.RawMessage, error) {
	arguments := json.RawMessage(cmp.Or(strings.TrimSpace(text), "{}"))
	var object map[string]any
	if json.Unmarshal(arguments, &object) != nil || object == nil {
		return nil, errors.New("they must be one JSON object")
	}
	resolved := s.resolved()
	if resolved == nil || resolved.Validate(object) == nil {
		return arguments, nil
	}
	var kept map[string]json.RawMessage // as written, so that no number loses digits
	if err := json.Unmarshal(arguments, &kept); err != nil {
		return nil, err
	}
	root := resolved.Schema()
	maps.DeleteFunc(object, func(name string, value any) bool { return value == nil && !slices.Contains(root.Required, name) })
	if err := resolved.Validate(object); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	for name := range root.Properties {
		if _, has := object[name]; !has && kept[name] != nil {
			if object[name] = nil; resolved.Validate(object) != nil {
				delete(object, name)
			}
		}
	}
	maps.DeleteFunc(kept, func(name string, _ json.RawMessage) bool { _, has := object[name]; return !has })
	return json.Marshal(kept)
}
